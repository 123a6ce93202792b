import type { Key } from '../columns/order.js';
import type { Rank, RankedPage } from '../queries/ranking.js';
import { type RunFilter, RunMatcher } from '../queries/run-filter.js';
import { scanRuns } from '../queries/run-search.js';
import { type RunView, viewRun } from '../queries/runs.js';
import {
  isTurn,
  rankThreads,
  type ThreadTotals,
  type ThreadView,
  threadTotals,
  viewThread,
} from '../queries/threads.js';
import type { Run } from '../run.js';
import type { Tables } from '../tables.js';
import type { Task } from '../task.js';

/** The questions about threads. A thread is the runs that share a thread id. */
export class ThreadReader {
  readonly #tables: Tables;

  constructor(tables: Tables) {
    this.#tables = tables;
  }

  *get(id: string): Task<ThreadView | null> {
    yield* this.#tables.runIndex.refresh();
    return viewThread(this.#tables, id);
  }

  /** The threads that have a matching run, latest activity first. */
  rank(filter: RunFilter, size: number, after: Rank | null): Task<RankedPage<ThreadView>> {
    return rankThreads(this.#tables, new RunMatcher(this.#tables, filter), size, after);
  }

  totals({ id }: ThreadView): Task<ThreadTotals> {
    return threadTotals(this.#tables, id);
  }

  /**
   * Up to `limit` of its runs, without their delegates, in the direction of travel.
   * @param from A run's start and origin, which is left out. Null begins at the end.
   */
  *runs({ id }: ThreadView, from: Key | null, oldestFirst: boolean, limit: number): Task<RunView[]> {
    const tables = this.#tables;
    const found: RunView[] = [];
    const visit = (run: Run) => !isTurn(tables, run) || found.push(viewRun(tables, run) as RunView) < limit;
    yield* scanRuns(tables, new RunMatcher(tables, { threadId: id }), visit, {
      from,
      oldestFirst,
      expected: limit,
    });
    return found;
  }
}
