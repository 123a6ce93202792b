import type { Watch } from '../data/watch.js';
import {
  EventCursorDocument,
  type EventFilter,
  type EventRowFragment,
  EventsAfterDocument,
  EventsBeforeDocument,
  EventsDocument,
} from '../generated/graphql.js';

/** A live tail lets go of older events than these, and a paused one counts no more than these as waiting. */
const KEPT = 10_000;
const PAGE = 200;
const LARGEST_PAGE = 1000;

/** The events that match a filter, from the newest back. A paused tail ends at a cursor, and counts what follows. */
export class Tail {
  ready = false;
  hasOlder = false;
  /** Oldest first. */
  #events: EventRowFragment[] = [];
  /** Those that have come since the pause. */
  #waiting: EventRowFragment[] = [];
  #head = '';
  #pausedAt: string | undefined;
  #loading = false;
  #unsubscribe: (() => void) | undefined;

  constructor(
    private readonly watch: Watch,
    private readonly filter: EventFilter,
    pausedAt: string | undefined,
  ) {
    this.#pausedAt = pausedAt;
    watch.onErased((runId) => {
      if (runId === null) watch.run(() => this.#dropErased());
      else this.#drop((event) => event.runId === runId);
    });
    watch.run(async () => {
      this.#head = await this.#readBefore(pausedAt ?? null, PAGE);
      if (pausedAt) await this.#readLast(pausedAt);
      this.ready = true;
      const after = pausedAt ?? this.#head;
      this.#unsubscribe = watch.subscribe(EventsDocument, { filter, after }, ({ events }) =>
        this.#add(events),
      );
    });
  }

  get pausedAt(): string | undefined {
    return this.#pausedAt;
  }

  /** How many have come since the pause, and whether counting has stopped there. */
  get waiting(): { count: number; orMore: boolean } {
    return { count: this.#waiting.length, orMore: this.ready && !this.#unsubscribe };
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

  /** The cursor of any event, also one that the tail does not hold. */
  async cursorOf(id: string): Promise<string | undefined> {
    const held = this.#events.find((event) => event.id === id);
    return (held ?? (await this.watch.query(EventCursorDocument, { id })).event)?.cursor;
  }

  loadOlder(): void {
    if (this.#loading || !this.hasOlder) return;
    this.#loading = true;
    this.watch.run(async () => {
      await this.#readBefore(this.#oldest, PAGE);
      this.#loading = false;
    });
  }

  /** Reads older events until it has passed a cursor, or holds as many as it keeps. */
  async loadBackTo(cursor: string): Promise<void> {
    while (this.hasOlder && this.#events.length < KEPT && cursor < (this.#oldest ?? cursor))
      await this.#readBefore(this.#oldest, LARGEST_PAGE);
  }

  get #oldest(): string | null {
    return this.#events[0]?.cursor ?? this.#pausedAt ?? null;
  }

  #add(event: EventRowFragment): void {
    if (!this.#pausedAt) {
      if (this.#events.push(event) < 2 * KEPT || this.#loading) return;
      this.#events = this.#events.slice(-KEPT);
      this.hasOlder = true;
    } else if (this.#waiting.push(event) >= KEPT) {
      this.#unsubscribe?.();
      this.#unsubscribe = undefined;
    }
  }

  #drop(isErased: (event: EventRowFragment) => boolean): void {
    this.#events = this.#events.filter((event) => !isErased(event));
    this.#waiting = this.#waiting.filter((event) => !isErased(event));
    this.watch.changed();
  }

  /** After an outage, asks which of its events are still stored. The others keep their rows, and the list its place. */
  async #dropErased(): Promise<void> {
    const held = [...this.#events, ...this.#waiting];
    const [first, last] = [held[0], held.at(-1)];
    if (!first || !last) return;
    const erased = new Set(held.map(({ id }) => id));
    if ((await this.watch.query(EventCursorDocument, { id: last.id })).event) erased.delete(last.id);
    for (let before: string | undefined = last.cursor; before && before > first.cursor; ) {
      const { nodes } = await this.#page(before, Math.min(held.length, LARGEST_PAGE));
      for (const { id } of nodes) erased.delete(id);
      before = nodes[0]?.cursor;
    }
    this.#drop(({ id }) => erased.has(id));
  }

  async #page(before: string | null, last: number) {
    return (await this.watch.query(EventsBeforeDocument, { filter: this.filter, before, last })).events;
  }

  async #readBefore(before: string | null, count: number): Promise<string> {
    const { nodes, pageInfo, headCursor } = await this.#page(before, count);
    const first = this.#events[0]?.cursor;
    this.#events = [...nodes.filter(({ cursor }) => !first || cursor < first), ...this.#events];
    this.hasOlder = pageInfo.hasPreviousPage;
    return headCursor;
  }

  /** `before` left out the event at the pause itself, which is the next one if it matches the filter. */
  async #readLast(pausedAt: string): Promise<void> {
    const after = this.#events.at(-1)?.cursor ?? null;
    const { events } = await this.watch.query(EventsAfterDocument, { filter: this.filter, after });
    this.#events.push(...events.nodes.filter(({ cursor }) => cursor <= pausedAt));
  }
}
