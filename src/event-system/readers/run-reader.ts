import type { Rank, RankedPage, Ranking } from '../queries/ranking.js';
import { type RunFilter, rankRuns } from '../queries/run-search.js';
import {
  childRunsOf,
  delegatingEvent,
  parentRunOf,
  type RunView,
  runError,
  runOfView,
  runTitle,
  totalUsageOf,
  viewInSlices,
  viewsInSlices,
  withDelegates,
} from '../queries/runs.js';
import { type SpanView, viewSpanOf } from '../queries/spans.js';
import type { Usage } from '../spans/usage.js';
import type { Tables } from '../tables.js';
import type { Meter, Task } from '../task.js';
import { RunWatch } from '../watches/run-watch.js';
import type { Watch } from '../watches/watch.js';
import type { Watches } from '../watches/watches.js';

/** The questions about runs. A run that has been erased since it was viewed has nothing to tell. */
export class RunReader {
  readonly #tables: Tables;
  readonly #watches: Watches;

  constructor(tables: Tables, watches: Watches) {
    this.#tables = tables;
    this.#watches = watches;
  }

  get(id: string | null): Task<RunView | null> {
    return viewInSlices(this.#tables, this.#tables.runs.get(id));
  }

  rank(filter: RunFilter, ranking: Ranking, size: number, after: Rank | null): Task<RankedPage<RunView>> {
    return rankRuns(this.#tables, filter, ranking, size, after);
  }

  *title(view: RunView): Task<string | null> {
    const run = yield* runOfView(this.#tables, view);
    return run && (yield* runTitle(this.#tables, run));
  }

  *error(view: RunView): Task<string | null> {
    const run = yield* runOfView(this.#tables, view);
    return run && (yield* runError(this.#tables, run, view.status));
  }

  /** Its usage with its delegates'. */
  *totalUsage(view: RunView, meter?: Meter): Task<Usage> {
    const run = yield* runOfView(this.#tables, view);
    meter?.(0);
    const runs = run ? [...withDelegates(this.#tables, run)] : [];
    meter?.(runs.length);
    return totalUsageOf(this.#tables, runs);
  }

  *parent(view: RunView): Task<RunView | null> {
    const run = yield* runOfView(this.#tables, view);
    return run && (yield* viewInSlices(this.#tables, parentRunOf(this.#tables, run)));
  }

  *parentSpan(view: RunView): Task<SpanView | null> {
    const run = yield* runOfView(this.#tables, view);
    return run && (yield* viewSpanOf(this.#tables, delegatingEvent(this.#tables, run)));
  }

  /** The runs that it delegated to, oldest first. */
  *children(view: RunView): Task<RunView[]> {
    const run = yield* runOfView(this.#tables, view);
    return run ? yield* viewsInSlices(this.#tables, childRunsOf(this.#tables, run)) : [];
  }

  /**
   * Follows the runs that match a filter. One that leaves the filter is given once more.
   * @param since A position whose later changes are wanted too; null for only those to come.
   */
  watch(filter: RunFilter, since: number | null, wake: () => void): Watch<RunView> {
    return new RunWatch(this.#tables, this.#watches, filter, since, wake);
  }
}
