import { pause } from '../core/scheduler.js';
import { now } from '../core/time.js';
import type { RunFilter } from '../event-system/queries/run-search.js';
import { isUnfinished, lastReceived, withDelegators } from '../event-system/queries/runs.js';
import { type Run, SILENCE } from '../event-system/run.js';
import type { CursorValue } from '../store/cursors.js';
import type { Store } from '../store/store.js';
import { EventFeed, type EventRequest } from './event-feed.js';
import { RunFeed } from './run-feed.js';
import { SpanFeed } from './span-feed.js';
import { WakeIndex } from './wake-index.js';

/** How often to look for runs that have fallen silent. */
const SILENCE_CHECK_MS = 30_000;

/** Opens feeds, and tells each of the commits that concern it. */
export class Feeds {
  readonly #store: Store;
  readonly #wakes = new WakeIndex();
  readonly #eventFeeds = new Set<EventFeed>();
  /** By the id of the run that they follow; '' for those that follow any. */
  readonly #runFeeds = new Map<string, Set<RunFeed | SpanFeed>>();
  readonly #changedRuns = new Set<Run>();
  readonly #timer: NodeJS.Timeout;
  #checkedUntil = now();

  constructor(store: Store) {
    this.#store = store;
    const { follower, model } = store;
    model.onRunChange = (run) => {
      if (this.#runFeeds.size > 0) this.#changedRuns.add(run);
    };
    follower.on('applied', (events) => {
      this.#wakes.route(events);
      if (this.#changedRuns.size > 0) this.#announce();
    });
    follower.on('erased', (expiredThrough, unseen) => {
      if (expiredThrough) for (const feed of this.#eventFeeds) feed.expire(expiredThrough, unseen);
    });
    this.#timer = setInterval(() => this.checkSilence(), SILENCE_CHECK_MS).unref();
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

  runs(filter: RunFilter, after: CursorValue | null): RunFeed {
    return this.#follow(filter.id || '', (onClose) => new RunFeed(this.#store, filter, after, onClose));
  }

  spans(runId: string): SpanFeed {
    return this.#follow(runId, (onClose) => new SpanFeed(this.#store, runId, onClose));
  }

  /** Announces the runs that time alone has changed since the last check. */
  async checkSilence(): Promise<void> {
    const { model } = this.#store;
    const [from, until] = [this.#checkedUntil, now()];
    this.#checkedUntil = until;
    if (this.#runFeeds.size === 0) return;
    let seen = 0;
    for (const run of model.runs.values()) {
      const silentAt = lastReceived(model, run) + SILENCE;
      // A span can be running in a run that is not, which concerns those who follow that run.
      const concerns = () => this.#runFeeds.has(run.id ?? '') || isUnfinished(model, run);
      if (silentAt > from && silentAt <= until && concerns()) this.#changedRuns.add(run);
      if (++seen % 1024 === 0) await pause();
    }
    this.#announce();
  }

  close(): void {
    clearInterval(this.#timer);
  }

  #follow<Follower extends RunFeed | SpanFeed>(
    id: string,
    open: (onClose: () => void) => Follower,
  ): Follower {
    const feeds = this.#runFeeds.get(id) ?? new Set();
    const feed = open(() => {
      if (feeds.delete(feed) && feeds.size === 0) this.#runFeeds.delete(id);
    });
    this.#runFeeds.set(id, feeds.add(feed));
    return feed;
  }

  /** A delegate's usage counts for the runs above it, so they are announced with it. */
  #announce(): void {
    for (const origin of this.#changedRuns) {
      for (const run of origin.id === null ? [] : withDelegators(origin)) {
        for (const feed of this.#runFeeds.get('') ?? []) feed.changed(run, origin);
        for (const feed of this.#runFeeds.get(run.id as string) ?? []) feed.changed(run, origin);
      }
    }
    this.#changedRuns.clear();
  }
}
