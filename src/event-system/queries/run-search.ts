import { now } from '../../core/time.js';
import type { Key } from '../columns/order.js';
import { sizeOf, sliceOfAll } from '../columns/row-list.js';
import type { Run } from '../run.js';
import { runDuration, runStatus } from '../runs/run-status.js';
import { spanAmounts } from '../spans/usage.js';
import type { Tables } from '../tables.js';
import type { Task } from '../task.js';
import { costScore, type Rank, type RankedPage, type Ranking, TopPage, viewPage } from './ranking.js';
import type { RunMatcher } from './run-filter.js';
import { type RunView, usageOfRuns, viewRun, withDelegates } from './runs.js';

const SLICE_RUNS = 256;

interface Walk {
  /** Exclusive. */
  from?: Key | null;
  oldestFirst?: boolean;
  /** About how many matches are wanted. */
  expected?: number;
}

/** Calls `visit` with each matching run, newest first, until it returns false. The run is up to date at that moment. */
export function* scanRuns(
  tables: Tables,
  matcher: RunMatcher,
  visit: (run: Run) => unknown,
  { from = null, oldestFirst = false, expected = SLICE_RUNS }: Walk = {},
): Task<void> {
  const { runIndex } = tables;
  const { byStart } = runIndex;
  const [since, until] = [matcher.filter.since ?? -Infinity, matcher.filter.until ?? Infinity];
  yield* runIndex.refresh();
  let key = from;
  if (oldestFirst && (!key || key.time < since)) key = { time: since, position: 0 };
  if (!oldestFirst && (!key || key.time >= until)) key = { time: until, position: 0 };
  for (let count = Math.min(expected, SLICE_RUNS); ; count = Math.min(count * 4, SLICE_RUNS)) {
    const rows = sliceOfAll(matcher.candidates().lists, key, byStart, count, !oldestFirst);
    if (rows.length === 0) return;
    key = byStart.keyOf(rows.at(-1) as number);
    for (const run of yield* matcher.select(rows.map((row) => runIndex.runAt(row)))) {
      tables.updater.update(run);
      if (visit(run) === false) return;
    }
    if (rows.length < count || (oldestFirst ? key.time >= until : key.time < since)) return;
    if (count === SLICE_RUNS) yield;
  }
}

export function* countRuns(tables: Tables, matcher: RunMatcher): Task<number> {
  yield* tables.runIndex.refresh();
  const { lists, exact } = matcher.candidates();
  if (exact) return sizeOf(lists);
  let count = 0;
  yield* scanRuns(tables, matcher, () => ++count);
  return count;
}

/** The first runs of a walk. */
export function* findRuns(tables: Tables, matcher: RunMatcher, limit: number, walk: Walk = {}): Task<Run[]> {
  const found: Run[] = [];
  if (limit > 0)
    yield* scanRuns(tables, matcher, (run) => found.push(run) < limit, { ...walk, expected: limit });
  return found;
}

function originOf({ events }: Tables, run: Run): number {
  return events.position.get(run.byPosition.first);
}

/** The index has this order, so a page reads only as far as it needs. */
function* newestRuns(
  tables: Tables,
  matcher: RunMatcher,
  size: number,
  after: Rank | null,
): Task<RankedPage<Run>> {
  const from = after && { time: after.score, position: after.position };
  const found = yield* findRuns(tables, matcher, size + 1, { from });
  return {
    items: found.slice(0, size).map((run) => ({
      item: run,
      score: tables.events.timestamp.get(run.first),
      position: originOf(tables, run),
    })),
    hasNext: found.length > size,
    *hasPrevious() {
      if (!from) return false;
      const walk = { from: { ...from, position: from.position - 1 }, oldestFirst: true };
      return (yield* findRuns(tables, matcher, 1, walk)).length > 0;
    },
    total: () => countRuns(tables, matcher),
  };
}

export function* rankRuns(
  tables: Tables,
  matcher: RunMatcher,
  ranking: Ranking,
  size: number,
  after: Rank | null,
): Task<RankedPage<RunView>> {
  const view = (run: Run) => viewRun(tables, run);
  if (ranking === 'NEWEST') return viewPage(yield* newestRuns(tables, matcher, size, after), view);
  const page = new TopPage<Run>(size, after);
  const at = now();
  const scoreOf = (run: Run) => {
    if (ranking === 'COSTLIEST_IN_TOTAL')
      return costScore(usageOfRuns(tables, withDelegates(tables, run)).amounts);
    return ranking === 'COSTLIEST'
      ? costScore(spanAmounts(tables.spans, run.root))
      : (runDuration(tables, run, runStatus(tables, run, at)) ?? -1);
  };
  yield* scanRuns(tables, matcher, (run) => page.offer(run, scoreOf(run), originOf(tables, run)));
  return viewPage(page.result(), view);
}
