import type { EventBus } from '../bus/event-bus.js';
import { REQUEST_WEIGHT } from '../core/budget.js';
import { roughBytes } from '../core/json.js';
import { type Limits, limitExceeded } from '../core/limits.js';
import type { Ticket } from '../core/mutex.js';
import { Pacer } from '../core/pacer.js';
import type { Reservation } from '../core/reservation.js';
import type { Known, ReadModel } from '../event-system/index.js';
import type { OwnTypes } from '../events/own-types.js';
import {
  type Admitted,
  encodeAdmitted,
  type Item,
  mapAdmitted,
  type PublishOptions,
  tieClocks,
  validateAll,
} from './admission.js';
import { stamp } from './author.js';
import { lookUp } from './commit-plan.js';
import { isLarge } from './commit-queue.js';
import type { Eraser } from './eraser.js';
import type { Evictor } from './history/evictor.js';
import type { History } from './history/history.js';
import type { Outcome } from './outcome.js';
import type { Recaller } from './recaller.js';
import { screenAll } from './screening.js';
import type { TaskRunner } from './task-runner.js';
import { shuttingDown } from './unavailable.js';
import type { Writer } from './writer.js';

/** About what a waiting event takes beside its body. */
const ENVELOPE_BYTES = 500;
/** Requests of so few events cannot outrun eviction, and never wait for it. */
const FEW_EVENTS = 16;

export interface PublishRequest extends PublishOptions {
  /** Its place among its publisher's requests. It is ended as soon as no later request can overtake this one. */
  ticket?: Ticket | undefined;
  /** For events that did not come over the network, and so have no room in the budget yet. */
  reservation?: Reservation | undefined;
  /** The events are the server's own and hold nobody's text, so they pass no middleware. */
  fromServer?: boolean | undefined;
}

export interface PublisherOptions {
  bus: EventBus;
  limits: Limits;
  /** The event types that are checked beside the catalog's. */
  ownTypes?: OwnTypes | undefined;
  /** The zone of times that name none. Default: the process's. */
  timeZone?: string | undefined;
  /** Told of a middleware that threw something other than an `EventailError`. */
  onMiddlewareError(error: unknown): void;
}

interface PublisherParts {
  readonly model: ReadModel;
  readonly history: History;
  readonly runner: TaskRunner;
  readonly writer: Writer;
  readonly evictor: Evictor;
  readonly recaller: Recaller;
  readonly eraser: Eraser;
}

/** Takes a request's events through validation and middleware to the writer, a slice at a time. */
export class Publisher {
  /** Once true, further writes are refused. */
  closing = false;

  constructor(
    private readonly store: PublisherParts,
    private readonly options: PublisherOptions,
  ) {}

  async publish(inputs: readonly unknown[], request: PublishRequest = {}): Promise<Outcome[]> {
    const { limits, ownTypes, timeZone, bus, onMiddlewareError } = this.options;
    const { ticket, reservation } = request;
    const { conventions } = this.store.history;
    const { middleware, hasHandlers } = bus;
    const context = { limits, ownTypes, timeZone, middleware, hasHandlers, conventions, onMiddlewareError };
    const pacer = new Pacer();
    try {
      if (inputs.length > limits.batchEvents) {
        throw limitExceeded(limits, 'batchEvents', `The request holds ${inputs.length} events`);
      }
      const items = await validateAll(inputs, request, context, pacer);
      await ticket?.ready;
      if (reservation) await reserve(reservation, items, pacer);
      const readings = admittedOf(items).filter(({ clockZero }) => clockZero !== null);
      if (readings.length > 0) tieClocks(readings, request, await this.#lookUp(readings));
      // A middleware that waits must not hold up later requests, one of which may be its own.
      if (middleware.length > 0 && !request.fromServer) {
        await screenAll(items, context, pacer, () => ticket?.end());
        // A middleware may have replaced the metadata, perhaps with what the event says of itself.
        const labels = request.author?.labels;
        if (labels)
          await mapAdmitted(items, pacer, (item) => ({ ...item, event: stamp(item.event, labels) }));
      }
      await mapAdmitted(items, pacer, (item) => encodeAdmitted(item, context));
      const admitted = admittedOf(items);
      const eviction = admitted.length > FEW_EVENTS && this.store.evictor.keepUp();
      if (eviction) await eviction;
      // Fetched now, it is at hand when the commit needs it, and other writers need not wait.
      await this.store.recaller.prepareFor(admitted.map(({ event }) => event));
      const evicted = admitted.filter(({ event }) => this.store.model.writing.mayBeCold(event));
      if (evicted.length > 0) await this.#lookUp(evicted);
      if (this.closing) throw shuttingDown();
      const writing = admitted.length > 0 ? this.store.writer.write(admitted) : [];
      if (!isLarge(admitted)) ticket?.end();
      const written = await writing;
      const dropped = admitted.filter((_, index) => written[index]?.status === 'DROPPED');
      // Before the answer, so that a failure is retried, and the publisher's next request finds them blocked.
      if (dropped.length > 0) await this.store.eraser.blockDropped(dropped.map(({ event }) => event));
      let next = 0;
      return items.map((item) => ('status' in item ? item : (written[next++] as Outcome)));
    } finally {
      ticket?.end();
    }
  }

  #lookUp(items: readonly Admitted[]): Promise<(Known | Error)[]> {
    return lookUp(this.store.model, this.store.runner, items);
  }
}

function admittedOf(items: readonly Item[]): Admitted[] {
  return items.filter((item): item is Admitted => !('status' in item));
}

async function reserve(reservation: Reservation, items: Item[], pacer: Pacer): Promise<void> {
  let bytes = 0;
  await mapAdmitted(items, pacer, (item) => {
    bytes +=
      ENVELOPE_BYTES + (roughBytes(item.event.details) + roughBytes(item.event.metadata)) * REQUEST_WEIGHT;
    return item;
  });
  await reservation.reserve(bytes);
}
