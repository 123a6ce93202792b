import { now } from '../../core/time.js';
import type { Parts } from '../cold/parts.js';
import type { Key, Range } from '../columns/order.js';
import type { IndexPart } from '../part/index-part.js';
import { eachPart } from '../part/index-part.js';
import { durationOf, type ListedRun, usageOfRuns, withDelegates } from '../part/listed-run.js';
import { type RunSource, scanSource, startKeyOf } from '../part/run-source.js';
import type { Task } from '../task.js';
import type { Keyed } from './merge.js';
import { firstOfAll } from './merge.js';
import { costScore, type Rank, type RankedPage, type Ranking, TopPage, viewPage } from './ranking.js';
import type { RunMatcher } from './run-matcher.js';
import { type RunView, viewRun } from './runs.js';

/** Calls `visit` with each matching run, in no particular order, until it returns false. */
export function* scanRuns(parts: Parts, matcher: RunMatcher, visit: (run: ListedRun) => unknown): Task<void> {
  yield* scanParts((yield* parts.runSnapshot()).withRuns(matcher), matcher, visit);
}

/** Calls `visit` with the runs of each part that may have a match, until it returns false. */
export function eachRunSource(
  parts: readonly IndexPart[],
  matcher: RunMatcher,
  visit: (runs: RunSource) => Task<unknown>,
): Task<void> {
  // A search for text reads the runs of few parts, so it fetches none ahead.
  return eachPart(parts, matcher.texts.length > 0 ? [] : ['runs'], function* (part) {
    return !(yield* part.mayHaveTexts(matcher)) || (yield* visit(yield* part.runs()));
  });
}

function scanParts(
  parts: readonly IndexPart[],
  matcher: RunMatcher,
  visit: (run: ListedRun) => unknown,
): Task<void> {
  return eachRunSource(parts, matcher, (runs) => scanSource(runs, matcher, visit));
}

function* countRuns(parts: Parts, matcher: RunMatcher): Task<number> {
  const unknown: IndexPart[] = [];
  let count = 0;
  for (const part of (yield* parts.runSnapshot()).withRuns(matcher)) {
    const known = part.knownRunCount(matcher);
    if (known === null) unknown.push(part);
    else count += known;
  }
  yield* scanParts(unknown, matcher, () => ++count);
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
  const snapshot = yield* parts.runSnapshot();
  function* find(part: IndexPart, rest: Range): Task<Keyed<ListedRun>[]> {
    if (!(yield* part.mayHaveTexts(matcher))) return [];
    const found: Keyed<ListedRun>[] = [];
    const visit = (item: ListedRun) =>
      accepts?.(item) === false || found.push({ ...startKeyOf(item), item }) < limit;
    yield* scanSource(yield* part.runs(), matcher, visit, rest, limit);
    return found;
  }
  const boundsOf = ({ bounds: { startedAt } }: IndexPart): [Key, Key] => [
    { time: startedAt[0], position: 0 },
    { time: startedAt[1], position: Infinity },
  ];
  return yield* firstOfAll(
    { parts: snapshot.withRuns(matcher), boundsOf, find },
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

/**
 * Null if the run has been erased. A run from the cold index does not learn of an erasure during a scan, so this asks
 * the index.
 */
export function viewIfStored(parts: Parts, run: ListedRun): RunView | null {
  return parts.holds(run.firstPosition) ? viewRun(run) : null;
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
  yield* scanRuns(parts, matcher, (run) => page.offer(run, scoreOf(run), run.firstPosition));
  return viewPage(page.result(), view);
}
