import { EventailError } from '../core/errors.js';
import { limitExceeded } from '../core/limits.js';
import type { ReadModel } from '../event-system/index.js';
import { type Admitted, admit, type PublishOptions } from './admission.js';
import type { Outcome } from './outcome.js';
import type { StoreOptions } from './store.js';
import type { Writer } from './writer.js';

/** About what a waiting event takes beside its body. */
const ENVELOPE_BYTES = 500;
/** Requests are turned away while this many times the largest possible one are waiting for the log. */
const WAITING_REQUESTS = 8;

/** Takes a request's events through admission to the writer. */
export class Publisher {
  /** Once true, further writes are refused. */
  closing = false;
  #waitingBytes = 0;

  constructor(
    private readonly writer: Writer,
    private readonly model: ReadModel,
    private readonly options: StoreOptions,
  ) {}

  async publish(inputs: readonly unknown[], options: PublishOptions = {}): Promise<Outcome[]> {
    const { limits, timeZone, bus, onMiddlewareError } = this.options;
    if (inputs.length > limits.batchEvents) {
      throw limitExceeded(limits, 'batchEvents', `The request holds ${inputs.length} events`);
    }
    const admission = admit(
      inputs,
      { ...options, timeZone: options.timeZone ?? timeZone },
      {
        limits,
        middleware: bus.middleware,
        clockZeroOf: (runId) => this.model.clockZeroOf(runId),
        onMiddlewareError,
      },
    );
    // Not waiting where there is nothing to wait for keeps requests in the order in which they came.
    const items = admission instanceof Promise ? await admission : admission;
    this.checkOpen();
    const admitted = items.filter((item): item is Admitted => !('status' in item));
    const written = admitted.length > 0 ? await this.#write(admitted) : [];
    let next = 0;
    return items.map((item) => ('status' in item ? item : (written[next++] as Outcome)));
  }

  checkOpen(): void {
    if (this.closing) throw new EventailError('STORE_UNAVAILABLE', 'The server is shutting down. Try again.');
  }

  /** A log that is slow or stuck must not let waiting requests fill the memory. */
  async #write(items: readonly Admitted[]): Promise<Outcome[]> {
    if (this.#waitingBytes > this.options.limits.requestBytes * WAITING_REQUESTS) {
      throw new EventailError('STORE_UNAVAILABLE', 'Too many events are waiting for the store. Try again.');
    }
    const bytes = items.reduce((sum, item) => sum + item.bodyBytes + ENVELOPE_BYTES, 0);
    this.#waitingBytes += bytes;
    try {
      return await this.writer.write(items);
    } finally {
      this.#waitingBytes -= bytes;
    }
  }
}
