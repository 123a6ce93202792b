import type { EventRecord } from '../header.js';
import type { Parts } from '../parts.js';
import type { ListedRun } from '../runs/listed-run.js';
import type { Task } from '../task.js';
import type { Selection } from './event-plan.js';
import { findEvents } from './event-search.js';
import { dueNoSooner, findPassing, firstInLog, logKey, rangeInRun } from './log-order.js';
import type { Range } from './merge.js';
import { RunMatcher } from './run-filter.js';
import { scanRuns } from './run-search.js';

/** Of the runs that a selection may reach, those that came into its thread after their first event, and when they did. */
function* lateRuns(parts: Parts, selection: Selection): Task<Map<string, number>> {
  const { threadId, runId } = selection.filter;
  const late = new Map<string, number>();
  const note = ({ ties: { id, origin, thread } }: ListedRun) => {
    if (thread?.value === threadId && thread.since > origin) late.set(id, thread.since);
  };
  if (runId === null && !selection.within) {
    yield* scanRuns(parts, new RunMatcher(parts, { threadId }), note);
    return late;
  }
  const reached = runId === null ? yield* findEvents(parts, selection, {}, Infinity) : [{ runId }];
  for (const id of new Set(reached.map((each) => each.runId))) {
    const run = yield* parts.run(id);
    if (run) note(run);
  }
  return late;
}

/**
 * The first matches of a filter with a thread, in log order. An event that names no thread is in its run's,
 * and is due when its run comes into that thread.
 */
export function* findInThread(
  parts: Parts,
  selection: Selection,
  range: Range,
  limit: number,
): Task<EventRecord[]> {
  if (limit <= 0) return [];
  const { filter, head } = selection;
  const late = yield* lateRuns(parts, selection);
  const isLate = ({ threadId, runId, position }: EventRecord) =>
    threadId === null && position < (late.get(runId as string) ?? 0);

  const find = (stretch: Range, size: number) => findEvents(parts, selection, stretch, size);
  let found = yield* findPassing(find, rangeInRun(range, 0), limit, (event) => !isLate(event));
  for (const [runId, since] of late) {
    const last = found[limit - 1];
    const rest = last ? { ...range, to: logKey(last) } : range;
    const [low, high] = rest.backward ? [rest.to, rest.from] : [rest.from, rest.to];
    if (since > head || since <= (low?.position ?? 0) || since - 1 > (high?.position ?? Infinity)) continue;
    const before = { ...selection, filter: { ...filter, runId }, head: since - 1 };
    const findBefore = (stretch: Range, size: number) => findEvents(parts, before, stretch, size);
    const early = yield* findPassing(findBefore, rangeInRun(rest, since), limit, isLate);
    found = firstInLog([...found, ...early.map((event) => dueNoSooner(event, since))], range, limit);
  }
  return found;
}
