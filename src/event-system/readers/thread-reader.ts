import type { Parts } from '../cold/parts.js';
import type { Key } from '../columns/order.js';
import type { Counts, ListedRun } from '../part/listed-run.js';
import type { RunFilter } from '../part/run-filter.js';
import type { Rank, RankedPage } from '../query/ranking.js';
import { RunMatcher } from '../query/run-matcher.js';
import { findRuns, viewIfStored } from '../query/run-search.js';
import type { RunView } from '../query/runs.js';
import {
  rankThreads,
  type ThreadTotals,
  type ThreadView,
  threadTotals,
  totalsOf,
  viewThread,
} from '../query/threads.js';
import type { Task } from '../task.js';

const SLICE_RUNS = 256;

/** The questions about threads. A thread is the runs that share a thread id. */
export class ThreadReader {
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  get(id: string): Task<ThreadView | null> {
    return viewThread(this.#parts, id);
  }

  /** The threads that have a matching run, latest activity first. */
  rank(filter: RunFilter, size: number, after: Rank | null): Task<RankedPage<ThreadView>> {
    return rankThreads(this.#parts, new RunMatcher(this.#parts, filter), size, after);
  }

  totals({ id }: ThreadView): Task<ThreadTotals> {
    return threadTotals(this.#parts, id);
  }

  /** The totals of a thread that has only the turns with these ids. */
  *totalsOf(ids: readonly string[], counts: Counts): Task<ThreadTotals> {
    const turns: ListedRun[] = [];
    for (const id of ids) {
      const run = yield* this.#parts.run(id);
      if (run && turns.push(run) % SLICE_RUNS === 0) yield;
    }
    return yield* totalsOf(this.#parts, turns, counts);
  }

  /**
   * Up to `limit` of its runs, without their delegates, in the direction of travel.
   * @param from A run's start and first position, which is left out. Null begins at the end.
   */
  *runs({ id }: ThreadView, from: Key | null, oldestFirst: boolean, limit: number): Task<RunView[]> {
    const parts = this.#parts;
    const matcher = new RunMatcher(parts, { threadId: id });
    const turns = yield* findRuns(
      parts,
      matcher,
      limit,
      { from, backward: !oldestFirst },
      (run) => run.isTurn,
    );
    return turns.flatMap(({ item }) => viewIfStored(parts, item) ?? []);
  }
}
