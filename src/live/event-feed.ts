import { EventailError } from '../core/errors.js';
import { bodyBatches, type EventRecord } from '../event-system/index.js';
import type { CompiledFilter } from '../events/filter.js';
import type { Store } from '../store/store.js';
import { despiteOutages, type Feed } from './feed.js';
import { Signal } from './signal.js';

const READ_EVENTS = 256;

export interface EventRequest {
  filter: CompiledFilter;
  /** The position after which events are wanted. */
  after: number;
  /** The stamp of the cursor that named that position, if one did. */
  stamp?: number | undefined;
  /** Whether deliveries will read bodies. They are then loaded first, so that no outage can spoil one. */
  withBodies: boolean;
}

export function cursorExpired(): EventailError {
  return new EventailError(
    'CURSOR_EXPIRED',
    'Retention has erased events after this cursor. Query again and use the new headCursor.',
  );
}

/**
 * A filter and a position. It holds no events: live or far behind, it asks the read model
 * for the next matches when its reader is ready, so both give the same events.
 */
export class EventFeed implements Feed<EventRecord> {
  aborted = false;
  /** The first position, not yet read, that may match; Infinity if there is none. */
  #unread: number;
  /** Where the read under way began. */
  #reading = Number.POSITIVE_INFINITY;
  /** The position that the subscriber has, while this server has not reached it. */
  #ahead: number;
  #expired = false;
  readonly #signal = new Signal();

  constructor(
    private readonly store: Store,
    private readonly request: EventRequest,
    private readonly onClose: () => void,
  ) {
    const { head } = store.model;
    this.#unread = request.after === head ? Number.POSITIVE_INFINITY : request.after + 1;
    this.#ahead = request.after > head ? request.after : 0;
  }

  /** Whether every match up to the head has been read. */
  get caughtUp(): boolean {
    return this.#unread === Number.POSITIVE_INFINITY;
  }

  /** How many positions it has yet to look through. */
  get lag(): number {
    return Math.max(0, this.store.model.head + 1 - Math.min(this.#unread, this.#reading));
  }

  readonly wake = (position: number): void => {
    if (position >= this.#unread || position <= this.request.after) return;
    this.#unread = position;
    this.#signal.raise();
  };

  /** Retention has erased events up to a position. Whether `unseen` ones matched cannot be known. */
  expire(through: number, unseen: boolean): void {
    if ((unseen ? this.request.after + 1 : Math.min(this.#unread, this.#reading)) > through) return;
    this.#expired = true;
    this.wake(this.store.model.head);
  }

  async next(): Promise<EventRecord[] | null> {
    while (this.caughtUp && !this.aborted) await this.#signal.wait();
    return despiteOutages(() => this.#read(), this);
  }

  close(): void {
    this.aborted = true;
    this.#signal.raise();
    this.onClose();
  }

  async #read(): Promise<EventRecord[]> {
    const { store } = this;
    if (this.#ahead) await store.reach(this.#ahead, this.request.stamp);
    this.#ahead = 0;
    this.#reading = this.#unread;
    this.#unread = Number.POSITIVE_INFINITY;
    try {
      const selection = { filter: this.request.filter, order: 'RECEIVED', head: store.model.head } as const;
      const from = { time: 0, position: this.#reading - 1 };
      const found = await store.run(store.model.events.find(selection, { from }, READ_EVENTS), this);
      const [batch = []] = bodyBatches(found);
      const events = this.request.withBodies && batch.length > 0 ? await this.#withBodies(batch) : batch;
      if (this.#expired) throw cursorExpired();
      if (batch.length < found.length || found.length === READ_EVENTS) {
        this.wake((batch.at(-1) as EventRecord).position + 1);
      }
      return events;
    } catch (error) {
      this.wake(this.#reading);
      throw error;
    } finally {
      this.#reading = Number.POSITIVE_INFINITY;
    }
  }

  async #withBodies(events: EventRecord[]): Promise<EventRecord[]> {
    const bodies = await this.store.bodies.read(events);
    if (bodies.includes(null)) await this.store.follower.catchUp(); // learn why they are gone
    for (const [index, event] of events.entries()) event.body = bodies[index] ?? undefined;
    return events.filter((event) => event.body);
  }
}
