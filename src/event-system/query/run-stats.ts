import { now } from '../../core/time.js';
import type { Parts } from '../cold/parts.js';
import { type Counts, durationOf, type ListedRun, withDelegates } from '../part/listed-run.js';
import type { Task } from '../task.js';
import { bucketPicker, type Grouping, type GroupKey, Groups, hasBuckets, labelPicker } from './groups.js';
import type { RunMatcher } from './run-matcher.js';
import { scanRuns } from './run-search.js';
import { type Stats, Tally } from './tally.js';

export interface ScoreStats {
  name: string;
  count: number;
  mean: number;
}

export interface RunStats extends Stats {
  /** By name. */
  scores: ScoreStats[];
}

export interface RunStatsGroup extends GroupKey {
  stats: RunStats;
}

class RunTally extends Tally {
  readonly #scores = new Map<string, { count: number; sum: number }>();

  addRun(run: ListedRun, at: number, counts: Counts): void {
    const status = run.statusAt(at);
    this.add(status, durationOf(run, status));
    for (const each of run.children.length > 0 ? withDelegates(run, counts) : [run])
      this.usage.add(each.amounts);
    for (const { name, value } of run.scores) {
      const { count, sum } = this.#scores.get(name) ?? { count: 0, sum: 0 };
      this.#scores.set(name, { count: count + 1, sum: sum + value });
    }
  }

  override *stats(): Task<RunStats> {
    const scores = [...this.#scores].map(([name, { count, sum }]) => ({ name, count, mean: sum / count }));
    return { ...(yield* super.stats()), scores: scores.sort((a, b) => (a.name < b.name ? -1 : 1)) };
  }
}

/** Over the matching runs that are no delegates, each with its delegates' usage. */
export function* runStatsBy(parts: Parts, matcher: RunMatcher, grouping: Grouping): Task<RunStatsGroup[]> {
  const labelsOf = labelPicker(grouping);
  const bucketOf = hasBuckets(grouping) ? bucketPicker(grouping) : () => null;
  const groups = new Groups<GroupKey, RunStats>(grouping);
  const at = now();
  yield* scanRuns(parts, matcher, (run) => {
    if (!run.isTop && !matcher.countsAsRoot(run)) return;
    const key = {
      labels: labelsOf(run.labels),
      bucketStart: bucketOf(run.startedAt),
    };
    groups.tallyOf(JSON.stringify(key), () => key, RunTally).addRun(run, at, matcher.filter.counts);
  });
  return yield* groups.list();
}

export function* runStats(parts: Parts, matcher: RunMatcher): Task<RunStats> {
  const [group] = yield* runStatsBy(parts, matcher, {});
  return group?.stats ?? (yield* new RunTally().stats());
}
