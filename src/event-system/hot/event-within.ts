import type { Order } from '../columns/order.js';
import { RowList } from '../columns/row-list.js';
import type { Within } from '../part/event-source.js';
import { despiteErasures, type Meter, type Task } from '../task.js';
import { spanOfEvent } from './spans/span-view.js';
import type { Tables } from './tables.js';

const SLICE_ROWS = 2048;
const SLICE_DESCENDANTS = 4096;

/** The rows of all events below one, but for those that `isNew` leaves out. In a cycle, an event is not its own descendant. */
export function* descendantsOf(
  { events }: Tables,
  row: number,
  isNew?: (row: number) => boolean,
): Generator<undefined, number[]> {
  const found = [row];
  for (const [index, parent] of found.entries()) {
    for (const child of events.childrenOf(parent))
      if (child !== row && isNew?.(child) !== false) found.push(child);
    if (index % SLICE_DESCENDANTS === SLICE_DESCENDANTS - 1) yield;
  }
  return found.slice(1);
}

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
