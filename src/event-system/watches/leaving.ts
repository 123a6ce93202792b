import { now } from '../../core/time.js';
import { type RunFilter, RunMatcher, wantedLabels } from '../queries/run-filter.js';
import type { Run } from '../run.js';
import { earlierLabel, labelOf } from '../runs/labels.js';
import { delegatingEvent, lastReceived } from '../runs/run-status.js';
import { DELEGATED_START } from '../spans/span-table.js';
import type { Tables } from '../tables.js';

/** A filter without the conditions that runs come to match and cease to match in their ordinary course. */
export function lastingPart({ status, hasErrors, isRoot, score, ...lasting }: RunFilter): RunFilter {
  return lasting;
}

function becameDelegate(tables: Tables, run: Run, since: number): boolean {
  const link = delegatingEvent(tables, run);
  const start = tables.spans.total(run.root, DELEGATED_START);
  return link !== 0 && [link, start].some((row) => tables.events.position.get(row) > since);
}

/** Whether a run may have been running for this long at some moment after a position. */
function wasOverdue(tables: Tables, run: Run, durationMs: number, since: number): boolean {
  const { events, runIndex } = tables;
  const overdueAt = events.timestamp.get(run.first) + durationMs * 1000;
  if (events.position.get(run.lastHeard) > since && lastReceived(tables, run) >= overdueAt) return true;
  return runIndex.endsByTime(run, Math.max(overdueAt, tables.receivedAtOf(since)), now());
}

/**
 * Whether a run may have matched a filter at a position, and then left it in one of the rare ways: it turned out to
 * be a delegate, an earlier event replaced a label, or it ran past a duration and ended with a shorter one or none.
 * To know beforehand which runs match such filters would take a scan for each subscriber.
 */
export function mayHaveLeft(tables: Tables, run: Run, filter: RunFilter, since: number): boolean {
  const hadArrived = (row: number) => tables.events.position.get(row) <= since;
  if (run.erased || !hadArrived(run.byPosition.first)) return false;
  const { labels, minDurationMs, ...others } = lastingPart(filter);
  let relabelled = false;
  for (const [key, values] of wantedLabels(labels)) {
    const value = earlierLabel(run, key, hadArrived);
    if (!values.includes(value ?? '')) return false;
    relabelled ||= value !== labelOf(run.labels, key);
  }
  const overdue = minDurationMs != null && wasOverdue(tables, run, minDurationMs, since);
  if (!relabelled && !overdue && !(filter.isRoot === true && becameDelegate(tables, run, since)))
    return false;
  return new RunMatcher(tables, overdue ? others : { ...others, minDurationMs }).matchesIndex(run);
}
