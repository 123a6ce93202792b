import { labelValue } from '../../conventions/index.js';
import { now } from '../../core/time.js';
import { metadataMatcher } from '../../events/filter.js';
import { shortName } from '../../events/short-name.js';
import { RowList, sizeOf } from '../columns/row-list.js';
import type { Run } from '../run.js';
import { labelOf } from '../runs/labels.js';
import { parentRunOf, runDuration, runStatus } from '../runs/run-status.js';
import { ERROR_COUNT, MOST_REPEATS, STATUSES, type Status } from '../spans/span-table.js';
import type { Tables } from '../tables.js';
import { eachBody, type Task } from '../task.js';
import { RunTextSearch } from './run-text-search.js';
import { latestScores } from './runs.js';
import { TotalCosts } from './total-costs.js';

type Maybe<T> = T | null | undefined;

export type LabelFilter = Readonly<Record<string, string>>;

/** Fields combine with AND. A null, an empty string or an empty list does not filter. */
export interface RunFilter {
  id?: Maybe<string>;
  agentName?: Maybe<string>;
  threadId?: Maybe<string>;
  status?: Maybe<readonly Status[]>;
  hasErrors?: Maybe<boolean>;
  isRoot?: Maybe<boolean>;
  /** Of its first event. */
  metadata?: unknown;
  /** On its start: `since` is inclusive and `until` exclusive. */
  since?: Maybe<number>;
  until?: Maybe<number>;
  labels?: Maybe<LabelFilter>;
  text?: Maybe<string>;
  /** As `text`, or in its id, its agents or its events' types. */
  search?: Maybe<string>;
  /** On its latest score of that name. Both ends are inclusive. */
  score?: Maybe<{ name: string; min?: Maybe<number>; max?: Maybe<number> }>;
  /** With its delegates'. */
  minCost?: Maybe<number>;
  /** A running run counts its time so far. */
  minDurationMs?: Maybe<number>;
  /** Calls of one tool with the same arguments. */
  minRepeatedCalls?: Maybe<number>;
  /** Only the runs with these ids. One with `isRoot` counts as no delegate, whatever delegated to it. */
  among?: ReadonlyMap<string, { isRoot: boolean }> | undefined;
}

/** Each key, and the values that match: a long value as it was sent, or as `Run.labels` shows it. */
export function wantedLabels(labels: Maybe<LabelFilter>): [key: string, values: string[]][] {
  return Object.entries(labels ?? {})
    .filter(([, value]) => value !== '')
    .map(([key, value]) => [labelValue(key), [...new Set([labelValue(value), value])]]);
}

/** A filter made ready for matching. Queries and subscriptions both use it, so they agree. */
export class RunMatcher {
  readonly #labels: [key: string, values: string[]][];
  readonly #metadata: ReturnType<typeof metadataMatcher>;
  readonly #texts: RunTextSearch[] = [];
  readonly #costs: TotalCosts;
  /** The runs of `among`, kept in their last order so that sorting them again is quick. */
  #among: Run[] | undefined;

  /** @param remembers Whether the same runs will be asked about again, as by a subscription. */
  constructor(
    private readonly tables: Tables,
    readonly filter: RunFilter,
    remembers = false,
  ) {
    this.#costs = new TotalCosts(tables);
    this.#labels = wantedLabels(filter.labels);
    this.#metadata = metadataMatcher(filter.metadata);
    if (filter.text) this.#texts.push(new RunTextSearch(tables, filter.text, remembers));
    if (filter.search) this.#texts.push(new RunTextSearch(tables, filter.search, remembers, true));
  }

