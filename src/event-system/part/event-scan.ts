import type { Body } from '../../events/event.js';
import type { Range } from '../columns/order.js';
import { sizeOf, sliceOfAll } from '../columns/row-list.js';
import {
  eachBody,
  mayContain,
  type Prefilter,
  prefilterFor,
  type Task,
  WORTH_PREFILTERING,
} from '../task.js';
import type { EventSource, Selection } from './event-source.js';

const SLICE_ROWS = 4096;

/** In time order, `since` and `until` are ends of the range too. */
function narrow({ filter, order }: Selection, { from = null, to = null, backward = false }: Range) {
  if (order !== 'TIMESTAMP') return { from, to, backward };
  let [low, high] = backward ? [to, from] : [from, to];
  if (!low || low.time < filter.since) low = { time: filter.since, position: 0 };
  if (!high || high.time >= filter.until) high = { time: filter.until, position: 0 };
  return backward ? { from: high, to: low, backward } : { from: low, to: high, backward };
}

/** Calls `visit` with each row's body until it returns false. A row that is erased meanwhile is passed over. */
export function eachRowBody(
  source: EventSource,
  rows: readonly number[],
  visit: (row: number, body: Body) => unknown,
): Task<void> {
  const { events } = source;
  const refs = rows.map((row) => ({
    row,
    position: events.position.get(row),
    bodyBytes: events.bodyBytes.get(row),
  }));
  return eachBody(
    refs,
    ({ row, position }, body) =>
      events.position.get(row) !== position || !source.shows(row) || visit(row, body),
  );
}

/** Those of some rows that may have the text. A row that is erased meanwhile is left out. */
function* possibleRows(
  { events }: EventSource,
  prefilter: Prefilter,
  rows: readonly number[],
): Task<number[]> {
  const positions = rows.map((row) => events.position.get(row));
  for (const position of positions) if (prefilter.lookAt(position)) yield* mayContain(prefilter, position);
  return rows.filter(
    (row, at) => events.position.get(row) === positions[at] && prefilter.mayContain(positions[at] as number),
  );
}

/**
 * Calls `visit` with the row of each match in one part, until it returns false.
 * @param expected About how many are wanted.
 * @param known Where the filter's text may be, if that has been asked already.
 */
export function* scanEvents(
  source: EventSource,
  selection: Selection,
  range: Range,
  expected: number,
  visit: (row: number) => boolean,
  known?: Prefilter,
): Task<void> {
  const { events } = source;
  const { matchesBody, needle } = selection.filter;
  let { from, to, backward } = narrow(selection, range);
  const reach =
    selection.order === 'RECEIVED' && from && !backward ? selection.head - from.position : undefined;
  let plan = yield* source.plan(selection, reach);
  let prefilter = known;
  if (needle && !prefilter && Math.min(reach ?? Infinity, sizeOf(plan.lists)) > WORTH_PREFILTERING) {
    prefilter = yield* prefilterFor(needle);
    if (!plan.isCurrent()) plan = yield* source.plan(selection, reach);
  }
  for (let count = Math.min(expected, SLICE_ROWS); ; count = Math.min(count * 4, SLICE_ROWS)) {
    const { order } = plan;
    from = source.skipInTime?.(selection, from, backward) ?? from;
    if (prefilter && from && order === events.byPosition) {
      const step = backward ? -1 : 1;
      from = { time: 0, position: prefilter.seek(from.position + step, step) - step };
    }
    const rows = sliceOfAll(plan.lists, from, order, count, backward);
    let done = rows.length < count;
    const candidates = [];
    if (!done) from = order.keyOf(rows[count - 1] as number);
    // In log order, all that lies beyond the head is new.
    if (!backward && order === events.byPosition && from && from.position >= selection.head) done = true;
    for (const row of rows) {
      if (to && order.compareToKey(row, to) * (backward ? -1 : 1) >= 0) {
        done = true;
        break;
      }
      if (prefilter?.mayContain(events.position.get(row)) === false || !plan.matches(row)) continue;
      if (matchesBody) candidates.push(row);
      else if (!visit(row)) return;
    }
    if (matchesBody) {
      let wanted = true;
      const possible = prefilter ? yield* possibleRows(source, prefilter, candidates) : candidates;
      yield* eachRowBody(source, possible, (row, body) => {
        if (matchesBody(body, events.names.text(events.type.get(row)) as string)) wanted = visit(row);
        return wanted;
      });
      if (!wanted) return;
    }
    if (done) return;
    if (count === SLICE_ROWS) yield;
    if (!plan.isCurrent()) plan = yield* source.plan(selection, reach);
  }
}

export function* countIn(source: EventSource, selection: Selection, prefilter?: Prefilter): Task<number> {
  const plan = yield* source.plan(selection);
  if (plan.exact) return sizeOf(plan.lists);
  let count = 0;
  yield* scanEvents(source, selection, {}, SLICE_ROWS, () => ++count > 0, prefilter);
  return count;
}
