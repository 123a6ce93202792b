import type { Body } from '../../events/event.js';
import type { Key } from '../columns/order.js';
import { sizeOf, sliceOfAll } from '../columns/row-list.js';
import type { EventRecord } from '../header.js';
import type { Tables } from '../tables.js';
import { eachBody, type Sifted, sift, type Task, WORTH_SIFTING } from '../task.js';
import { planEvents, type Selection } from './event-plan.js';

const SLICE_ROWS = 4096;

/** A stretch of a selection. Both ends are exclusive; going backward, `from` is the later one. */
export interface Range {
  from?: Key | null | undefined;
  to?: Key | null | undefined;
  backward?: boolean | undefined;
}

/** In time order, `since` and `until` are ends of the range too. */
function narrow({ filter, order }: Selection, { from = null, to = null, backward = false }: Range) {
  if (order !== 'TIMESTAMP') return { from, to, backward };
  let [low, high] = backward ? [to, from] : [from, to];
  if (!low || low.time < filter.since) low = { time: filter.since, position: 0 };
  if (!high || high.time >= filter.until) high = { time: filter.until, position: 0 };
  return backward ? { from: high, to: low, backward } : { from: low, to: high, backward };
}

/** In log order, moves a scan past the stretches that hold nothing of the filter's range of time. */
function skipInTime({ events, indexes }: Tables, selection: Selection, from: Key | null, backward: boolean) {
  const { since, until } = selection.filter;
  if (selection.order !== 'RECEIVED' || (since === -Infinity && until === Infinity)) return from;
  const [first, last] = [events.position.get(indexes.all.first), selection.head];
  const position = backward
    ? indexes.timeRanges.seek(Math.min((from?.position ?? Infinity) - 1, last), first, -1, since, until) + 1
    : indexes.timeRanges.seek(Math.max((from?.position ?? 0) + 1, first), last, 1, since, until) - 1;
  return { time: 0, position };
}

/** Calls `visit` with each row's body until it returns false. A row that is erased meanwhile is passed over. */
export function eachRowBody(
  { events }: Tables,
  rows: readonly number[],
  visit: (row: number, body: Body) => unknown,
): Task<void> {
  const refs = rows.map((row) => ({
    row,
    position: events.position.get(row),
    bodyBytes: events.bodyBytes.get(row),
  }));
  return eachBody(
    refs,
    ({ row, position }, body) =>
      events.position.get(row) !== position || events.isHidden(row) || visit(row, body),
  );
}

/**
 * Calls `visit` with the row of each match until it returns false. `expected` says about how many are wanted.
 */
export function* scanEvents(
  tables: Tables,
  selection: Selection,
  range: Range,
  expected: number,
  visit: (row: number) => boolean,
): Task<void> {
  const { events } = tables;
  const { matchesBody, needle } = selection.filter;
  let { from, to, backward } = narrow(selection, range);
  const reach =
    selection.order === 'RECEIVED' && from && !backward ? selection.head - from.position : undefined;
  let plan = yield* planEvents(tables, selection, reach);
  let sifted: Sifted | undefined;
  if (needle && Math.min(reach ?? Infinity, sizeOf(plan.lists)) > WORTH_SIFTING) {
    sifted = yield* sift(needle);
    if (!plan.isCurrent()) plan = yield* planEvents(tables, selection, reach);
  }
  for (let count = Math.min(expected, SLICE_ROWS); ; count = Math.min(count * 4, SLICE_ROWS)) {
    const { order } = plan;
    from = skipInTime(tables, selection, from, backward);
    if (sifted && from && order === events.byPosition) {
      const step = backward ? -1 : 1;
      from = { time: 0, position: sifted.seek(from.position + step, step) - step };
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
      if (sifted?.mayContain(events.position.get(row)) === false || !plan.matches(row)) continue;
      if (matchesBody) candidates.push(row);
      else if (!visit(row)) return;
    }
    if (matchesBody) {
      let wanted = true;
      yield* eachRowBody(tables, candidates, (row, body) => {
        if (matchesBody(body, events.typeOf(row))) wanted = visit(row);
        return wanted;
      });
      if (!wanted) return;
    }
    if (done) return;
    if (count === SLICE_ROWS) yield;
    if (!plan.isCurrent()) plan = yield* planEvents(tables, selection, reach);
  }
}

/** The first `limit` matches of a range, in the direction of travel. */
export function* findEvents(
  tables: Tables,
  selection: Selection,
  range: Range,
  limit: number,
): Task<EventRecord[]> {
  const found: EventRecord[] = [];
  if (limit > 0)
    yield* scanEvents(tables, selection, range, limit, (row) => found.push(tables.record(row)) < limit);
  return found;
}

export function* countEvents(tables: Tables, selection: Selection): Task<number> {
  const plan = yield* planEvents(tables, selection);
  if (plan.exact) return sizeOf(plan.lists);
  let count = 0;
  yield* scanEvents(tables, selection, {}, SLICE_ROWS, () => ++count > 0);
  return count;
}