  /** The shortest lists of the run index that hold every match, and whether they hold nothing else. */
  candidates(): { lists: RowList[]; exact: boolean } {
    const { runIndex, runs, events } = this.tables;
    const { id, threadId, status, labels, metadata, among, ...others } = this.filter;
    const choices = this.#labels.map(([key, values]) =>
      values.flatMap((value) => runIndex.byLabel.get(key)?.get(value) ?? []),
    );
    const run = id ? runs.get(id) : undefined;
    if (id) choices.push(run && runIndex.runAt(run.row) === run ? [RowList.of([run.row])] : []);
    if (threadId) choices.push([runIndex.threads.runs.get(events.names.find(threadId))]);
    if (status?.length)
      choices.push(runIndex.byStatus.filter((_, at) => status.includes(STATUSES[at] as Status)));
    const lists = choices.reduce((a, b) => (sizeOf(b) <= sizeOf(a) ? b : a), [runIndex.all]);
    if (among)
      return { lists: among.size < sizeOf(lists) ? [this.#listed(among.keys())] : lists, exact: false };
    const indexed = !this.#metadata && Object.values(others).every((value) => value == null || value === '');
    return { lists, exact: indexed && choices.length <= 1 };
  }

  /** Those of some runs that match. The run index must have their labels current. */
  *select(runs: readonly Run[]): Task<Run[]> {
    const { tables } = this;
    let matching: Run[] = [];
    for (const run of runs) {
      if (!run.upToDate && run.id !== null) yield* tables.updater.updateInSlices(run);
      if (this.matchesIndex(run)) matching.push(run);
    }
    if (this.#metadata) {
      const refs = matching.flatMap((run) => (run.erased ? [] : { ...tables.record(run.first), run }));
      matching = [];
      yield* eachBody(refs, ({ run }, body) => void (this.#metadata?.(body.metadata) && matching.push(run)));
    }
    for (const text of this.#texts) {
      const found: Run[] = [];
      for (const run of matching) if (yield* text.matches(run)) found.push(run);
      matching = found;
    }
    return matching.filter((run) => !run.erased);
  }

  /** Tests all that needs no body. */
  matchesIndex(run: Run): boolean {
    const { tables, filter } = this;
    const { events, spans } = tables;
    if (run.id === null || run.erased || (filter.id && run.id !== filter.id)) return false;
    if (filter.among && !filter.among.has(run.id)) return false;
    const startedAt = events.timestamp.get(run.first);
    if (startedAt < (filter.since ?? startedAt) || startedAt >= (filter.until ?? Infinity)) return false;
    tables.updater.update(run);
    const total = (which: number) => spans.total(run.root, which);
    return (
      this.#labels.every(([key, values]) => values.includes(labelOf(run.labels, key) ?? '')) &&
      (!filter.agentName || run.agents.includes(events.names.find(filter.agentName))) &&
      (!filter.threadId || events.threadOf(run.threadRow) === events.names.find(filter.threadId)) &&
      (!filter.status?.length || filter.status.includes(runStatus(tables, run, now()))) &&
      (filter.hasErrors == null || filter.hasErrors === total(ERROR_COUNT) > 0) &&
      (filter.isRoot == null || filter.isRoot === (this.countsAsRoot(run) || !parentRunOf(tables, run))) &&
      (filter.minRepeatedCalls == null || total(MOST_REPEATS) >= filter.minRepeatedCalls) &&
      (filter.minDurationMs == null || this.#durationMs(run) >= filter.minDurationMs) &&
      (!filter.score?.name || this.hasScoreIn(latestScores(tables, run))) &&
      (filter.minCost == null || this.#costs.reaches(run, filter.minCost))
    );
  }

  countsAsRoot(run: Run): boolean {
    return this.filter.among?.get(run.id as string)?.isRoot === true;
  }

  /** Whether one of these scores has the filter's name and lies in its range. */
  hasScoreIn(rows: readonly number[]): boolean {
    const { events } = this.tables;
    const { name = '', min, max } = this.filter.score ?? {};
    return rows.some((row) => {
      const value = events.score.get(row);
      const named = events.names.text(events.name.get(row)) === shortName(name);
      return named && value >= (min ?? value) && value <= (max ?? value);
    });
  }

  #listed(ids: Iterable<string>): RowList {
    const { runs, runIndex } = this.tables;
    this.#among ??= [...ids].flatMap((id) => runs.get(id) ?? []);
    this.#among.sort((a, b) => runIndex.byStart.compare(a.row, b.row));
    return RowList.of(this.#among.filter((run) => runIndex.runAt(run.row) === run).map(({ row }) => row));
  }

  #durationMs(run: Run): number {
    const at = now();
    const status = runStatus(this.tables, run, at);
    const soFar = at - this.tables.events.timestamp.get(run.first);
    return (status === 'RUNNING' ? soFar : (runDuration(this.tables, run, status) ?? NaN)) / 1000;
  }
}
