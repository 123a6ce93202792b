import { now } from '../../core/time.js';
import type { Parts } from '../cold/parts.js';
import { IMPORTED } from '../header.js';
import { lastReceived } from '../hot/runs/run-status.js';
import { type Counts, type ListedRun, withDelegates } from '../part/listed-run.js';
import type { Task } from '../task.js';
import type { RunView } from './runs.js';

/** Which changes of a run are of interest. */
export interface Changes {
  /** Those that the log has made after this position. */
  after: number;
  /** Those that time alone has made since this position was stored. */
  timeFrom: number;
  /** Running for this long is a change too. */
  durationMs?: number | null | undefined;
  counts: NonNullable<Counts>;
}

/** Whether a delegate that does not count may have counted at a position. */
function mayHaveCounted({ firstPosition, links }: ListedRun, position: number): boolean {
  const changes = [...links.labels.map(({ since }) => since), ...links.conflicts.map(([, at]) => at)];
  return firstPosition <= position && changes.some((at) => at > position);
}

/** Whether a run has changed, or one of its delegates that count. */
export function* hasChanged(
  parts: Parts,
  id: string,
  { after, timeFrom, durationMs, counts }: Changes,
): Task<boolean> {
  const run = yield* parts.run(id);
  if (!run) return false;
  const from = parts.receivedAtOf(timeFrom);
  const hasPassed = (moment: number) => moment > from && moment <= now();
  for (const each of withDelegates(run, counts)) {
    const updating = each.update();
    if (updating) yield* updating;
    if (each.isDropped || each.links.changedAt > after || hasPassed(each.settledAt)) return true;
    if (each.children.some((child) => !counts(child) && mayHaveCounted(child, after))) return true;
  }
  const overdueAt = run.startedAt + (durationMs ?? Infinity) * 1000;
  return hasPassed(overdueAt) && overdueAt <= run.settledAt;
}

/**
 * Whether a run was still at work after a point, which is a position and the time of that. It was if time alone had
 * yet to end it, or if it has had an event since, annotations aside. An imported event counts by its own time.
 */
export function* wasActiveAfter(parts: Parts, view: RunView, position: number, time: number): Task<boolean> {
  const listed = yield* parts.inTables(view);
  const updating = listed?.update();
  if (updating) yield* updating;
  if (!listed || listed.isDropped) return false;
  if (listed.settledAt > time) return true;
  const { tables, run } = listed;
  return (
    listed.lastHeard > position &&
    (!tables.events.is(run.lastHeard, IMPORTED) || lastReceived(tables, run) >= time)
  );
}
