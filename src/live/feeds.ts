import type { RunFilter, RunView, SpanView } from '../event-system/index.js';
import type { CursorValue } from '../store/cursors.js';
import type { Store } from '../store/store.js';
import { EventFeed, type EventRequest } from './event-feed.js';
import { StateFeed } from './state-feed.js';
import { WakeIndex } from './wake-index.js';

/** How often to look for runs that have fallen silent. */
const SILENCE_CHECK_MS = 30_000;

/** Opens feeds, and tells each of the commits that concern it. */
export class Feeds {
  readonly #store: Store;
  readonly #wakes = new WakeIndex();
  readonly #eventFeeds = new Set<EventFeed>();
  readonly #timer: NodeJS.Timeout;

  constructor(store: Store) {
    this.#store = store;
    const { follower, model } = store;
    follower.on('applied', (events) => this.#wakes.route(events));
    follower.on('erased', (expiredThrough, unseen) => {
      if (expiredThrough) for (const feed of this.#eventFeeds) feed.expire(expiredThrough, unseen);
    });
    this.#timer = setInterval(() => store.run(model.passTime()), SILENCE_CHECK_MS).unref();
  }

  /** How many positions the slowest reader of events is behind the head. */
  get maxLag(): number {
    let lag = 0;
    for (const feed of this.#eventFeeds) lag = Math.max(lag, feed.lag);
    return lag;
  }

  events(request: EventRequest): EventFeed {
    const feed: EventFeed = new EventFeed(this.#store, request, () => {
      this.#eventFeeds.delete(feed);
      unroute();
    });
    const unroute = this.#wakes.add(request.filter, feed.wake);
    this.#eventFeeds.add(feed);
    return feed;
  }

  runs(filter: RunFilter, after: CursorValue | null): StateFeed<RunView> {
    const { runs } = this.#store.model;
    return new StateFeed(this.#store, (wake) => runs.watch(filter, after?.position ?? null, wake), after);
  }

  spans(runId: string): StateFeed<SpanView> {
    return new StateFeed(this.#store, (wake) => this.#store.model.spans.watch(runId, wake));
  }

  close(): void {
    clearInterval(this.#timer);
  }
}
