import type { Order } from '../columns/order.js';
import { RowList } from '../columns/row-list.js';
import type { EventRecord } from '../header.js';
import { descendantsOf } from '../query/chains.js';
import { despiteErasures, type Meter, type Task } from '../task.js';
import { spanOfEvent } from './spans/span-view.js';
import type { Tables } from './tables.js';

const SLICE_ROWS = 2048;

/** Events that are related to one event, or listed one by one. */
export type Within =
  | { childrenOf: EventRecord }
  | { descendantsOf: EventRecord }
  /** The span that this event starts, with the spans inside it. */
  | { span: EventRecord }
  | { positions: readonly number[] };

function* rowsWithin(tables: Tables, within: Within): Generator<undefined, number[]> {
  if ('childrenOf' in within) return tables.events.childrenOf(tables.rowOf(within.childrenOf)).reverse();
  if ('descendantsOf' in within) return yield* descendantsOf(tables, tables.rowOf(within.descendantsOf));
  if ('span' in within) return tables.spans.eventsIn(spanOfEvent(tables, tables.rowOf(within.span)));
  const rows: number[] = [];
  for (const position of within.positions) if (rows.push(tables.rowAt(position)) % SLICE_ROWS === 0) yield;
  return rows.filter(Boolean);
}

/** The rows of those events, sorted. The list is valid until the next erasure. */
export function listWithin(tables: Tables, within: Within, order: Order, meter?: Meter): Task<RowList> {
  return despiteErasures(tables, function* () {
    meter?.(0);
    const rows = yield* rowsWithin(tables, within);
    meter?.(rows.length);
    const list = new RowList();
    for (const row of rows) {
      list.insert(row, order);
      if (list.size % SLICE_ROWS === 0) yield;
    }
    return list;
  });
}
