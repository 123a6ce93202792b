import type { CompiledFilter } from '../../events/filter.js';
import type { Parts } from '../cold/parts.js';
import type { Range } from '../columns/order.js';
import type { EventRecord } from '../header.js';
import type { Selection } from '../part/event-source.js';
import type { RunFilter } from '../part/run-filter.js';
import { type Chain, chainOf } from '../query/chains.js';
import { type ErrorPattern, errorPatterns } from '../query/error-patterns.js';
import { countEvents, findEvents } from '../query/event-search.js';
import { type AgentInfo, agents, type EventTypeInfo, eventTypes } from '../query/inventory.js';
import { findInThread } from '../query/thread-events.js';
import type { Task } from '../task.js';

const SLICE_EVENTS = 1024;

/** The questions about events. */
export class EventReader {
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  *get(id: string): Task<EventRecord | null> {
    return (yield* this.withIds([id]))[0] ?? null;
  }

  /** The events that have one of these ids. */
  *withIds(ids: readonly string[]): Task<EventRecord[]> {
    const parts = this.#parts;
    const found: EventRecord[] = [];
    for (let index = 0; index < ids.length; index++) {
      if (index % SLICE_EVENTS === SLICE_EVENTS - 1) yield;
      const id = ids[index] as string;
      const { tables } = parts.groupsOfEvent(id).length > 0 ? yield* parts.ofEvent(id) : parts;
      const row = tables.events.find(id);
      if (row) found.push(tables.record(row));
    }
    return found;
  }

  /** The events at these positions, in the order asked, less those that are erased. */
  *at(positions: readonly number[]): Task<EventRecord[]> {
    const parts = this.#parts;
    const found: (EventRecord | number)[] = [];
    const evicted: number[] = [];
    for (const position of positions) {
      const row = parts.ifHot(parts.tables.rowAt(position));
      if (!row && parts.cold.groupAt(position)) evicted.push(position);
      if (found.push(row ? parts.tables.record(row) : position) % SLICE_EVENTS === 0) yield;
    }
    const fetched = evicted.length > 0 ? yield* parts.coldRecords(evicted) : undefined;
    return found
      .map((each) => (typeof each === 'number' ? fetched?.get(each) : each))
      .filter((each) => each !== undefined);
  }

  /** The first `limit` matches of a range, in the direction of travel. */
  find(selection: Selection, range: Range, limit: number): Task<EventRecord[]> {
    const byThread =
      selection.filter.threadId !== null && selection.order === 'RECEIVED' && !selection.asStored;
    return (byThread ? findInThread : findEvents)(this.#parts, selection, range, limit);
  }

  count(selection: Selection): Task<number> {
    return countEvents(this.#parts, selection);
  }

  chain(event: EventRecord): Task<Chain> {
    return chainOf(this.#parts, event);
  }

  /** Milliseconds from one event to another; null if either is unknown. */
  *millisBetween(startId: string, endId: string): Task<number | null> {
    const [start, end] = [yield* this.get(startId), yield* this.get(endId)];
    return start && end ? (end.timestamp - start.timestamp) / 1000 : null;
  }

  /** The catalog in its own order, then the custom types by name. */
  types(): Task<EventTypeInfo[]> {
    return eventTypes(this.#parts);
  }

  /** By name. */
  agents(): Task<AgentInfo[]> {
    return agents(this.#parts);
  }

  /** The failures up to `head` that match a filter, grouped by their masked message, most frequent first. */
  errorPatterns(filter: CompiledFilter, runs: RunFilter | null, head: number): Task<ErrorPattern[]> {
    return errorPatterns(this.#parts, filter, runs, head);
  }
}
