import type { CompiledFilter } from '../../events/filter.js';
import type { FloatColumn, IntColumn } from '../columns/column.js';
import type { Names } from '../columns/names.js';
import type { Key, Order } from '../columns/order.js';
import type { RowList } from '../columns/row-list.js';
import type { EventRecord } from '../header.js';
import type { Meter, Task } from '../task.js';

export type EventOrder = 'RECEIVED' | 'TIMESTAMP';

/** Events that are related to one event, or listed one by one. */
export type Within =
  | { childrenOf: EventRecord }
  | { descendantsOf: EventRecord }
  /** The span that this event starts, with the spans inside it. */
  | { span: EventRecord }
  | { positions: readonly number[] };

/** Which events are wanted, and in which order. */
export interface Selection {
  filter: CompiledFilter;
  order: EventOrder;
  /** Events after this position are ignored, so the result is a snapshot. */
  head: number;
  /** Limits it to these events. */
  within?: Within | undefined;
  /** In log order, leaves each event at its own position, also one that came into the filter's thread later. */
  asStored?: boolean | undefined;
  /** Limits it by the events' `threadTiming`. */
  timing?: ((timing: number) => boolean) | undefined;
  meter?: Meter | undefined;
}

/** How to read a selection. */
export interface Plan {
  order: Order;
  /** Sorted lists that together hold every match, each once. */
  lists: RowList[];
  /** Whether all their rows match. */
  exact: boolean;
  /** False once rows may mean other events, or a list may have another order. */
  isCurrent(): boolean;
  /** Tests all but the body. */
  matches(row: number): boolean;
}

/** The columns that scans read. They mean the same as in the hot index's `EventTable`. */
export interface ScannedColumns {
  readonly names: Pick<Names, 'find' | 'text'>;
  readonly position: FloatColumn;
  readonly timestamp: FloatColumn;
  readonly type: IntColumn;
  readonly agent: IntColumn;
  readonly listedThread: IntColumn;
  readonly threadTiming: IntColumn;
  readonly bodyBytes: IntColumn;
  readonly byPosition: Order;
  readonly byTime: Order;
}

/** The events of one part: a table in memory, or an index segment's columns. */
export interface EventSource {
  readonly events: ScannedColumns;
  /** The tool that an event concerns, or 0. */
  toolOf(row: number): number;
  /** False for an event that is erased, or that another part answers for. */
  shows(row: number): boolean;
  /** Null if the event's header is not in memory, and must be fetched from the log. */
  record(row: number): EventRecord | null;
  /** @param reach At most how many positions the scan will cover, if that is known. */
  plan(selection: Selection, reach?: number): Task<Plan>;
  /** In log order, moves a scan past stretches that hold nothing of the filter's range of time. */
  skipInTime?(selection: Selection, from: Key | null, backward: boolean): Key | null;
}

/** A test of all that a filter says about headers, but for the run. Names are looked up once, so it is valid until an erasure. */
export function headerMatcher(
  source: EventSource,
  filter: CompiledFilter,
  head: number,
  timing?: Selection['timing'],
): (row: number) => boolean {
  const { events } = source;
  const find = (text: string | null) => (text === null ? 0 : events.names.find(text));
  const [agent, thread, tool] = [find(filter.agentName), find(filter.threadId), find(filter.toolName)];
  const { matchesType, since, until } = filter;
  const verdicts: boolean[] = [];
  return (row) => {
    if (matchesType) {
      const type = events.type.get(row);
      verdicts[type] ??= type !== 0 && matchesType(events.names.text(type) as string);
      if (!verdicts[type]) return false;
    }
    return (
      (agent === 0 || events.agent.get(row) === agent) &&
      (thread === 0 || events.listedThread.get(row) === thread) &&
      (!timing || timing(events.threadTiming.get(row))) &&
      (tool === 0 || source.toolOf(row) === tool) &&
      events.timestamp.get(row) >= since &&
      events.timestamp.get(row) < until &&
      events.position.get(row) <= head &&
      source.shows(row)
    );
  };
}

/** An event that reports a failure. */
export interface Failure {
  position: number;
  /** The position of the failure that it repeats, or else its own. */
  original: number;
  /** Its run's first position. */
  run: number;
  timestamp: number;
  /** Its masked message. */
  pattern: string;
  agentName: string | null;
  toolName: string | null;
}
