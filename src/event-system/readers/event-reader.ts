import type { CompiledFilter } from '../../events/filter.js';
import type { EventRecord } from '../header.js';
import { type Chain, chainOf } from '../queries/chains.js';
import { type ErrorPattern, errorPatterns } from '../queries/error-patterns.js';
import type { Selection } from '../queries/event-plan.js';
import { countEvents, findEvents, type Range } from '../queries/event-scan.js';
import { type AgentInfo, agents, type EventTypeInfo, eventTypes } from '../queries/inventory.js';
import { type RunFilter, RunMatcher } from '../queries/run-filter.js';
import { findRuns } from '../queries/run-search.js';
import type { Tables } from '../tables.js';
import { despiteErasures, ready, type Task } from '../task.js';

const SLICE_EVENTS = 1024;

/** The questions about events. */
export class EventReader {
  readonly #tables: Tables;

  constructor(tables: Tables) {
    this.#tables = tables;
  }

  get(id: string): Task<EventRecord | null> {
    const row = this.#tables.events.find(id);
    return ready(row ? this.#tables.record(row) : null);
  }

  /** The events that have one of these ids. */
  withIds(ids: readonly string[]): Task<EventRecord[]> {
    return this.#lookUp(ids, (id) => this.#tables.events.find(id));
  }

  /** The events at these positions, in the order asked, less those that are erased. */
  at(positions: readonly number[]): Task<EventRecord[]> {
    return this.#lookUp(positions, (position) => this.#tables.rowAt(position));
  }

  /** The first `limit` matches of a range, in the direction of travel. */
  find(selection: Selection, range: Range, limit: number): Task<EventRecord[]> {
    return findEvents(this.#tables, selection, range, limit);
  }

  count(selection: Selection): Task<number> {
    return countEvents(this.#tables, selection);
  }

  chain(event: EventRecord): Task<Chain> {
    const tables = this.#tables;
    return despiteErasures(tables, () => chainOf(tables, tables.rowOf(event)));
  }

  /** Milliseconds from one event to another; null if either is unknown. */
  *millisBetween(startId: string, endId: string): Task<number | null> {
    const [start, end] = [yield* this.get(startId), yield* this.get(endId)];
    return start && end ? (end.timestamp - start.timestamp) / 1000 : null;
  }

  /** The catalog in its own order, then the custom types by name. */
  *types(): Task<EventTypeInfo[]> {
    yield* this.#tables.erased.clearAll();
    return eventTypes(this.#tables);
  }

  /** By name. */
  *agents(): Task<AgentInfo[]> {
    yield* this.#tables.erased.clearAll();
    return agents(this.#tables);
  }

  /** The failures up to `head` that match a filter, grouped by their masked message, most frequent first. */
  *errorPatterns(filter: CompiledFilter, runs: RunFilter | null, head: number): Task<ErrorPattern[]> {
    const tables = this.#tables;
    const among = runs && new Set(yield* findRuns(tables, new RunMatcher(tables, runs), Infinity));
    return yield* errorPatterns(tables, filter, head, among);
  }

  *#lookUp<T>(keys: readonly T[], rowOf: (key: T) => number): Task<EventRecord[]> {
    const found: EventRecord[] = [];
    for (let index = 0; index < keys.length; index++) {
      if (index % SLICE_EVENTS === SLICE_EVENTS - 1) yield;
      const row = rowOf(keys[index] as T);
      if (row) found.push(this.#tables.record(row));
    }
    return found;
  }
}
