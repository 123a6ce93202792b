import type { EventRecord, ReadModel } from '../event-system/index.js';
import type { CompiledFilter } from '../events/filter.js';
import type { Routed } from './route.js';

type Feeds = Map<Routed, CompiledFilter['matchesType']>;

const KEYS = ['runId', 'threadId', 'agentName'] as const;

/** Whether a filter asks for no more than types, a run, a thread and an agent. */
export function asksOnlyKeys({ toolName, matchesBody, since, until }: CompiledFilter): boolean {
  return toolName === null && !matchesBody && !Number.isFinite(since) && !Number.isFinite(until);
}

/** Whether the router decides all that a filter asks: its types, and one of the keys. */
export function routesExactly(filter: CompiledFilter): boolean {
  return asksOnlyKeys(filter) && KEYS.filter((key) => filter[key] !== null).length === 1;
}

/** Finds the feeds that a commit may concern by its events' headers, without trying every filter on every event. */
export class HeaderRouter {
  readonly #byKey = KEYS.map((key) => ({ key, index: new Map<string, Feeds>() }));
  /** Feeds whose filter names no run, thread or agent. */
  readonly #others: Feeds = new Map();

  constructor(private readonly model: ReadModel) {}

  /** It routes each commit at once, so it is never behind. */
  get through(): number {
    return this.model.head;
  }

  /** Returns the function that removes it. */
  add(filter: CompiledFilter, feed: Routed): () => void {
    for (const { key, index } of this.#byKey) {
      const value = filter[key];
      if (value === null) continue;
      const feeds: Feeds = index.get(value) ?? new Map();
      index.set(value, feeds.set(feed, filter.matchesType));
      return () => {
        if (feeds.delete(feed) && feeds.size === 0) index.delete(value);
      };
    }
    this.#others.set(feed, filter.matchesType);
    return () => this.#others.delete(feed);
  }

  route(events: readonly EventRecord[]): void {
    const [byRun, byThread] = this.#byKey;
    const mayAskForThread = Boolean(byRun?.index.size || byThread?.index.size);
    for (const event of events) {
      const tie = mayAskForThread ? this.model.firstThreadOf(event) : null;
      const threadId = event.threadId ?? (tie && tie.since <= event.position ? tie.value : null);
      // The event that brings its run into a thread makes the run's earlier events due.
      const joins = tie?.since === event.position && tie.isLate;
      for (const { key, index } of this.#byKey) {
        const feeds = index.size > 0 && index.get((key === 'threadId' ? threadId : event[key]) as string);
        if (!feeds) continue;
        for (const [feed, matchesType] of feeds) {
          if (joins) feed.scanFrom(event.position);
          else if (!matchesType || matchesType(event.type)) feed.offer(event.position);
        }
      }
    }
    if (this.#others.size === 0) return;
    const firstOfType = new Map<string, number>();
    for (const { type, position } of events) if (!firstOfType.has(type)) firstOfType.set(type, position);
    for (const [feed, matchesType] of this.#others) {
      for (const [type, position] of firstOfType) {
        if (matchesType && !matchesType(type)) continue;
        feed.scanFrom(position);
        break;
      }
    }
  }
}
