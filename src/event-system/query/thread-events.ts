import { compileFilter } from '../../events/filter.js';
import type { Parts } from '../cold/parts.js';
import type { Range } from '../columns/order.js';
import type { EventRecord } from '../header.js';
import { EARLY, NAMES_LATE } from '../hot/event-table.js';
import type { Selection } from '../part/event-source.js';
import type { Task } from '../task.js';
import { findEvents } from './event-search.js';
import { dueNoSooner, firstInLog, logKey, rangeInRun } from './log-order.js';

const LATE_RUNS = 64;

/**
 * The first matches of a filter with a thread, in log order. An event that names no thread is in the first that
 * its run names, and is due when the run names it.
 */
export function* findInThread(
  parts: Parts,
  selection: Selection,
  range: Range,
  limit: number,
): Task<EventRecord[]> {
  const { filter, head, within } = selection;
  const onTime = { ...selection, timing: (timing: number) => timing !== EARLY };
  let found = yield* findEvents(parts, onTime, rangeInRun(range, 0), limit);
  // Whoever lists positions has been told of them as they were stored.
  if (within || limit <= 0) return found;

  const naming: Selection = {
    filter: compileFilter({ threadId: filter.threadId, runId: filter.runId }),
    order: 'RECEIVED',
    head,
    timing: (timing) => timing === NAMES_LATE,
  };
  const { backward } = range;
  // The events that are due at a position lie just before it, so an upper end reaches two positions further.
  const widened = (key: Range['from'], isUpper: boolean) =>
    key && { time: 0, position: key.position + (isUpper ? 2 : 0) };
  for (let from = widened(range.from, Boolean(backward)), more = true; more; yield) {
    const last = found[limit - 1];
    const to = widened(last ? logKey(last) : range.to, !backward);
    const namers = yield* findEvents(parts, naming, { from, to, backward }, LATE_RUNS);
    for (const { runId, position } of namers) {
      const early = {
        ...selection,
        filter: { ...filter, runId },
        timing: (timing: number) => timing === EARLY,
      };
      const events = yield* findEvents(parts, early, rangeInRun(range, position), limit);
      found = firstInLog([...found, ...events.map((event) => dueNoSooner(event, position))], range, limit);
      from = { time: 0, position };
    }
    more = namers.length === LATE_RUNS;
  }
  return found;
}
