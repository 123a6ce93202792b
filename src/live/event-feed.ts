import type { Reservation } from '../core/reservation.js';
import { bodyBatches, type EventRecord, logKey, ScopedView, type Task } from '../event-system/index.js';
import type { CursorValue } from '../store/cursors.js';
import { cursorExpired, filterForExpiry } from '../store/expiry.js';
import type { Store } from '../store/store.js';
import { Feed } from './feed.js';
import type { Route, Routed } from './route.js';
import { type LastCommit, onTime, TailCache } from './tail-cache.js';
import type { EventTopic } from './topic.js';

const READ_EVENTS = 256;
/** From this size on, a body needs room in the budget: for its text, its values, its result and its frames. */
const LARGE_BODY = 256 * 1024;
const COPIES = 4;

/**
 * A filter and a position. Live or far behind, it asks the read model for the next matches, so both give the
 * same events. While it keeps up, its route tells it which few positions to ask about, and those are mostly at hand.
 */
export class EventFeed extends Feed<EventRecord> implements Routed {
  readonly #topic: EventTopic;
  readonly #route: Route;
  readonly #tailCache: TailCache;
  /** The position after which events are wanted. */
  readonly #start: number;
  /** Every match up to here has been read. */
  #read: number;
  /** If earlier events become due at the position after `#read`: how far those have been read. */
  #backlog: number;
  /** Whether it must look through all positions after `#read`, and not only through `#offered`. */
  #mustScan: boolean;
  #offered: number[] = [];
  #reading = false;
  /** The subscriber's cursor, while this server has not reached it. */
  #ahead: CursorValue | null;
  /** Retention's commits up to this position took nothing that the subscriber wants. */
  #checked: number;
  #expired = false;
  #reservation: Reservation | undefined;

  /** Throws if retention has erased what the topic asks for. */
  constructor(
    private readonly store: Store,
    lastCommit: LastCommit,
    topic: EventTopic,
    route: (feed: EventFeed) => Route,
  ) {
    super();
    const { after, filter, grant } = topic;
    const { head } = store.model;
    const { expiry } = store.follower;
    if (after) expiry.check(filterForExpiry(filter, grant), after);
    this.#topic = topic;
    this.#tailCache = new TailCache(store, lastCommit, topic);
    this.#start = this.#read = after?.position ?? (topic.from === 'NOW' ? head : 0);
    this.#backlog = after?.backlog ?? 0;
    this.#mustScan = this.#start !== head;
    this.#ahead = this.#start > head ? after : null;
    this.#checked = Math.max(expiry.latest, after?.checked ?? 0);
    this.#route = route(this);
  }

  get idle(): boolean {
    return !this.#mustScan && !this.#reading && this.#offered.length === 0;
  }

  get through(): number {
    return this.idle ? Math.max(this.#read, this.#route.router.through) : this.#read;
  }

  /** See `CursorValue.checked`. It holds for the position {@link through}. */
  get checked(): number {
    return this.#expired ? 0 : this.#checked;
  }

  scanFrom(position: number): void {
    if (!this.#concerns(position)) return;
    this.#mustScan = true;
    this.raise();
  }

  offer(position: number): void {
    if (!this.#concerns(position) || this.#mustScan) return;
    if (this.#offered.push(position) > READ_EVENTS) this.#mustScan = true;
    this.raise();
  }

  /**
   * Retention has erased events.
   * @param unseenFrom Those from this position on may have gone before this server could read them.
   */
  checkExpiry(unseenFrom: number): void {
    const { expiry } = this.store.follower;
    const position = Math.max(this.#start, Math.min(this.through, unseenFrom - 1));
    const { filter, grant } = this.#topic;
    if (expiry.mayHaveTaken(filterForExpiry(filter, grant), { position, checked: this.#checked })) {
      this.#expired = this.#mustScan = true;
      this.#readThrough(position);
      this.raise();
    }
    this.#checked = Math.max(this.#checked, expiry.latest);
  }

  read(): EventRecord[] | Promise<EventRecord[]> {
    const route = this.#route;
    const events =
      !this.#mustScan &&
      !this.store.follower.hasGap &&
      route.exact &&
      this.#tailCache.read(this.#offered, route);
    if (!events) return this.#readFromModel();
    this.#readThrough(this.#offered.at(-1) as number);
    this.#offered.length = 0;
    return events;
  }

  async #readFromModel(): Promise<EventRecord[]> {
    const { store } = this;
    const { withBodies } = this.#topic;
    const scans = this.#mustScan;
    if (scans) this.#offered = [];
    this.#mustScan = false;
    this.#reading = true;
    try {
      if (this.#ahead) await store.reach(this.#ahead.position, this.#ahead.stamp);
      this.#ahead = null;
      const head = scans ? store.model.head : (this.#offered.at(-1) as number);
      const finding = this.run(store, this.#find(head, scans ? null : [...this.#offered]), this.#topic.share);
      const found = finding instanceof Promise ? await finding : finding;
      const [batch = []] = bodyBatches(found);
      const events = withBodies && batch.length > 0 ? await this.#withBodies(batch) : batch;
      // What lay in a gap may have been erased unseen, and no cursor may pass it until that is known.
      while (store.follower.hasGap) await store.follower.catchUp();
      if (this.#expired) throw cursorExpired();
      const isPart = batch.length < found.length || found.length === READ_EVENTS;
      const last = isPart ? logKey(batch.at(-1) as EventRecord) : null;
      this.#readThrough(last?.position ?? head, last?.time);
      this.#offered = this.#offered.filter((position) => position > this.#read);
      this.#mustScan ||= scans && isPart;
      store.cursors.vouchFor(events);
      return events;
    } catch (error) {
      this.#mustScan = true;
      throw error;
    } finally {
      this.#reading = false;
    }
  }

  override release(): void {
    this.#reservation?.release();
    this.#reservation = undefined;
  }

  override close(): void {
    super.close();
    this.#reservation?.cancel();
    this.#route.close();
  }

  /** The next matches up to `head`: among some positions, or else among all. */
  #find(head: number, positions: number[] | null): Task<EventRecord[]> {
    const { grant } = this.#topic;
    const { events } = grant ? new ScopedView(this.store.model, grant) : this.store.model;
    if (positions && this.#route.exact) return grant ? onTime(events.at(positions)) : events.at(positions);
    const selection = {
      filter: this.#topic.filter,
      order: 'RECEIVED',
      head,
      within: positions ? { positions } : undefined,
    } as const;
    return events.find(selection, { from: { time: this.#backlog, position: this.#read } }, READ_EVENTS);
  }

  #readThrough(position: number, backlog = 0): void {
    this.#read = position;
    this.#backlog = backlog;
  }

  /** Routes name positions in order, so an idle feed has nothing to read before the one that is named. */
  #concerns(position: number): boolean {
    if (position <= this.#read) return false;
    if (this.idle && position - 1 > this.#read) this.#readThrough(position - 1);
    return true;
  }

  async #withBodies(events: EventRecord[]): Promise<EventRecord[]> {
    if (events.some(({ bodyBytes }) => bodyBytes >= LARGE_BODY)) {
      this.#reservation = this.store.budget.reservation({ delivery: true });
      await this.#reservation.reserve(COPIES * events.reduce((sum, { bodyBytes }) => sum + bodyBytes, 0));
    }
    const bodies = await this.store.bodies.read(events, false, this.priority);
    if (bodies.includes(null)) await this.store.follower.catchUp(); // learn why they are gone
    for (const [index, event] of events.entries()) event.body = bodies[index] ?? undefined;
    return events.filter((event) => event.body);
  }
}
