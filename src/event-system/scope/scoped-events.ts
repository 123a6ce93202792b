import type { CompiledFilter } from '../../events/filter.js';
import type { Range } from '../columns/order.js';
import type { EventRecord } from '../header.js';
import type { Selection } from '../part/event-source.js';
import type { RunFilter } from '../part/run-filter.js';
import type { Chain } from '../query/chains.js';
import type { ErrorPattern } from '../query/error-patterns.js';
import { type AgentInfo, type EventTypeInfo, listTypes } from '../query/inventory.js';
import type { Reader } from '../read-model.js';
import type { Task } from '../task.js';
import { countShown, eachShown, findShown } from './event-search.js';
import { reveals } from './grant.js';
import { narrowRuns } from './run-search.js';
import type { ScopeFilter } from './scope-filter.js';

type Events = Reader['events'];

const SLICE_EVENTS = 1024;

/** The questions about events, within a scope. Events without a run are in none. */
export class ScopedEvents implements Events {
  constructor(private readonly scopeFilter: ScopeFilter) {}

  *get(id: string): Task<EventRecord | null> {
    return (yield* this.withIds([id]))[0] ?? null;
  }

  *withIds(ids: readonly string[]): Task<EventRecord[]> {
    return yield* this.scopeFilter.events(yield* this.scopeFilter.whole.events.withIds(ids));
  }

  *at(positions: readonly number[]): Task<EventRecord[]> {
    return yield* this.scopeFilter.events(yield* this.scopeFilter.whole.events.at(positions));
  }

  find(selection: Selection, range: Range, limit: number): Task<EventRecord[]> {
    return findShown(this.scopeFilter, selection, range, limit);
  }

  count(selection: Selection): Task<number> {
    return countShown(this.scopeFilter, selection);
  }

  /** It ends where it leaves the scope, as if the next ancestor had not arrived. */
  *chain(event: EventRecord): Task<Chain> {
    const line = new Set([event.position]);
    let { parentEventId } = event;
    while (parentEventId !== null) {
      const parent = yield* this.get(parentEventId);
      if (!parent || line.has(parent.position)) break;
      if (line.add(parent.position).size % SLICE_EVENTS === 0) yield;
      ({ parentEventId } = parent);
    }
    return { positions: [...line].reverse(), complete: parentEventId === null };
  }

  *millisBetween(startId: string, endId: string): Task<number | null> {
    const [start, end] = [yield* this.get(startId), yield* this.get(endId)];
    return start && end ? (end.timestamp - start.timestamp) / 1000 : null;
  }

  *types(): Task<EventTypeInfo[]> {
    const counts = new Map<string, number>();
    yield* eachShown(this.scopeFilter, ({ type }) => counts.set(type, (counts.get(type) ?? 0) + 1));
    return listTypes(counts);
  }

  *agents(): Task<AgentInfo[]> {
    const agents = new Map<string, AgentInfo>();
    yield* eachShown(this.scopeFilter, ({ agentName: name, timestamp }) => {
      if (name === null) return;
      const { eventCount = 0, lastSeenAt = timestamp } = agents.get(name) ?? {};
      agents.set(name, { name, eventCount: eventCount + 1, lastSeenAt: Math.max(lastSeenAt, timestamp) });
    });
    return [...agents.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  *errorPatterns(filter: CompiledFilter, runs: RunFilter | null, head: number): Task<ErrorPattern[]> {
    const { scopeFilter } = this;
    if (!reveals(scopeFilter.grant, 'ERRORS')) return [];
    return yield* scopeFilter.whole.events.errorPatterns(
      scopeFilter.filter(filter, scopeFilter.visibleText.hidesSome),
      yield* narrowRuns(scopeFilter, runs ?? {}),
      head,
    );
  }
}
