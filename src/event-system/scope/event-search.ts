import { compileFilter } from '../../events/filter.js';
import type { Key } from '../columns/order.js';
import type { EventRecord } from '../header.js';
import type { Selection } from '../queries/event-plan.js';
import type { Within } from '../queries/event-within.js';
import type { Range } from '../queries/merge.js';
import type { Task } from '../task.js';
import type { Lens } from './lens.js';
import { compareInLog, logKey, rangeInRun } from './log-order.js';
import type { Member } from './members.js';

const ANY = compileFilter(null);
const SLICE_RUNS = 64;
const SLICE_EVENTS = 4096;

const ORDERS = {
  RECEIVED: { keyOf: logKey, compare: compareInLog },
  TIMESTAMP: {
    keyOf: ({ timestamp, position }: EventRecord): Key => ({ time: timestamp, position }),
    compare: (a: Key, b: Key) => a.time - b.time || a.position - b.position,
  },
};

/** The runs that had joined by the selection's head, and that its filter allows. */
function* runsOf(lens: Lens, { filter, head }: Selection): Task<Member[]> {
  return (yield* lens.members.list(filter.runId)).filter(({ joinedAt }) => joinedAt <= head);
}

function inRun(selection: Selection, { ties }: Member): Selection {
  return { ...selection, filter: { ...selection.filter, runId: ties.id } };
}

/** The same events, by links that never leave the scope. */
function* inside(lens: Lens, { within, head, meter }: Selection & { within: Within }): Task<Within> {
  if ('span' in within || 'positions' in within) return within;
  const top = 'childrenOf' in within ? within.childrenOf : within.descendantsOf;
  const parents = [top];
  const positions: number[] = [];
  for (const [index, childrenOf] of parents.entries()) {
    const selection = { filter: ANY, order: 'RECEIVED', head, within: { childrenOf } } as const;
    const children = yield* lens.events(yield* lens.whole.events.find(selection, {}, Infinity));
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
  lens: Lens,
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
    within: yield* inside(lens, { ...selection, within }),
  };
  // A span lies in one run. Listed positions may lie anywhere, so their range and limit come after the scope.
  if ('span' in within && order === 'TIMESTAMP') return yield* lens.find(narrowed, range, limit);
  const { keyOf, compare } = ORDERS[order];
  const { from, to, backward } = range;
  const sign = backward ? -1 : 1;
  const found = (yield* lens.find(narrowed, {}, Infinity)).filter((event) => {
    const key = keyOf(event);
    if ((event.joinedAt ?? 0) > head) return false;
    return (!from || sign * compare(key, from) > 0) && (!to || sign * compare(key, to) < 0);
  });
  return found.sort((a, b) => sign * compare(keyOf(a), keyOf(b))).slice(0, limit);
}

/** Whether all of a run lies at or before one place in the scope's log, or at or after another. */
function liesOutside({ ties, joinedAt }: Member, { from, to, backward }: Range): boolean {
  const [low, high] = backward ? [to, from] : [from, to];
  return (
    Math.max(ties.lastPosition, joinedAt) <= (low?.position ?? 0) ||
    joinedAt - 1 > (high?.position ?? Infinity)
  );
}

/** Asks each run of the scope for its first matches, and merges them. Once the page is full, its end bounds the search. */
export function* findShown(
  lens: Lens,
  selection: Selection,
  range: Range,
  limit: number,
): Task<EventRecord[]> {
  if (selection.within) return yield* findWithin(lens, selection, selection.within, range, limit);
  const { keyOf, compare } = ORDERS[selection.order];
  const inLog = selection.order === 'RECEIVED';
  const sign = range.backward ? -1 : 1;
  const members = yield* runsOf(lens, selection);
  let found: EventRecord[] = [];
  let rest = range;
  const cut = () => {
    found = found.sort((a, b) => sign * compare(keyOf(a), keyOf(b))).slice(0, limit);
    const last = found[limit - 1];
    if (last) rest = { ...range, to: keyOf(last) };
  };
  for (const [index, listed] of (range.backward ? members.reverse() : members).entries()) {
    if (index % SLICE_RUNS === SLICE_RUNS - 1) yield;
    const member = yield* lens.members.of(listed.ties.id);
    if (!member || member.joinedAt > selection.head || (inLog && liesOutside(member, rest))) continue;
    const stretch = inLog ? rangeInRun(rest, member.joinedAt) : rest;
    const events = yield* lens.find(inRun(selection, member), stretch, limit);
    if (found.push(...events) >= limit * (rest === range ? 1 : 2)) cut();
  }
  cut();
  return found;
}

export function* countShown(lens: Lens, selection: Selection): Task<number> {
  if (selection.within) return (yield* findWithin(lens, selection, selection.within, {}, Infinity)).length;
  let count = 0;
  for (const [index, member] of (yield* runsOf(lens, selection)).entries()) {
    const own = inRun(selection, member);
    count += lens.mustRecheck(own.filter)
      ? (yield* lens.find(own, {}, Infinity)).length
      : yield* lens.whole.events.count({ ...own, filter: lens.filter(own.filter, false) });
    if (index % SLICE_RUNS === SLICE_RUNS - 1) yield;
  }
  return count;
}

/** Calls `visit` with every event of the scope, a run at a time. */
export function* eachShown(lens: Lens, visit: (event: EventRecord) => unknown): Task<void> {
  const selection: Selection = { filter: ANY, order: 'RECEIVED', head: lens.whole.head };
  for (const member of yield* runsOf(lens, selection)) {
    for (let from: Key | null = null, more = true; more; yield) {
      const events: EventRecord[] = yield* lens.whole.events.find(
        inRun(selection, member),
        { from },
        SLICE_EVENTS,
      );
      lens.meter?.(events.length);
      for (const event of yield* lens.events(events)) visit(event);
      more = events.length === SLICE_EVENTS;
      from = { time: 0, position: events.at(-1)?.position ?? 0 };
    }
  }
}
