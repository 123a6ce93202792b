import { v4 as uuidv4 } from 'uuid';
import type { Body, Envelope } from '../events/event.js';
import type { EventFilterInput } from '../events/filter-input.js';
import { ConsumerLoop, HANDLER_ATTEMPTS, type Handling, thrownBy } from './consumer-loop.js';
import type { OperationRequest } from './documents.js';
import { ClientError, closedError, isOutage, isolate } from './errors.js';
import {
  ConsumerWakeDocument,
  ReportDeliveriesDocument,
  type ReportDeliveriesMutation,
  TakeDeliveriesDocument,
  type TakeDeliveriesMutation,
} from './generated/graphql.js';
import type { Observer } from './observe.js';

/** An event as a consumer gets it. Its time is RFC 3339 text. */
export interface ConsumedEvent extends Omit<Envelope, 'timestamp'>, Body {
  timestamp: string;
}

/** @param context.signal Aborts when another process has taken the consumer over, or closing will wait no longer. */
export type ConsumeHandler = (event: ConsumedEvent, context: { signal: AbortSignal }) => unknown;

export interface ConsumeOptions {
  /** Where the consumer begins when it is new. Default: `NOW`. */
  from?: 'NOW' | 'BEGINNING' | undefined;
  /** How often the handler may throw for one event before that is set aside. `Infinity` for never. Default: 10. */
  attempts?: number | undefined;
  /**
   * Told of what the handler throws, with the event; of the start of an outage; and, by the code `CURSOR_EXPIRED`, that
   * retention has erased events before the consumer had them. The consumer goes on. Default: `console.error`.
   */
  onError?: ((error: unknown, event?: ConsumedEvent) => void) | undefined;
}

export interface Consumer {
  /** Resolves when the server has the consumer: whatever anyone publishes from then on is delivered. */
  readonly ready: Promise<void>;
  /** Resolves once it is closed. Rejects if it has ended for a reason that no retry can mend, such as a revoked key. */
  readonly closed: Promise<void>;
  /** Takes no further event, and gives the handler `graceMs` (default 5,000) to finish the one that it has. */
  close(options?: { graceMs?: number }): Promise<void>;
}

interface Transport {
  post<Data>(request: OperationRequest): Promise<Data>;
  subscribe(request: OperationRequest, observer: Observer<unknown>): () => void;
}

type Delivery = TakeDeliveriesMutation['takeDeliveries']['deliveries'][number];

const FINAL_CODES = ['BAD_USER_INPUT', 'BAD_RESPONSE', 'LIMIT_EXCEEDED', 'UNAUTHENTICATED', 'FORBIDDEN'];

const isFinal = (error: unknown) =>
  error instanceof ClientError && FINAL_CODES.includes(error.code) && !isOutage(error);

/** One process's part in a consumer. It handles events whenever no other process is doing so. */
export class ClientConsumer implements Consumer {
  readonly ready: Promise<void>;
  readonly closed: Promise<void>;
  readonly #loop: ConsumerLoop<Delivery>;
  readonly #unsubscribe: () => void;
  readonly #attempts: number | null;
  #onReady!: () => void;
  #onClosed!: (error?: unknown) => void;
  #isDown = false;

  constructor(
    { post, subscribe }: Transport,
    private readonly name: string,
    filter: EventFilterInput,
    private readonly handler: ConsumeHandler,
    private readonly options: ConsumeOptions,
  ) {
    const { from = 'NOW', attempts = HANDLER_ATTEMPTS } = options;
    if (typeof handler !== 'function')
      throw new ClientError('BAD_USER_INPUT', '"consume" takes a name, a filter and a function.');
    if (!(attempts >= 1)) throw new ClientError('BAD_USER_INPUT', '"attempts" must be at least 1.');
    this.#attempts = attempts < 2 ** 31 ? Math.floor(attempts) : null;
    this.closed = new Promise((resolve, reject) => {
      this.#onClosed = (error) => (error ? reject(error) : resolve());
    });
    this.ready = new Promise((resolve, reject) => {
      this.#onReady = resolve;
      this.closed.then(() => reject(closedError()), reject);
    });
    // Awaiting either is optional, and `onError` is told too.
    this.ready.catch(() => {});

    const take = {
      query: TakeDeliveriesDocument,
      variables: { consumer: name, holder: uuidv4(), filter, from },
    };
    this.#loop = new ConsumerLoop({
      take: async () => {
        const { takeDeliveries } = await post<TakeDeliveriesMutation>(take);
        this.#isDown = false;
        this.#onReady();
        return takeDeliveries;
      },
      async report(report) {
        const request = { query: ReportDeliveriesDocument, variables: { consumer: name, ...report } };
        return (await post<ReportDeliveriesMutation>(request)).reportDeliveries;
      },
      handle: (delivery, signal) => this.#handle(delivery, signal),
      onError: (error) => this.#onFailure(error),
    });
    // The subscription only shortens the wait. Without it the loop still asks now and then.
    const wake = () => this.#loop.wake();
    this.#unsubscribe = subscribe(
      { query: ConsumerWakeDocument, variables: { filter } },
      { next: wake, connected: wake, error() {} },
    );
  }

  close({ graceMs = 5000 } = {}): Promise<void> {
    return this.#end(graceMs);
  }

  async #end(graceMs: number, error?: unknown): Promise<void> {
    this.#unsubscribe();
    await this.#loop.stop(graceMs);
    this.#onClosed(error);
  }

  async #handle(delivery: Delivery, signal: AbortSignal): Promise<Handling> {
    if (delivery.missed) {
      const message = `Retention erased events before the consumer "${this.name}" had them. It goes on with the rest.`;
      this.#tell(new ClientError('CURSOR_EXPIRED', message));
      return 'handled';
    }
    const event = delivery.event as ConsumedEvent | null;
    if (!event) return 'erased';
    try {
      await this.handler(event, { signal });
      return 'handled';
    } catch (error) {
      this.#tell(error, event);
      return { reason: thrownBy(error), attempts: this.#attempts };
    }
  }

  #onFailure(error: unknown): void {
    if (!this.#isDown || isFinal(error)) this.#tell(error);
    this.#isDown = true;
    if (isFinal(error)) void this.#end(0, error);
  }

  #tell(error: unknown, event?: ConsumedEvent): void {
    const { onError } = this.options;
    if (onError) isolate(() => onError(error, event));
    else console.error(`Eventail: the consumer "${this.name}" met an error.`, error);
  }
}
