import { threadKey } from '../cold/keys.js';
import type { Parts } from '../cold/parts.js';
import { compareKeys } from '../columns/order.js';
import { sizeOf } from '../columns/row-list.js';
import { NO_LABELS, pairsOf, withOthers } from '../hot/runs/own-labels.js';
import type { Usage } from '../part/amounts.js';
import { type Counts, type ListedRun, usageOfRuns, withDelegates } from '../part/listed-run.js';
import type { Task } from '../task.js';
import { errorCountOf } from './error-counts.js';
import { type Rank, type RankedPage, TopPage } from './ranking.js';
import { type RunFilter, RunMatcher } from './run-matcher.js';
import { findRuns, scanRuns, scanSource } from './run-search.js';
import { RunSources, type ThreadPlace } from './run-sources.js';

/** A thread at one moment. Times are microseconds since 1970. */
export interface ThreadView {
  id: string;
  startedAt: number;
  lastActivityAt: number;
}

/** What takes a look at all of a thread's runs to know. Failures and usage include their delegates'. */
export interface ThreadTotals {
  runCount: number;
  errorCount: number;
  usage: Usage;
  /** The first value of each key. */
  labels: Record<string, string>;
}

/** With up to this many runs to look at, finding their threads is quicker than trying the threads in order. */
const FEW_RUNS = 1000;
const SLICE_THREADS = 64;

/** A thread's runs may lie in any number of parts. */
function* placeOf(sources: RunSources, id: string): Task<ThreadPlace | null> {
  let place = sources.open.thread(id);
  for (const volume of sources.snapshot.having([threadKey(id)])) {
    const other = (yield* sources.source(volume)).thread(id);
    if (!other) continue;
    const { start, lastActivityAt } = place ?? other;
    place = {
      start: compareKeys(other.start, start) < 0 ? other.start : start,
      lastActivityAt: Math.max(lastActivityAt, other.lastActivityAt),
    };
  }
  return place;
}

const viewOf = (id: string, { start, lastActivityAt }: ThreadPlace): ThreadView => ({
  id,
  startedAt: start.time,
  lastActivityAt,
});

export function* viewThread(parts: Parts, id: string): Task<ThreadView | null> {
  const place = yield* placeOf(yield* RunSources.of(parts), id);
  return place && viewOf(id, place);
}

export function* threadTotals(parts: Parts, id: string): Task<ThreadTotals> {
  const matcher = new RunMatcher(parts, { threadId: id });
  const turns = yield* findRuns(parts, matcher, Infinity, { backward: false }, (run) => run.isTurn);
  return yield* totalsOf(
    parts,
    turns.map(({ item }) => item),
  );
}

/** The totals of a thread that has only these turns. */
export function* totalsOf(parts: Parts, turns: readonly ListedRun[], counts?: Counts): Task<ThreadTotals> {
  const counted = new Set<ListedRun>();
  let [runCount, errorCount, labels] = [0, 0, NO_LABELS];
  const sum = usageOfRuns([]);
  for (const run of turns) {
    if (run.erased) continue;
    labels = withOthers(labels, run.labels);
    const family = [...withDelegates(run, counts)].filter((each) => !counted.has(each) && counted.add(each));
    sum.add(usageOfRuns(family).amounts);
    errorCount += yield* errorCountOf(parts, family, counts);
    if (++runCount % SLICE_THREADS === 0) yield;
  }
  return { runCount, errorCount, usage: sum.usage, labels: Object.fromEntries(pairsOf(labels)) };
}

function* threadIdsOf(parts: Parts, matcher: RunMatcher): Task<Set<string>> {
  const ids = new Set<string>();
  yield* scanRuns(parts, matcher, ({ threadId }) => void (threadId !== null && ids.add(threadId)));
  return ids;
}

/** Ranks the threads of all matching runs. */
function* threadsOfRuns(sources: RunSources, matcher: RunMatcher, page: TopPage<ThreadView>): Task<void> {
  let count = 0;
  for (const id of yield* threadIdsOf(sources.parts, matcher)) {
    const place = yield* placeOf(sources, id);
    if (place) page.offer(viewOf(id, place), place.lastActivityAt, place.start.position);
    if (++count % SLICE_THREADS === 0) yield;
  }
}

/** Tries the threads of each part, the latest first, for as long as one of them could still get onto the page. */
function* threadsInOrder(
  sources: RunSources,
  filter: RunFilter,
  size: number,
  after: Rank | null,
): Task<RankedPage<ThreadView>['items']> {
  const { parts, snapshot } = sources;
  const page = new TopPage<ThreadView>(size, after);
  const through = after?.score ?? Infinity;
  const volumes = snapshot.volumes
    .filter(({ summary }) => summary.lastActivityAt[0] <= through)
    .sort((a, b) => b.summary.lastActivityAt[1] - a.summary.lastActivityAt[1]);
  const seen = new Set<string>();
  for (const volume of [null, ...volumes]) {
    if (volume && volume.summary.lastActivityAt[1] < page.leastScore) break;
    for (const [id, activity] of (yield* sources.source(volume)).threads(through)) {
      if (activity < page.leastScore) break;
      if (seen.has(id)) continue;
      if (seen.add(id).size % SLICE_THREADS === 0) yield;
      const place = yield* placeOf(sources, id);
      if (!place || !page.wants(place.lastActivityAt, place.start.position)) continue;
      const [run] = yield* findRuns(parts, new RunMatcher(parts, { ...filter, threadId: id }), 1);
      if (run) page.offer(viewOf(id, place), place.lastActivityAt, place.start.position);
    }
  }
  return page.result().items;
}

/** Whether the indexes leave few runs to look at. */
function* hasFewCandidates(sources: RunSources, matcher: RunMatcher): Task<boolean> {
  const { id, status, labels, among } = matcher.filter;
  const indexed = new RunMatcher(sources.parts, { id, status, labels, among });
  let count = sizeOf(sources.open.candidates(indexed).lists);
  for (const volume of count > FEW_RUNS ? [] : sources.volumesFor(indexed))
    if (!(yield* scanSource(yield* sources.source(volume), indexed, () => ++count <= FEW_RUNS))) break;
  return count <= FEW_RUNS;
}

/** The threads that have a matching run, latest activity first. */
export function* rankThreads(
  parts: Parts,
  matcher: RunMatcher,
  size: number,
  after: Rank | null,
): Task<RankedPage<ThreadView>> {
  const { filter } = matcher;
  const sources = yield* RunSources.of(parts);
  if (filter.threadId || (yield* hasFewCandidates(sources, matcher))) {
    const page = new TopPage<ThreadView>(size, after);
    yield* threadsOfRuns(sources, matcher, page);
    return page.result();
  }
  const items = yield* threadsInOrder(sources, filter, size + 1, after);
  return {
    items: items.slice(0, size),
    hasNext: items.length > size,
    *hasPrevious() {
      if (!after) return false;
      const [first] = yield* threadsInOrder(yield* RunSources.of(parts), filter, 1, null);
      return first !== undefined && (first.score - after.score || first.position - after.position) >= 0;
    },
    *total() {
      const { open, snapshot } = yield* RunSources.of(parts);
      const { lists, exact } = open.candidates(matcher);
      const { all, threads } = parts.tables.runIndex;
      const isAllOpen = exact && lists[0] === all && snapshot.volumes.length === 0;
      return isAllOpen ? threads.all.size : (yield* threadIdsOf(parts, matcher)).size;
    },
  };
}
