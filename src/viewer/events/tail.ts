import type { Watch } from '../data/watch.js';
import {
  type EventFilter,
  type EventRowFragment,
  EventsAfterDocument,
  EventsBeforeDocument,
  EventsDocument,
} from '../generated/graphql.js';

/** A live tail lets go of older events than these. Scrolling to its end reads them again. */
const KEPT = 10_000;

/** The events that match a filter, from the newest back. A paused tail ends at a cursor, and counts what follows. */
export class Tail {
  ready = false;
  hasOlder = false;
  /** How many have come since the pause. */
  waiting = 0;
  /** Oldest first. */
  #events: EventRowFragment[] = [];
  #head = '';
  #pausedAt: string | undefined;
  #loading = false;

  constructor(
    private readonly watch: Watch,
    private readonly filter: EventFilter,
    pausedAt: string | undefined,
  ) {
    this.#pausedAt = pausedAt;
    watch.run(async () => {
      this.#head = await this.#readBefore(pausedAt ?? null);
      if (pausedAt) await this.#countSince(pausedAt);
      this.ready = true;
      watch.subscribe(EventsDocument, { filter, after: this.#head }, ({ events }) => this.#add(events));
    });
  }

  get pausedAt(): string | undefined {
    return this.#pausedAt;
  }

  /** Newest first. */
  shown(): EventRowFragment[] {
    return this.#events.toReversed();
  }

  /** Returns the cursor at which it ends from now on. */
  pause(): string {
    this.#pausedAt ??= this.#events.at(-1)?.cursor ?? this.#head;
    this.watch.changed();
    return this.#pausedAt;
  }

  forget(runId: string): void {
    this.#events = this.#events.filter((event) => event.runId !== runId);
    this.watch.changed();
  }

  loadOlder(): void {
    if (this.#loading || !this.hasOlder) return;
    this.#loading = true;
    this.watch.run(async () => {
      await this.#readBefore(this.#events[0]?.cursor ?? this.#pausedAt ?? null);
      this.#loading = false;
    });
  }

  #add(event: EventRowFragment): void {
    if (this.#pausedAt) this.waiting++;
    else if (this.#events.push(event) >= 2 * KEPT && !this.#loading) {
      this.#events = this.#events.slice(-KEPT);
      this.hasOlder = true;
    }
  }

  async #readBefore(before: string | null): Promise<string> {
    const { events } = await this.watch.query(EventsBeforeDocument, { filter: this.filter, before });
    const first = this.#events[0]?.cursor;
    this.#events = [...events.nodes.filter(({ cursor }) => !first || cursor < first), ...this.#events];
    this.hasOlder = events.pageInfo.hasPreviousPage;
    return events.headCursor;
  }

  /** `before` left out the event at the cursor itself, which is the next one if it matches the filter. */
  async #countSince(pausedAt: string): Promise<void> {
    const after = this.#events.at(-1)?.cursor ?? null;
    const { events } = await this.watch.query(EventsAfterDocument, { filter: this.filter, after });
    const last = events.nodes.filter(({ cursor }) => cursor <= pausedAt);
    this.#events.push(...last);
    this.waiting = events.totalCount - last.length;
    this.#head = events.headCursor;
  }
}
