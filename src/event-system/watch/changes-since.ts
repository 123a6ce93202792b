import { now } from '../../core/time.js';
import { ColdRuns } from '../cold/columns/cold-runs.js';
import type { Parts } from '../cold/parts.js';
import type { Run } from '../hot/run.js';
import { withLinked } from '../hot/runs/delegation.js';
import { listed, type TableRun } from '../hot/runs/table-run.js';
import type { Tables } from '../hot/tables.js';
import type { RunFilter } from '../part/run-filter.js';
import { scanSource } from '../part/run-source.js';
import { RunMatcher } from '../query/run-matcher.js';
import type { Task } from '../task.js';

/** A run's usage counts for those above it, and its labels for those below. */
const relatives = (runs: Run[]) =>
  new Set([...withLinked(runs, 'delegators'), ...withLinked(runs, 'delegates')]);

/** @param among The only runs to give, if not all. */
function changedIn(tables: Tables, among: Run[] | null, since: number, cursorTime: number): TableRun[] {
  const { recentRuns, runIndex } = tables;
  const time = now();
  const hasChanged = (run: Run) => run.changedAt > since || runIndex.endsByTime(run, cursorTime, time);
  const concerned = relatives(
    among
      ? [...relatives(among)].filter(hasChanged)
      : [...recentRuns.changedAfter(since), ...runIndex.endedByTime(cursorTime, time)],
  );
  return [...(among?.filter((run) => concerned.has(run)) ?? concerned)].flatMap((run) =>
    run.isListed ? listed(tables, run) : [],
  );
}

/**
 * Calls `visit`, part by part, with the runs that may have changed after a position, or that time alone has changed
 * after a moment. Of the filter it heeds only the id and the thread. A run that moves meanwhile may come twice.
 */
export function* eachChange(
  parts: Parts,
  { id, threadId }: RunFilter,
  since: number,
  cursorTime: number,
  visit: (runs: TableRun[]) => Task<void>,
): Task<void> {
  const snapshot = yield* parts.runSnapshot();
  const matcher = new RunMatcher(parts, { id, threadId });
  const runsIn = (runs: Iterable<Run>, tables: Tables) =>
    id || threadId ? [...runs].filter((run) => matcher.matchesIndex(listed(tables, run))) : null;
  const segments = snapshot
    .segmentsWithRuns(matcher)
    .filter(({ changedAt, summary }) => changedAt > since || summary.settledAt > cursorTime);
  for (const segment of segments) {
    const columns = yield* parts.loader.columns(segment, 'runs');
    const groups = new Set<number>();
    const runs = new ColdRuns(columns, snapshot.epoch);
    yield* scanSource(runs, matcher, ({ row }) => groups.add(columns.groupOf(row)), { backward: false });
    for (const index of groups) {
      const hasLostRuns = segment.erasedAt(index) > since;
      const hasChanged =
        hasLostRuns ||
        segment.boundsOf(index)[1] > since ||
        columns.runsOf(index).some((run) => run.settledAt > cursorTime);
      if (!hasChanged) continue;
      const { tables } = yield* parts.loader.group({ segment, index });
      yield* visit(
        changedIn(tables, runsIn(tables.runs.values(), tables), hasLostRuns ? 0 : since, cursorTime),
      );
    }
  }
  const hot: Run[] = [];
  if (id || threadId)
    yield* scanSource(yield* snapshot.hot.runs(), matcher, ({ run }) => hot.push(run), { backward: false });
  yield* visit(changedIn(parts.tables, id || threadId ? hot : null, since, cursorTime));
}
