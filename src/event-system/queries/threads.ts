import type { Key } from '../columns/order.js';
import { sizeOf } from '../columns/row-list.js';
import type { Run } from '../run.js';
import { NO_LABELS, pairsOf, withOthers } from '../runs/labels.js';
import type { Usage } from '../spans/amounts.js';
import type { Tables } from '../tables.js';
import { ready, type Task } from '../task.js';
import { errorCountOf } from './passed-on.js';
import { type Rank, type RankedPage, TopPage, viewPage } from './ranking.js';
import { type RunFilter, RunMatcher } from './run-filter.js';
import { findRuns, scanRuns } from './run-search.js';
import { usageOfRuns, withDelegates } from './runs.js';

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

/** The run index must be current. */
export function viewThread({ events, runIndex }: Tables, id: string): ThreadView | null {
  const { threads, byStart } = runIndex;
  const thread = events.names.find(id);
  const { first } = threads.runs.get(thread);
  return first
    ? { id, startedAt: byStart.keyOf(first).time, lastActivityAt: threads.lastActivityAt.get(thread) }
    : null;
}

/** A thread's own runs are those that none of its runs delegated to. */
export function isTurn({ events }: Tables, { threadRow, parent }: Run): boolean {
  return !parent || parent.erased || events.threadOf(parent.threadRow) !== events.threadOf(threadRow);
}

export function* threadTotals(tables: Tables, id: string): Task<ThreadTotals> {
  const counted = new Set<Run>();
  let [runCount, errorCount, labels] = [0, 0, NO_LABELS];
  const sum = usageOfRuns(tables, []);
  const visit = (run: Run) => {
    if (!isTurn(tables, run)) return;
    runCount++;
    labels = withOthers(labels, run.labels);
    const family = [...withDelegates(tables, run)].filter((each) => !counted.has(each) && counted.add(each));
    sum.add(usageOfRuns(tables, family).amounts);
    errorCount += errorCountOf(tables, family);
  };
  yield* scanRuns(tables, new RunMatcher(tables, { threadId: id }), visit, { oldestFirst: true });
  return { runCount, errorCount, usage: sum.usage, labels: Object.fromEntries(pairsOf(labels)) };
}

/** Ranks the threads of all matching runs. */
function* threadsOfRuns(
  tables: Tables,
  matcher: RunMatcher,
  size: number,
  after: Rank | null,
): Task<RankedPage<string>> {
  const { events, runIndex } = tables;
  const page = new TopPage<string>(size, after);
  const seen = new Set<string | null>([null]);
  yield* scanRuns(tables, matcher, (run) => {
    const thread = events.threadOf(run.threadRow);
    const id = events.names.text(thread);
    if (seen.has(id)) return;
    seen.add(id);
    page.offer(
      id as string,
      runIndex.threads.lastActivityAt.get(thread),
      runIndex.threads.origin.get(thread),
    );
  });
  return page.result();
}

/** Tries the threads in order, and stops when the page is full. */
function* threadsInOrder(tables: Tables, filter: RunFilter, limit: number, after: Rank | null) {
  const { threads } = tables.runIndex;
  const items: RankedPage<string>['items'] = [];
  for (let from: Key | null = after && { time: after.score, position: after.position }; ; yield) {
    const slice: typeof items = threads.all
      .slice(from, threads.byActivity, SLICE_THREADS, true)
      .map((thread) => ({
        item: tables.events.names.text(thread) as string,
        score: threads.lastActivityAt.get(thread),
        position: threads.origin.get(thread),
      }));
    for (const thread of slice) {
      const [run] = yield* findRuns(tables, new RunMatcher(tables, { ...filter, threadId: thread.item }), 1);
      if (run && items.push(thread) === limit) return items;
      from = { time: thread.score, position: thread.position };
    }
    if (slice.length < SLICE_THREADS) return items;
  }
}

/** The threads that have a matching run, latest activity first. */
export function* rankThreads(
  tables: Tables,
  matcher: RunMatcher,
  size: number,
  after: Rank | null,
): Task<RankedPage<ThreadView>> {
  const { runIndex } = tables;
  const view = (id: string) => viewThread(tables, id);
  yield* runIndex.refresh();
  const { lists, exact } = matcher.candidates();
  if (matcher.filter.threadId || sizeOf(lists) <= FEW_RUNS)
    return viewPage(yield* threadsOfRuns(tables, matcher, size, after), view);
  const items = yield* threadsInOrder(tables, matcher.filter, size + 1, after);
  const isAll = exact && lists[0] === runIndex.all;
  const page: RankedPage<string> = {
    items: items.slice(0, size),
    hasNext: items.length > size,
    *hasPrevious() {
      if (!after) return false;
      const [first] = yield* threadsInOrder(tables, matcher.filter, 1, null);
      return first !== undefined && (first.score - after.score || first.position - after.position) >= 0;
    },
    *total() {
      return yield* isAll
        ? ready(runIndex.threads.all.size)
        : (yield* threadsOfRuns(tables, matcher, 0, null)).total();
    },
  };
  return viewPage(page, view);
}
