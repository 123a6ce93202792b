import type { EventRecord } from '../header.js';
import { type LabelValue, labelKeys, labelValues } from '../queries/label-inventory.js';
import { errorCountOf } from '../queries/passed-on.js';
import type { Rank, RankedPage, Ranking } from '../queries/ranking.js';
import { runAnswer, runError, Titles } from '../queries/run-content.js';
import { type RunFilter, RunMatcher } from '../queries/run-filter.js';
import { rankRuns, scanRuns } from '../queries/run-search.js';
import { type RunGroup, type RunStats, runStats, runStatsBy } from '../queries/run-stats.js';
import { type RunTies, tiesOf } from '../queries/run-ties.js';
import {
  childRunsOf,
  latestScores,
  type RunView,
  runOfView,
  usageOfRuns,
  viewInSlices,
  viewsInSlices,
  withDelegates,
} from '../queries/runs.js';
import { type SpanView, viewSpanOf } from '../queries/spans.js';
import type { StreamedText } from '../queries/streamed-text.js';
import type { Grouping } from '../queries/tally.js';
import type { Run } from '../run.js';
import { pairsOf } from '../runs/labels.js';
import { delegatingEvent, parentRunOf } from '../runs/run-status.js';
import type { Usage } from '../spans/amounts.js';
import { TITLE } from '../spans/span-table.js';
import type { Tables } from '../tables.js';
import { type Meter, ready, type Task } from '../task.js';
import { ErasureWatch } from '../watches/erasure-watch.js';
import { RunWatch } from '../watches/run-watch.js';
import type { Watch } from '../watches/watch.js';
import type { Watches } from '../watches/watches.js';

export interface Score {
  name: string;
  value: number;
  event: EventRecord;
}

/** The questions about runs. A run that has been erased since it was viewed has nothing to tell. */
export class RunReader {
  readonly #tables: Tables;
  readonly #watches: Watches;

  readonly #streams: StreamedText;
  readonly #titles: Titles;

  constructor(tables: Tables, watches: Watches, streams: StreamedText) {
    this.#streams = streams;
    this.#titles = new Titles(tables);
    watches.onErased.add((run) => this.#titles.forget(run));
    this.#tables = tables;
    this.#watches = watches;
  }

  get(id: string | null): Task<RunView | null> {
    return viewInSlices(this.#tables, this.#tables.runs.get(id));
  }

  /** What ties a run to a thread, to labels and to a parent. Unlike `get`, it needs no spans for a run that is no delegate. */
  ties(id: string | null): Task<RunTies | null> {
    return ready(tiesOf(this.#tables, this.#tables.runs.get(id)));
  }

  rank(filter: RunFilter, ranking: Ranking, size: number, after: Rank | null): Task<RankedPage<RunView>> {
    return rankRuns(this.#tables, new RunMatcher(this.#tables, filter), ranking, size, after);
  }

  /** Over the matching runs that are no delegates, each with its delegates' usage. */
  stats(filter: RunFilter): Task<RunStats> {
    return runStats(this.#tables, new RunMatcher(this.#tables, filter));
  }

  statsBy(filter: RunFilter, grouping: Grouping): Task<RunGroup[]> {
    return runStatsBy(this.#tables, new RunMatcher(this.#tables, filter), grouping);
  }

  /** The matching runs and their delegates, each delegate before the run that it inherits its labels from. */
  *withDelegates(filter: RunFilter): Task<{ id: string; eventCount: number }[]> {
    const tables = this.#tables;
    const found = new Map<string, number>();
    yield* scanRuns(tables, new RunMatcher(tables, filter), (run) => {
      if (found.has(run.id as string)) return;
      const isNew = ({ id }: Run) => !found.has(id as string);
      for (const { id, byTime } of [...withDelegates(tables, run, isNew)].reverse())
        found.set(id as string, byTime.size);
    });
    return [...found].map(([id, eventCount]) => ({ id, eventCount }));
  }

  labelKeys(): Task<string[]> {
    return labelKeys(this.#tables);
  }

  /** The most common first. */
  labelValues(key: string, prefix: string, count: number): Task<LabelValue[]> {
    return labelValues(this.#tables, key, prefix, count);
  }

  /** Its own, and those of the runs above it. */
  *labels(view: RunView): Task<Record<string, string>> {
    const run = yield* runOfView(this.#tables, view);
    if (run) yield* this.#tables.runIndex.refreshLine(run);
    return Object.fromEntries(pairsOf(run?.labels ?? []));
  }

  /**
   * The latest of each name, by name.
   * @param holdersOnly As if only the holders of scoped tokens had scored it.
   */
  *scores(view: RunView, holdersOnly = false): Task<Score[]> {
    const tables = this.#tables;
    const run = yield* runOfView(tables, view);
    const { names, name, score } = tables.events;
    return (run ? latestScores(tables, run, holdersOnly) : []).map((row) => ({
      name: names.text(name.get(row)) as string,
      value: score.get(row),
      event: tables.record(row),
    }));
  }

  /** @param onlyIfSure Passes over spans that a tool which has yet to arrive may turn out to hold. */
  *answer(view: RunView, meter?: Meter, onlyIfSure = false): Task<string | null> {
    const run = yield* runOfView(this.#tables, view);
    return run && (yield* runAnswer(this.#tables, this.#streams, run, meter, onlyIfSure));
  }

  *title(view: RunView): Task<string | null> {
    const run = yield* runOfView(this.#tables, view);
    return run && (yield* this.#titles.of(run));
  }

  /** The event that its title comes from. */
  *titleEvent(view: RunView): Task<EventRecord | null> {
    const run = yield* runOfView(this.#tables, view);
    const row = run && this.#tables.spans.total(run.root, TITLE);
    return row ? this.#tables.record(row) : null;
  }

  *error(view: RunView): Task<string | null> {
    const run = yield* runOfView(this.#tables, view);
    return run && (yield* runError(this.#tables, run, view.status));
  }

  /** Its failures with its delegates'. */
  *totalErrorCount(view: RunView, meter?: Meter): Task<number> {
    const run = yield* runOfView(this.#tables, view);
    meter?.(0);
    const runs = run ? [...withDelegates(this.#tables, run)] : [];
    meter?.(runs.length);
    return errorCountOf(this.#tables, runs);
  }

  /** Its usage with its delegates'. */
  *totalUsage(view: RunView, meter?: Meter): Task<Usage> {
    const run = yield* runOfView(this.#tables, view);
    meter?.(0);
    const runs = run ? [...withDelegates(this.#tables, run)] : [];
    meter?.(runs.length);
    return usageOfRuns(this.#tables, runs).usage;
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

  /** Gives the id of each run that is erased from now on. */
  watchErasures(wake: () => void): Watch<string> {
    return new ErasureWatch(this.#watches, wake);
  }
}
