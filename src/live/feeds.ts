import type { Store } from '../store/store.js';
import { BodyRouter } from './body-router.js';
import { EventFeed } from './event-feed.js';
import { asksOnlyKeys, HeaderRouter, routesExactly } from './header-router.js';
import type { Route } from './route.js';
import { ScopeRouter } from './scope-router.js';
import type { LastCommit } from './tail-cache.js';
import type { EventTopic } from './topic.js';

/** How often to look for runs that time alone has changed. */
const TIME_CHECK_MS = 250;

/** Opens feeds of events, and tells feeds and watches of what concerns them. */
export class Feeds {
  readonly #store: Store;
  readonly #lastCommit: LastCommit = { events: [] };
  readonly #byHeader: HeaderRouter;
  readonly #byBody: BodyRouter;
  readonly #byScope: ScopeRouter;
  readonly #open = new Set<EventFeed>();
  readonly #timer: NodeJS.Timeout;
  #passingTime = false;

  constructor(store: Store) {
    this.#store = store;
    this.#byHeader = new HeaderRouter(store.model);
    this.#byBody = new BodyRouter(store);
    this.#byScope = new ScopeRouter(store);
    store.follower.on('applied', (events) => {
      this.#lastCommit.events = events;
      this.#byHeader.route(events);
      this.#byScope.route(events);
      this.#byBody.wake();
    });
    store.follower.on('expired', (unseenFrom) => {
      for (const feed of this.#open) feed.checkExpiry(unseenFrom);
    });
    this.#timer = setInterval(() => this.#passTime(), TIME_CHECK_MS).unref();
  }

  /** How many positions the slowest reader of events is behind the head. */
  get maxLag(): number {
    let lag = 0;
    for (const feed of this.#open) lag = Math.max(lag, this.#store.model.head - feed.through);
    return lag;
  }

  events(topic: EventTopic): EventFeed {
    return new EventFeed(this.#store, this.#lastCommit, topic, (feed) => this.#route(topic, feed));
  }

  close(): void {
    clearInterval(this.#timer);
  }

  #route({ filter, grant }: EventTopic, feed: EventFeed): Route {
    // A run or a thread has so few events that its own feeds may as well read their bodies.
    const byBody =
      filter.matchesBody && filter.runId === null && filter.threadId === null ? this.#byBody : null;
    const remove = grant
      ? this.#byScope.add(grant.scope, filter, feed)
      : (byBody ?? this.#byHeader).add(filter, feed);
    this.#open.add(feed);
    return {
      router: grant ? this.#byScope : (byBody ?? this.#byHeader),
      exact: grant ? asksOnlyKeys(filter) : routesExactly(filter),
      close: () => {
        this.#open.delete(feed);
        remove();
      },
    };
  }

  async #passTime(): Promise<void> {
    if (this.#passingTime) return;
    this.#passingTime = true;
    try {
      await this.#store.run(this.#store.model.passTime());
    } finally {
      this.#passingTime = false;
    }
  }
}
