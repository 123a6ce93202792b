import type { Key, Range } from '../columns/order.js';
import { compareKeys } from '../columns/order.js';
import type { Task } from '../task.js';
import type { AmountsSum } from './amounts.js';
import type { ListedRun } from './listed-run.js';
import type { RunSelector } from './run-filter.js';
import type { Status } from './status.js';

/** A thread, as far as one part has its runs. */
export interface ThreadPlace {
  /** The start of its earliest run, and where that run's first event is in the log. */
  start: Key;
  lastActivityAt: number;
}

/** Adds up the runs of one group of statistics. */
export interface RunCounter {
  readonly usage: AmountsSum;
  /** Counts a run with its delegates' usage and its scores. */
  addRun(run: ListedRun): void;
  /** With `usage`, the same for a run that has neither. The duration is in microseconds, and null without an end. */
  add(status: Status, duration: number | null): void;
}

/** Sorts runs into groups by the bucket of their start, and by their values for some labels. */
export interface RunGrouper {
  readonly labelKeys: readonly string[];
  bucketOf(time: number): number | null;
  counterOf(run: ListedRun): RunCounter;
}

/** The runs of one part, in the order of their starts. */
export interface RunSource<Run extends ListedRun = ListedRun> {
  /** The runs that may match among about `count` after a key, and the key to go on from; null at the end. */
  slice(matcher: RunSelector, from: Key | null, count: number, backward: boolean): [Run[], Key | null];
  /** Counts the matches that are no delegates, much faster than a scan, for a selector that {@link RunSelector.isPlain}. */
  countInGroups?(selector: RunSelector, grouper: RunGrouper): void;
  thread(id: string): ThreadPlace | null;
  /** The threads whose last activity here is at most a time, the latest first. Runs may change while this is being read. */
  threads(through: number): Iterable<[id: string, lastActivityAt: number]>;
  /** Each value of a label, with a number of runs that have it. A value may come more than once. */
  labelCounts(key: string): Iterable<[value: string, runs: number]>;
}

const SLICE_RUNS = 256;

export const startKeyOf = ({ startedAt, firstPosition }: ListedRun): Key => ({
  time: startedAt,
  position: firstPosition,
});

/**
 * Calls `visit` with each match of one part, in the order of their starts. Returns false as soon as that does.
 * @param expected About how many matches are wanted.
 */
export function* scanSource<Run extends ListedRun>(
  source: RunSource<Run>,
  matcher: RunSelector,
  visit: (run: Run) => unknown,
  { from, to, backward = true }: Range = {},
  expected = SLICE_RUNS,
): Task<boolean> {
  const [since, until] = [matcher.filter.since ?? -Infinity, matcher.filter.until ?? Infinity];
  const [near, far] = (backward ? [until, since] : [since, until]).map((time) => ({ time, position: 0 })) as [
    Key,
    Key,
  ];
  const precedes = (a: Key, b: Key) => compareKeys(a, b) * (backward ? -1 : 1) < 0;
  const end = to && precedes(to, far) ? to : far;
  let key: Key | null = from && precedes(near, from) ? from : near;
  for (let count = Math.min(expected, SLICE_RUNS); key && precedes(key, end); ) {
    const [runs, next] = source.slice(matcher, key, count, backward);
    key = next;
    for (const run of yield* matcher.select(to ? runs.filter((run) => precedes(startKeyOf(run), to)) : runs))
      if (visit(run) === false) return false;
    if (key && count === SLICE_RUNS) yield;
    count = Math.min(count * 4, SLICE_RUNS);
  }
  return true;
}
