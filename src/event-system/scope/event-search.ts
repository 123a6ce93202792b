import { compileFilter } from '../../events/filter.js';
import type { Key, Range } from '../columns/order.js';
import type { EventRecord } from '../header.js';
import type { Selection, Within } from '../part/event-source.js';
import { compareInLog, dueNoSooner, firstInLog, liesIn, logKey, rangeInRun } from '../query/log-order.js';
import type { Task } from '../task.js';
import type { Member } from './members.js';
import type { ScopeFilter } from './scope-filter.js';

const ANY = compileFilter(null);
const SLICE_RUNS = 64;
const SLICE_EVENTS = 4096;
const SLICE_LATE = 256;

const ORDERS = {
  RECEIVED: { keyOf: logKey, compare: compareInLog },
  TIMESTAMP: {
    keyOf: ({ timestamp, position }: EventRecord): Key => ({ time: timestamp, position }),
    compare: (a: Key, b: Key) => a.time - b.time || a.position - b.position,
  },
};

/** The position from which a run's events are due: that of its joining the scope, and the thread that is asked for. */
function joinedAt({ filter }: Selection, member: Member): number {
  return Math.max(member.joinedAt, (filter.threadId !== null && member.links.thread?.since) || 0);
}

/** Goes through the runs that had joined by the selection's head, and that its filter allows. */
function eachRun(
  scopeFilter: ScopeFilter,
  selection: Selection,
  backward: boolean | undefined,
  visit: (member: Member) => Task<unknown> | undefined,
): Task<void> {
  const { runId, threadId } = selection.filter;
  return scopeFilter.members.each({ runId, threadId, backward }, (member) =>
    joinedAt(selection, member) <= selection.head ? visit(member) : undefined,
  );
}

function inRun(selection: Selection, { links }: Member): Selection {
  return { ...selection, filter: { ...selection.filter, runId: links.id } };
}

/** The same events, by links that never leave the scope. */
function* inside(
  scopeFilter: ScopeFilter,
  { within, head, meter }: Selection & { within: Within },
): Task<Within> {
  if ('span' in within || 'positions' in within) return within;
  const top = 'childrenOf' in within ? within.childrenOf : within.descendantsOf;
  const parents = [top];
  const positions: number[] = [];
  for (const [index, childrenOf] of parents.entries()) {
    const selection = { filter: ANY, order: 'RECEIVED', head, within: { childrenOf } } as const;
    const children = yield* scopeFilter.events(yield* scopeFilter.whole.events.find(selection, {}, Infinity));
    meter?.(children.length);
    for (const child of children) {
      if ('descendantsOf' in within && child.position === top.position) continue;
      positions.push(child.position);
      if ('descendantsOf' in within) parents.push(child);
    }
    if (index % SLICE_RUNS === SLICE_RUNS - 1) yield;
  }
  return { positions };
}

function* findWithin(
  scopeFilter: ScopeFilter,
  selection: Selection,
  within: Within,
  range: Range,
  limit: number,
): Task<EventRecord[]> {
  const { order, head, meter } = selection;
  const narrowed = {
    filter: selection.filter,
    order,
    head,
    meter,
    within: yield* inside(scopeFilter, { ...selection, within }),
  };
  // A span lies in one run. Listed positions may lie anywhere, so their range and limit come after the scope.
  if ('span' in within && order === 'TIMESTAMP') return yield* scopeFilter.find(narrowed, range, limit);
  const { keyOf, compare } = ORDERS[order];
  const sign = range.backward ? -1 : 1;
  const isDue = ({ dueAt = 0, isHeld }: EventRecord) => order === 'TIMESTAMP' || (!isHeld && dueAt <= head);
  const found = (yield* scopeFilter.find(narrowed, {}, Infinity)).filter(
    (event) => isDue(event) && liesIn(range, keyOf(event), compare),
  );
  return found.sort((a, b) => sign * compare(keyOf(a), keyOf(b))).slice(0, limit);
}

/** Whether all of a run lies at or before one place in the scope's log, or at or after another. */
function liesOutside({ links }: Member, joinedAt: number, { from, to, backward }: Range): boolean {
  const [low, high] = backward ? [to, from] : [from, to];
  return (
    Math.max(links.lastPosition, joinedAt) <= (low?.position ?? 0) ||
    joinedAt - 1 > (high?.position ?? Infinity)
  );
}

/** The first `limit` events of a range of plain positions that pass a test, read in pages. */
function* findPassing(
  find: (range: Range, limit: number) => Task<EventRecord[]>,
  range: Range,
  limit: number,
  passes: (event: EventRecord) => boolean,
): Task<EventRecord[]> {
  const found: EventRecord[] = [];
  for (let { from } = range, size = limit; ; size = Math.max(limit, SLICE_LATE), yield) {
    const page = yield* find({ ...range, from }, size);
    for (const event of page) if (passes(event) && found.push(event) === limit) return found;
    if (page.length < size) return found;
    from = { time: 0, position: (page.at(-1) as EventRecord).position };
  }
}

