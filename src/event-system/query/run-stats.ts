import { now } from '../../core/time.js';
import type { Parts } from '../cold/parts.js';
import { labelOf } from '../part/labels.js';
import { type Counts, durationOf, type ListedRun, withDelegates } from '../part/listed-run.js';
import { type RunCounter, type RunGrouper, scanSource } from '../part/run-source.js';
import type { Task } from '../task.js';
import {
  bucketPicker,
  type Grouping,
  type GroupKey,
  Groups,
  hasBuckets,
  labelKeysOf,
  labelPicker,
} from './groups.js';
import type { RunMatcher } from './run-matcher.js';
import { eachRunSource } from './run-search.js';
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

class RunTally extends Tally implements RunCounter {
  #scores: Map<string, { count: number; sum: number }> | undefined;

  constructor(
    private readonly at: number,
    private readonly counts: Counts,
  ) {
    super();
  }

  addRun(run: ListedRun): void {
    const status = run.statusAt(this.at);
    this.add(status, durationOf(run, status));
    if (run.children.length === 0) this.usage.add(run.amounts);
    else for (const each of withDelegates(run, this.counts)) this.usage.add(each.amounts);
    for (const { name, value } of run.scores) {
      this.#scores ??= new Map();
      const { count, sum } = this.#scores.get(name) ?? { count: 0, sum: 0 };
      this.#scores.set(name, { count: count + 1, sum: sum + value });
    }
  }

  override *stats(): Task<RunStats> {
    const scores = [...(this.#scores ?? [])].map(([name, { count, sum }]) => ({
      name,
      count,
      mean: sum / count,
    }));
    return Object.assign(yield* super.stats(), { scores: scores.sort((a, b) => (a.name < b.name ? -1 : 1)) });
  }
}

function grouperOf(groups: Groups<GroupKey, RunStats>, grouping: Grouping, counts: Counts): RunGrouper {
  const [labelKeys, labelsOf] = [labelKeysOf(grouping), labelPicker(grouping)];
  const [only] = labelKeys.length === 1 ? labelKeys : [];
  const bucketOf = hasBuckets(grouping) ? bucketPicker(grouping) : () => null;
  const at = now();
  /** By bucket, and then by the labels' values. Making a group's key for each run would take most of a scan. */
  const tallies = new Map<number | null, Map<string | undefined, RunTally>>();
  function counterOf({ startedAt, labels }: ListedRun): RunTally {
    const bucketStart = bucketOf(startedAt);
    const values = only
      ? labelOf(labels, only)
      : JSON.stringify(labelKeys.map((key) => labelOf(labels, key)));
    let tally = tallies.get(bucketStart)?.get(values);
    if (!tally) {
      const key = { labels: labelsOf(labels), bucketStart };
      tally = groups.tallyOf(
        JSON.stringify(key),
        () => key,
        () => new RunTally(at, counts),
      );
      tallies.set(bucketStart, (tallies.get(bucketStart) ?? new Map()).set(values, tally));
    }
    return tally;
  }
  return { labelKeys, bucketOf, counterOf };
}

/** Over the matching runs that are no delegates, each with its delegates' usage. */
export function* runStatsBy(parts: Parts, matcher: RunMatcher, grouping: Grouping): Task<RunStatsGroup[]> {
  const groups = new Groups<GroupKey, RunStats>(grouping);
  const grouper = grouperOf(groups, grouping, matcher.filter.counts);
  const count = (run: ListedRun) => {
    if (run.isTop || matcher.countsAsRoot(run)) grouper.counterOf(run).addRun(run);
  };
  yield* eachRunSource((yield* parts.runSnapshot()).withRuns(matcher), matcher, function* (runs) {
    if (matcher.isPlain && runs.countInGroups) runs.countInGroups(matcher, grouper);
    else yield* scanSource(runs, matcher, count);
  });
  return yield* groups.list();
}

export function* runStats(parts: Parts, matcher: RunMatcher): Task<RunStats> {
  const [group] = yield* runStatsBy(parts, matcher, {});
  return group?.stats ?? (yield* new RunTally(now(), undefined).stats());
}
