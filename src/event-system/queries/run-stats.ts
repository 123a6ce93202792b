import { now } from '../../core/time.js';
import type { Run } from '../run.js';
import { runDuration, runStatus } from '../runs/run-status.js';
import { spanAmounts } from '../spans/usage.js';
import type { Tables } from '../tables.js';
import type { Task } from '../task.js';
import type { RunMatcher } from './run-filter.js';
import { scanRuns } from './run-search.js';
import { latestScores, withDelegates } from './runs.js';
import {
  bucketPicker,
  type Grouping,
  type GroupKey,
  Groups,
  labelPicker,
  type Stats,
  Tally,
} from './tally.js';

export interface ScoreStats {
  name: string;
  count: number;
  mean: number;
}

export interface RunStats extends Stats {
  /** By name. */
  scores: ScoreStats[];
}

export interface RunGroup extends GroupKey {
  stats: RunStats;
}

class RunTally extends Tally {
  readonly #scores = new Map<string, { count: number; sum: number }>();

  addRun(tables: Tables, run: Run, at: number): void {
    const { events, spans } = tables;
    const status = runStatus(tables, run, at);
    this.add(status, runDuration(tables, run, status));
    for (const each of run.delegates ? withDelegates(tables, run) : [run])
      this.usage.add(spanAmounts(spans, each.root));
    for (const row of run.scores ? latestScores(tables, run) : []) {
      const name = events.names.text(events.name.get(row)) as string;
      const { count, sum } = this.#scores.get(name) ?? { count: 0, sum: 0 };
      this.#scores.set(name, { count: count + 1, sum: sum + events.score.get(row) });
    }
  }

  override *stats(): Task<RunStats> {
    const scores = [...this.#scores].map(([name, { count, sum }]) => ({ name, count, mean: sum / count }));
    return { ...(yield* super.stats()), scores: scores.sort((a, b) => (a.name < b.name ? -1 : 1)) };
  }
}

/** Over the matching runs that are no delegates, each with its delegates' usage. */
export function* runStatsBy(tables: Tables, matcher: RunMatcher, grouping: Grouping): Task<RunGroup[]> {
  const labelsOf = labelPicker(grouping);
  const bucketOf = grouping.bucketSeconds == null ? () => null : bucketPicker(grouping.bucketSeconds);
  const groups = new Groups<GroupKey, RunStats>(grouping.onGroup);
  const at = now();
  yield* scanRuns(tables, matcher, (run) => {
    if (run.parent && !matcher.countsAsRoot(run)) return;
    const key = {
      labels: labelsOf(run.labels),
      bucketStart: bucketOf(tables.events.timestamp.get(run.first)),
    };
    groups.tallyOf(JSON.stringify(key), () => key, RunTally).addRun(tables, run, at);
  });
  return yield* groups.list();
}

export function* runStats(tables: Tables, matcher: RunMatcher): Task<RunStats> {
  const [group] = yield* runStatsBy(tables, matcher, {});
  return group?.stats ?? (yield* new RunTally().stats());
}
