import { type EventRecord, type Scope, ScopeIndex, type Task } from '../event-system/index.js';
import type { CompiledFilter } from '../events/filter.js';
import { RULE_MATCHED } from '../events/roles.js';
import type { Store } from '../store/store.js';
import type { Routed } from './route.js';

interface Entry {
  feed: Routed;
  filter: CompiledFilter;
}

const URGENT = { aborted: false, priority: 'urgent' } as const;

/** Finds the scoped feeds that a commit concerns, by the scopes that its events' runs are in. */
export class ScopeRouter {
  readonly #index: ScopeIndex<Entry>;
  readonly #entries = new Set<Entry>();
  /** Commits that are not routed yet. There are none unless the read model had to pause. */
  readonly #waiting: (readonly EventRecord[])[] = [];

  constructor(private readonly store: Store) {
    this.#index = new ScopeIndex(store.model);
  }

  /** Every event up to this position has been routed. */
  get through(): number {
    return (this.#waiting[0]?.[0]?.position ?? this.store.model.head + 1) - 1;
  }

  /** Returns the function that removes it. */
  add(scope: Scope, filter: CompiledFilter, feed: Routed): () => void {
    const entry = { feed, filter };
    const remove = this.#index.add(scope, entry);
    this.#entries.add(entry);
    return () => {
      this.#entries.delete(entry);
      remove();
    };
  }

  route(events: readonly EventRecord[]): void {
    if (this.#entries.size > 0 && events.length > 0 && this.#waiting.push(events) === 1)
      void this.#routeAll();
  }

  async #routeAll(): Promise<void> {
    for (let events = this.#waiting[0]; events; events = this.#waiting[0]) {
      try {
        const paused = this.store.run(this.#route(events), URGENT);
        if (paused) await paused;
      } catch {
        // Each feed then meets the trouble itself, and waits or fails as it would for any read.
        for (const { feed } of this.#entries) feed.scanFrom((events[0] as EventRecord).position);
      }
      this.#waiting.shift();
    }
  }

  *#route(events: readonly EventRecord[]): Task<void> {
    const { model } = this.store;
    const { runs, visibility } = model;
    const byRun = new Map<string, Entry[]>();
    for (const event of events) {
      const { runId, agentName, position, type } = event;
      if (runId === null) continue;
      let entries = byRun.get(runId);
      if (!entries) {
        const concerned = yield* this.#index.concerned(runId, position);
        const asksForThread = concerned.entries.some(({ filter }) => filter.threadId !== null);
        const threadId = asksForThread ? (yield* runs.links(runId))?.thread?.value : undefined;
        entries = concerned.entries.filter(
          ({ filter }) => (filter.runId ?? runId) === runId && (filter.threadId ?? threadId) === threadId,
        );
        byRun.set(runId, entries);
        // Earlier events are due now: the run or its delegates have joined, or their text can be judged.
        const releases = entries.length > 0 && (yield* visibility.releasedAt(runId)) >= position;
        for (const { feed } of concerned.joins ? concerned.entries : releases ? entries : [])
          feed.scanFrom(position);
      }
      if (type === RULE_MATCHED) continue;
      for (const { feed, filter } of entries) {
        const isInThread =
          filter.threadId === null ||
          filter.threadId === (event.threadId ?? model.firstThreadOf(event)?.value);
        const hasKeys = isInThread && (filter.agentName ?? agentName) === agentName;
        if (hasKeys && filter.matchesType?.(type) !== false) feed.offer(position);
      }
    }
  }
}
