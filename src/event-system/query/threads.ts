import type { Parts } from '../cold/parts.js';
import type { IndexSnapshot } from '../cold/snapshot.js';
import { compareKeys } from '../columns/order.js';
import type { Spending } from '../part/amounts.js';
import type { IndexPart } from '../part/index-part.js';
import { NO_LABELS, pairsOf, withOthers } from '../part/labels.js';
import { type Counts, type ListedRun, usageOfRuns, withDelegates } from '../part/listed-run.js';
import type { RunFilter } from '../part/run-filter.js';
import type { ThreadPlace } from '../part/run-source.js';
import type { Task } from '../task.js';
import { errorCountOf } from './error-counts.js';
import { type Rank, type RankedPage, TopPage } from './ranking.js';
import { RunMatcher } from './run-matcher.js';
import { findRuns, scanRuns } from './run-search.js';

/** A thread at one moment. Times are microseconds since 1970. */
export interface ThreadView {
  id: string;
  startedAt: number;
  lastActivityAt: number;
}

/** What takes a look at all of a thread's runs to know. Failures and usage include their delegates'. */
export interface ThreadTotals extends Spending {
  runCount: number;
  errorCount: number;
  /** The first value of each key. */
  labels: Record<string, string>;
}

/** With up to this many runs to look at, finding their threads is quicker than trying the threads in order. */
const FEW_RUNS = 1000;
const SLICE_THREADS = 64;
/** Threads are tried in order until this many, and `TRIES_PER_MATCH` more for each match, have failed. Then one scan of the runs is quicker. */
const PATIENCE = 200;
const TRIES_PER_MATCH = 100;

/** A thread's runs may lie in any number of parts. */
function* placeOf(snapshot: IndexSnapshot, id: string): Task<ThreadPlace | null> {
  let place: ThreadPlace | null = null;
  for (const part of snapshot.withThread(id)) {
    const other = (yield* part.runs()).thread(id);
    if (!other) continue;
    const { start, lastActivityAt }: ThreadPlace = place ?? other;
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
  const place = yield* placeOf(yield* parts.runSnapshot(), id);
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
    if (run.isDropped) continue;
    labels = withOthers(labels, run.labels);
    const tree = [...withDelegates(run, counts)].filter((each) => !counted.has(each) && counted.add(each));
    sum.add(usageOfRuns(tree).amounts);
    errorCount += yield* errorCountOf(parts, tree, counts);
    if (++runCount % SLICE_THREADS === 0) yield;
  }
  const { usage, unpriced } = sum;
  return { runCount, errorCount, usage, unpriced, labels: Object.fromEntries(pairsOf(labels)) };
}

function* threadIdsOf(parts: Parts, matcher: RunMatcher): Task<Set<string>> {
  const ids = new Set<string>();
  yield* scanRuns(parts, matcher, ({ threadId }) => void (threadId !== null && ids.add(threadId)));
  return ids;
}

/** Ranks the threads of all matching runs. */
function* threadsOfRuns(
  parts: Parts,
  snapshot: IndexSnapshot,
  matcher: RunMatcher,
  page: TopPage<ThreadView>,
): Task<void> {
  let count = 0;
  for (const id of yield* threadIdsOf(parts, matcher)) {
    const place = yield* placeOf(snapshot, id);
    if (place) page.offer(viewOf(id, place), place.lastActivityAt, place.start.position);
    if (++count % SLICE_THREADS === 0) yield;
  }
}

/** Tries the threads of each part, the latest first, for as long as one of them could still get onto the page. */
function* threadsInOrder(
  parts: Parts,
  snapshot: IndexSnapshot,
  filter: RunFilter,
  size: number,
  after: Rank | null,
): Task<RankedPage<ThreadView>['items']> {
  const page = new TopPage<ThreadView>(size, after);
  const through = after?.score ?? Infinity;
  const activityOf = ({ bounds }: IndexPart) => bounds.lastActivityAt;
  const latestFirst = snapshot
    .all()
    .filter((part) => activityOf(part)[0] <= through)
    .sort((a, b) => activityOf(b)[1] - activityOf(a)[1]);
  const seen = new Set<string>();
  const matcher = new RunMatcher(parts, filter);
  let patience = PATIENCE;
  for (const part of latestFirst) {
    if (activityOf(part)[1] < page.leastScore) break;
    for (const [id, activity] of (yield* part.runs()).threads(through)) {
      if (activity < page.leastScore) break;
      if (seen.has(id)) continue;
      if (seen.add(id).size % SLICE_THREADS === 0) yield;
      const place = yield* placeOf(snapshot, id);
      if (!place || !page.wants(place.lastActivityAt, place.start.position)) continue;
      const [run] = yield* findRuns(parts, matcher.inThread(id), 1);
      if (run) page.offer(viewOf(id, place), place.lastActivityAt, place.start.position);
      patience += run ? TRIES_PER_MATCH : -1;
      if (patience > 0) continue;
      const scanned = new TopPage<ThreadView>(size, after);
      yield* threadsOfRuns(parts, snapshot, matcher, scanned);
      return scanned.result().items;
    }
  }
  return page.result().items;
}

/** Whether the indexes leave few runs to look at. */
function* hasFewCandidates(parts: Parts, snapshot: IndexSnapshot, matcher: RunMatcher): Task<boolean> {
  const { id, status, labels, among } = matcher.filter;
  const indexed = new RunMatcher(parts, { id, status, labels, among });
  let count = 0;
  for (const part of snapshot.withRuns(indexed)) {
    count += yield* part.countCandidates(indexed, FEW_RUNS - count);
    if (count > FEW_RUNS) return false;
  }
  return true;
}

/** The threads that have a matching run, latest activity first. */
export function* rankThreads(
  parts: Parts,
  matcher: RunMatcher,
  size: number,
  after: Rank | null,
): Task<RankedPage<ThreadView>> {
  const { filter } = matcher;
  const snapshot = yield* parts.runSnapshot();
  if (filter.threadId || (yield* hasFewCandidates(parts, snapshot, matcher))) {
    const page = new TopPage<ThreadView>(size, after);
    yield* threadsOfRuns(parts, snapshot, matcher, page);
    return page.result();
  }
  const items = yield* threadsInOrder(parts, snapshot, filter, size + 1, after);
  return {
    items: items.slice(0, size),
    hasNext: items.length > size,
    *hasPrevious() {
      if (!after) return false;
      const [first] = yield* threadsInOrder(parts, yield* parts.runSnapshot(), filter, 1, null);
      return first !== undefined && (first.score - after.score || first.position - after.position) >= 0;
    },
    *total() {
      const [hot, ...cold] = (yield* parts.runSnapshot()).all();
      // A thread may lie in several parts, so their counts do not add up.
      const known = cold.length === 0 ? hot.knownThreadCount(matcher) : null;
      return known ?? (yield* threadIdsOf(parts, matcher)).size;
    },
  };
}
