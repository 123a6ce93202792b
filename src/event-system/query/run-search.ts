import { now } from '../../core/time.js';
import type { Volume } from '../cold/index-segment.js';
import type { Parts } from '../cold/parts.js';
import { compareKeys, type Key } from '../columns/order.js';
import { sizeOf } from '../columns/row-list.js';
import { STATUSES } from '../hot/spans/span-table.js';
import { durationOf, type ListedRun, usageOfRuns, withDelegates } from '../part/listed-run.js';
import type { Task } from '../task.js';
import { firstOfAll, type Keyed, type Range } from './merge.js';
import { costScore, type Rank, type RankedPage, type Ranking, TopPage, viewPage } from './ranking.js';
import type { RunMatcher } from './run-matcher.js';
import { type RunSource, RunSources } from './run-sources.js';
import { type RunView, viewRun } from './runs.js';

const SLICE_RUNS = 256;

const keyOf = ({ startedAt, origin }: ListedRun): Key => ({ time: startedAt, position: origin });

/**
 * Calls `visit` with each match of one part, in the order of their starts. Returns false as soon as that does.
 * @param expected About how many matches are wanted.
 */
export function* scanSource(
  source: RunSource,
  matcher: RunMatcher,
  visit: (run: ListedRun) => unknown,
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
    for (const run of yield* matcher.select(to ? runs.filter((run) => precedes(keyOf(run), to)) : runs))
      if (visit(run) === false) return false;
    if (key && count === SLICE_RUNS) yield;
    count = Math.min(count * 4, SLICE_RUNS);
  }
  return true;
}

/** Calls `visit` with each matching run, in no particular order, until it returns false. */
export function* scanRuns(parts: Parts, matcher: RunMatcher, visit: (run: ListedRun) => unknown): Task<void> {
  const sources = yield* RunSources.of(parts);
  yield* sources.each(sources.volumesFor(matcher), (source) => scanSource(source, matcher, visit));
}

function* countRuns(parts: Parts, matcher: RunMatcher): Task<number> {
  const sources = yield* RunSources.of(parts);
  const { id, threadId, status } = matcher.filter;
  const isInSummary = matcher.isIndexed && !id && !threadId && matcher.labels.length === 0;
  const unknown: Volume[] = [];
  let count = 0;
  for (const volume of sources.volumesFor(matcher)) {
    if (!isInSummary || volume.wornAt > (status?.length ? 0 : sources.snapshot.epoch)) unknown.push(volume);
    else if (!status?.length) count += volume.runs;
    else
      for (const each of new Set(status)) count += volume.summary.statuses[STATUSES.indexOf(each)] as number;
  }
  yield* sources.each(unknown, function* (source, volume) {
    const open = volume ? null : sources.open.candidates(matcher);
    if (open?.exact) count += sizeOf(open.lists);
    else yield* scanSource(source, matcher, () => ++count);
  });
  return count;
}

/** The first matches of a range, newest first unless it says otherwise. */
export function* findRuns(
  parts: Parts,
  matcher: RunMatcher,
  limit: number,
  range: Range = {},
  accepts?: (run: ListedRun) => boolean,
): Task<Keyed<ListedRun>[]> {
  if (limit <= 0) return [];
  const sources = yield* RunSources.of(parts);
  function* find(volume: Volume | null, rest: Range): Task<Keyed<ListedRun>[]> {
    const found: Keyed<ListedRun>[] = [];
    const visit = (item: ListedRun) =>
      accepts?.(item) === false || found.push({ ...keyOf(item), item }) < limit;
    yield* scanSource(yield* sources.source(volume), matcher, visit, rest, limit);
    return found;
  }
  const boundsOf = ({ summary: { startedAt } }: Volume): [Key, Key] => [
    { time: startedAt[0], position: 0 },
    { time: startedAt[1], position: Infinity },
  ];
  return yield* firstOfAll(
    { volumes: sources.volumesFor(matcher), boundsOf, find },
    { backward: true, ...range },
    limit,
  );
}

/** Every part has this order, so a page reads only as far as it needs. */
function* newestRuns(
  parts: Parts,
  matcher: RunMatcher,
  size: number,
  after: Rank | null,
): Task<RankedPage<ListedRun>> {
  const from = after && { time: after.score, position: after.position };
  const found = yield* findRuns(parts, matcher, size + 1, { from });
  return {
    items: found.slice(0, size).map(({ item, time, position }) => ({ item, score: time, position })),
    hasNext: found.length > size,
    *hasPrevious() {
      if (!from) return false;
      const range = { from: { ...from, position: from.position - 1 }, backward: false };
      return (yield* findRuns(parts, matcher, 1, range)).length > 0;
    },
    total: () => countRuns(parts, matcher),
  };
}

/** A sheet does not learn that one of its runs has been erased during a scan. */
export function viewIfStored(parts: Parts, run: ListedRun): RunView | null {
  return parts.holds(run.origin) ? viewRun(run) : null;
}

export function* rankRuns(
  parts: Parts,
  matcher: RunMatcher,
  ranking: Ranking,
  size: number,
  after: Rank | null,
): Task<RankedPage<RunView>> {
  const view = (run: ListedRun) => viewIfStored(parts, run);
  if (ranking === 'NEWEST') return viewPage(yield* newestRuns(parts, matcher, size, after), view);
  const page = new TopPage<ListedRun>(size, after);
  const at = now();
  const scoreOf = (run: ListedRun) => {
    if (ranking === 'COSTLIEST_IN_TOTAL')
      return costScore(usageOfRuns(withDelegates(run, matcher.filter.counts)).amounts);
    return ranking === 'COSTLIEST' ? costScore(run.amounts) : (durationOf(run, run.statusAt(at)) ?? -1);
  };
  yield* scanRuns(parts, matcher, (run) => page.offer(run, scoreOf(run), run.origin));
  return viewPage(page.result(), view);
}
