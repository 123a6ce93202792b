import { CANCELS, FAILURE, FATAL, PAUSES, TRACED } from '../../conventions/index.js';
import { now } from '../../core/time.js';
import type { Parts } from '../cold/parts.js';
import type { Run } from '../hot/run.js';
import { delegatingEvent } from '../hot/runs/delegation.js';
import { earlierLabel } from '../hot/runs/own-labels.js';
import { GRACE, runningUntil } from '../hot/runs/run-status.js';
import type { TableRun } from '../hot/runs/table-run.js';
import { DELEGATED_START, LAST_END } from '../hot/spans/span-table.js';
import type { Tables } from '../hot/tables.js';
import { labelOf } from '../part/labels.js';
import type { RunFilter } from '../part/run-filter.js';
import { wantedLabels } from '../part/run-filter.js';
import type { Status } from '../part/status.js';
import { RunMatcher } from '../query/run-matcher.js';

/** A filter without the conditions that runs come to match and cease to match in their ordinary course. */
export function lastingPart({
  status,
  hasErrors,
  isRoot,
  score,
  isPriced,
  ...lasting
}: RunFilter): RunFilter {
  return lasting;
}

/** The statuses that a run has only if one of its events says so. */
const STATUS_FLAGS: Partial<Record<Status, number>> = { FAILED: FAILURE, CANCELLED: CANCELS, PAUSED: PAUSES };

/** Whether the span of an event may have decided its run's status at a position, as a top span does. */
function mayHaveDecided({ events, spans }: Tables, row: number, since: number): boolean {
  const span = spans.spanOf.get(row);
  if (events.is(row, FATAL | PAUSES) || spans.level.get(span) <= 1) return true;
  const parent = events.parent.get(spans.start.get(span)) || spans.start.get(spans.parent.get(span));
  const waited =
    !events.is(row, TRACED) || events.receivedAt.get(parent) - events.timestamp.get(row) >= GRACE;
  return events.position.get(parent) > since && waited;
}

/**
 * Whether a run may have had a filter's status and errors at a position. Its state then is not kept, but its events
 * are, so an alert on failures need not hear of runs that had none. The run must be up to date.
 */
export function mayHaveHadStatus(tables: Tables, run: Run, filter: RunFilter, since: number): boolean {
  const { events } = tables;
  const told = (flag: number, counts: (row: number) => boolean) =>
    run.byPosition
      .toArray()
      .some((row) => events.is(row, flag) && events.position.get(row) <= since && counts(row));
  const mayHaveHad = (status: Status) => {
    const flag = STATUS_FLAGS[status];
    return !flag || told(flag, (row) => mayHaveDecided(tables, row, since));
  };
  return (
    (!filter.hasErrors || told(FAILURE, () => true)) &&
    (!filter.status?.length || filter.status.some(mayHaveHad))
  );
}

function becameDelegate(tables: Tables, run: Run, since: number): boolean {
  const link = delegatingEvent(tables, run);
  const start = tables.spans.total(run.root, DELEGATED_START);
  return link !== 0 && [link, start].some((row) => tables.events.position.get(row) > since);
}

/** Whether a run may have been running for this long at some moment after a position. */
function wasOverdue(parts: Parts, { tables, run }: TableRun, durationMs: number, since: number): boolean {
  const { events, runIndex } = tables;
  const overdueAt = events.timestamp.get(run.first) + durationMs * 1000;
  tables.updater.update(run);
  // An event that comes after a run has ended does not make it run again.
  const last = runningUntil(tables, run) ? run.lastHeard : tables.spans.total(run.root, LAST_END);
  if (last && events.position.get(last) > since && events.receivedAt.get(last) >= overdueAt) return true;
  return runIndex.endsByTime(run, Math.max(overdueAt, parts.receivedAtOf(since)), now());
}

/**
 * Whether a run may have matched a filter at a position, and then left it in one of the rare ways: it turned out to
 * be a delegate, an earlier event replaced its thread or a label, or it ran past a duration and ended with a shorter one or none.
 * To know beforehand which runs match such filters would take a scan for each subscriber.
 */
export function mayHaveLeft(parts: Parts, listed: TableRun, filter: RunFilter, since: number): boolean {
  const { tables, run } = listed;
  const hadArrived = (row: number) => tables.events.position.get(row) <= since;
  if (run.isDropped || !hadArrived(run.byPosition.first)) return false;
  const { labels, minDurationMs, threadId, ...others } = lastingPart(filter);
  let relabelled = Boolean(threadId) && listed.threadId !== threadId;
  if (relabelled && (run.threadSince <= since || !run.threads?.includes(threadId as string))) return false;
  for (const [key, values] of wantedLabels(labels)) {
    const value = earlierLabel(run, key, hadArrived);
    if (!values.includes(value ?? '')) return false;
    relabelled ||= value !== labelOf(run.labels, key);
  }
  const overdue = minDurationMs != null && wasOverdue(parts, listed, minDurationMs, since);
  if (!relabelled && !overdue && !(filter.isRoot === true && becameDelegate(tables, run, since)))
    return false;
  return new RunMatcher(parts, overdue ? others : { ...others, minDurationMs }).matchesIndex(listed);
}