/** The first matches of a range among some events that are due after their own positions. */
function* findLate(
  scopeFilter: ScopeFilter,
  selection: Selection,
  late: ReadonlyMap<number, number>,
  joined: number,
  range: Range,
  limit: number,
): Task<EventRecord[]> {
  const sign = range.backward ? -1 : 1;
  const due = [...late]
    .filter(([, dueAt]) => dueAt > joined && dueAt <= selection.head)
    .map(([position, dueAt]) => logKey({ position, dueAt }))
    .filter((key) => liesIn(range, key))
    .sort((a, b) => sign * compareInLog(a, b));
  let found: EventRecord[] = [];
  for (let at = 0; at < due.length && found.length < limit; at += SLICE_LATE) {
    const positions = due.slice(at, at + SLICE_LATE).map(({ time }) => time);
    found = found.concat(yield* scopeFilter.find({ ...selection, within: { positions } }, {}, Infinity));
  }
  return firstInLog(found, range, limit);
}

/** The first matches of one run in the scope's log. Those whose text had to wait are looked for apart. */
function* findInLog(
  scopeFilter: ScopeFilter,
  whole: Selection,
  member: Member,
  range: Range,
  limit: number,
): Task<EventRecord[]> {
  const [selection, joined] = [inRun(whole, member), joinedAt(whole, member)];
  if (liesOutside(member, joined, range)) return [];
  const { inMemory, inChunks } = yield* scopeFilter.visibleText.lateEvents(member.links.id);
  /** Once the page is full, its end bounds the search. */
  const rest = (page: EventRecord[]) =>
    page[limit - 1] ? { ...range, to: logKey(page[limit - 1] as EventRecord) } : range;
  const late = yield* findLate(scopeFilter, selection, inMemory, joined, range, limit);
  const onTime = yield* findPassing(
    (stretch, size) => scopeFilter.find(selection, stretch, size),
    rangeInRun(rest(late), joined),
    limit,
    ({ position, dueAt = 0, isHeld }) =>
      (inMemory.get(position) ?? 0) <= joined && (!inChunks || (!isHeld && dueAt <= joined)),
  );
  const found = firstInLog([...late, ...onTime.map((event) => dueNoSooner(event, joined))], range, limit);
  if (!inChunks) return found;
  // Each chunk that is asked has to be loaded, so those come last, when the range is narrowest.
  const { from, to, backward } = rest(found);
  const [low, high] = backward ? [to, from] : [from, to];
  const through = Math.min(selection.head, (high?.position ?? Infinity) + 1);
  const cold = yield* inChunks(Math.max(joined, (low?.position ?? 0) - 1), through);
  const more = yield* findLate(scopeFilter, selection, cold, joined, rest(found), limit);
  return firstInLog([...found, ...more], range, limit);
}

/** Asks each run of the scope for its first matches, and merges them. Once the page is full, its end bounds the search. */
export function* findShown(
  scopeFilter: ScopeFilter,
  selection: Selection,
  range: Range,
  limit: number,
): Task<EventRecord[]> {
  if (selection.within) return yield* findWithin(scopeFilter, selection, selection.within, range, limit);
  const { keyOf, compare } = ORDERS[selection.order];
  const sign = range.backward ? -1 : 1;
  let found: EventRecord[] = [];
  let rest = range;
  const cut = () => {
    found = found.sort((a, b) => sign * compare(keyOf(a), keyOf(b))).slice(0, limit);
    const last = found[limit - 1];
    if (last) rest = { ...range, to: keyOf(last) };
  };

  yield* eachRun(scopeFilter, selection, range.backward, function* (member) {
    const events = yield* selection.order === 'RECEIVED'
      ? findInLog(scopeFilter, selection, member, rest, limit)
      : scopeFilter.find(inRun(selection, member), rest, limit);
    if (found.push(...events) >= limit * (rest === range ? 1 : 2)) cut();
  });
  cut();
  return found;
}

function* countMatches(scopeFilter: ScopeFilter, selection: Selection): Task<number> {
  if (scopeFilter.mustRecheck(selection.filter))
    return (yield* scopeFilter.find(selection, {}, Infinity)).length;
  return yield* scopeFilter.whole.events.count({
    ...selection,
    filter: scopeFilter.filter(selection.filter, false),
  });
}

export function* countShown(scopeFilter: ScopeFilter, selection: Selection): Task<number> {
  if (selection.within)
    return (yield* findWithin(scopeFilter, selection, selection.within, {}, Infinity)).length;
  let count = 0;
  yield* eachRun(scopeFilter, selection, false, function* (member) {
    const own = inRun(selection, member);
    count += yield* countMatches(scopeFilter, own);
    if (selection.order !== 'RECEIVED') return;
    const { inMemory, inChunks } = yield* scopeFilter.visibleText.lateEvents(member.links.id);
    const late = [...inMemory, ...(inChunks ? yield* inChunks(selection.head, Infinity) : [])];
    const positions = late.filter(([, dueAt]) => dueAt > selection.head).map(([position]) => position);
    if (positions.length > 0) count -= yield* countMatches(scopeFilter, { ...own, within: { positions } });
  });
  return count;
}

/** Calls `visit` with every event of the scope, a run at a time. */
export function* eachShown(scopeFilter: ScopeFilter, visit: (event: EventRecord) => unknown): Task<void> {
  const selection: Selection = { filter: ANY, order: 'RECEIVED', head: scopeFilter.whole.head };
  yield* eachRun(scopeFilter, selection, false, function* (member) {
    for (let from: Key | null = null, more = true; more; yield) {
      const events: EventRecord[] = yield* scopeFilter.whole.events.find(
        inRun(selection, member),
        { from },
        SLICE_EVENTS,
      );
      scopeFilter.meter?.(events.length);
      for (const event of yield* scopeFilter.events(events)) visit(event);
      more = events.length === SLICE_EVENTS;
      from = { time: 0, position: events.at(-1)?.position ?? 0 };
    }
  });
}
