import { HotPart } from '../hot/hot-part.js';
import type { HotSnapshot } from '../hot/hot-snapshot.js';
import { type Run, wasEvictedAt } from '../hot/run.js';
import { listed, type TableRun } from '../hot/runs/table-run.js';
import type { Tables } from '../hot/tables.js';
import type { Selection } from '../part/event-source.js';
import type { PartList } from '../part/index-part.js';
import type { RunFilter, RunSelector } from '../part/run-filter.js';
import { STATUSES } from '../part/status.js';
import type { ColdIndex } from './cold-index.js';
import { ColdPart } from './cold-part.js';
import type { IndexSegment } from './index-segment.js';
import type { KeyFilter } from './keys.js';
import { conflictKey, labelKey, runKey, threadKey, toolKey } from './keys.js';
import type { Loader } from './loader.js';

/** What a snapshot is taken of. */
interface Indexes {
  readonly tables: Tables;
  readonly cold: ColdIndex;
  readonly loader: Loader;
  /** How many events have been evicted, and still have rows in the hot tables. */
  readonly evicted: { readonly events: number };
}

/**
 * Which runs were hot and which were in each segment when a query began. However they move later, it meets each once.
 *
 * The methods that give parts put the hot part first. They leave out the segments whose metadata rules out a match.
 */
export class IndexSnapshot implements HotSnapshot {
  readonly segments: readonly IndexSegment[];
  readonly epoch: number;
  readonly #filter: KeyFilter;
  #hot: HotPart | undefined;

  constructor(private readonly indexes: Indexes) {
    ({ segments: this.segments, epoch: this.epoch, filter: this.#filter } = indexes.cold);
  }

  get seesAll(): boolean {
    const { evicted, cold } = this.indexes;
    return evicted.events === 0 && cold.epoch === this.epoch;
  }

  sees(run: Run): boolean {
    return !wasEvictedAt(run.moves, this.epoch);
  }

  seesEvent(row: number): boolean {
    const { tables } = this.indexes;
    return this.sees(tables.runOf(row)) && !wasEvictedAt(tables.rowMoves.get(row), this.epoch);
  }

  /** The hot runs that may have chunks in its segments. */
  get cutRuns(): TableRun[] {
    const { tables } = this.indexes;
    const all = new Map(this.segments.flatMap(({ cutRuns }) => [...cutRuns]));
    return [...all].flatMap(([firstPosition, id]) => {
      const run = tables.runs.get(id);
      return run?.isListed && run.firstPosition === firstPosition ? listed(tables, run) : [];
    });
  }

  get hot(): HotPart {
    this.#hot ??= new HotPart(this.indexes.tables, this);
    return this.#hot;
  }

  partOf(segment: IndexSegment): ColdPart {
    return new ColdPart(segment, this.epoch, this.indexes.loader);
  }

  all(): PartList {
    return this.#parts(this.segments);
  }

  withEvents(selection: Selection): PartList {
    const { runId } = selection.filter;
    // A run that is whole is asked about alone.
    const mayHaveRun = ({ cutRuns }: IndexSegment) => [...cutRuns.values()].includes(runId);
    return this.#parts(
      this.#withEvents(selection, runId === null ? this.segments : this.segments.filter(mayHaveRun)),
    );
  }

  withRuns(runs: RunSelector): PartList {
    return this.#parts(this.segmentsWithRuns(runs));
  }

  withThread(id: string): PartList {
    return this.#parts(this.#having([threadKey(id)], this.segments));
  }

  withLabelKey(key: string): PartList {
    return this.#parts(
      this.segments.filter(({ summary }) => summary.inventory?.labelKeys.includes(key) ?? true),
    );
  }

  /** The parts that may have a run whose events give two values for one of these keys. */
  withConflict(keys: readonly string[]): PartList {
    return this.#parts(this.#having(keys.map(conflictKey), this.segments));
  }

  /**
   * The segments of chunks, which the methods that take runs leave out.
   * @param runs The keys of the only runs to look for; null for all.
   */
  withChunks(
    runs: ReadonlySet<number> | null,
    filter: Pick<RunFilter, 'threadId' | 'since' | 'until'>,
  ): ColdPart[] {
    const segments = this.segments.filter(({ cutRuns }) =>
      [...cutRuns.keys()].some((key) => runs?.has(key) ?? true),
    );
    return this.#withWork(segments, filter).map((segment) => this.partOf(segment));
  }

  withFailures(selection: Selection, runs: RunSelector): PartList {
    const segments = this.#withEvents(selection, this.segmentsWithRuns(runs));
    return this.#parts(segments.filter(({ summary }) => summary.failures > 0));
  }

  withSpans(runs: RunSelector, filter: Pick<RunFilter, 'threadId' | 'since' | 'until'>): PartList {
    return this.#parts(this.#withWork(this.segmentsWithRuns(runs), filter));
  }

  segmentsWithRuns({ filter, labels }: RunSelector): readonly IndexSegment[] {
    const { id, threadId, status, among, hasErrors, since, until } = filter;
    let { segments } = this;
    if (segments.length === 0) return segments;
    if (id) segments = this.#having([runKey(id)], segments);
    if (threadId) segments = this.#having([threadKey(threadId)], segments);
    for (const [key, values] of labels) {
      const keys = values.map((value) => labelKey(key, value));
      segments = this.#having(keys, segments);
    }
    if (among) segments = this.#having([...among.keys()].map(runKey), segments);
    return segments.filter(
      ({ hasChunks, summary: { startedAt, statuses, failures } }) =>
        !hasChunks &&
        startedAt[1] >= (since ?? -Infinity) &&
        startedAt[0] < (until ?? Infinity) &&
        (!hasErrors || failures > 0) &&
        (!status?.length || status.some((each) => statuses[STATUSES.indexOf(each)])),
    );
  }

  #withWork(
    among: readonly IndexSegment[],
    { threadId, since, until }: Pick<RunFilter, 'threadId' | 'since' | 'until'>,
  ): readonly IndexSegment[] {
    return (threadId ? this.#having([threadKey(threadId)], among) : among).filter(
      ({ summary: { timestamps } }) =>
        timestamps[1] >= (since ?? -Infinity) && timestamps[0] < (until ?? Infinity),
    );
  }

  #withEvents({ filter, head, within }: Selection, among: readonly IndexSegment[]): readonly IndexSegment[] {
    const { threadId, toolName, agentName, matchesType, since, until } = filter;
    let segments = among;
    if (threadId !== null) segments = this.#having([threadKey(threadId)], segments);
    if (toolName !== null) segments = this.#having([toolKey(toolName)], segments);
    return segments.filter((segment) => {
      const { timestamps, inventory } = segment.summary;
      return (
        segment.first <= head &&
        timestamps[1] >= since &&
        timestamps[0] < until &&
        (agentName === null || (inventory?.agents.some(([name]) => name === agentName) ?? true)) &&
        (!matchesType || (inventory?.types.some(([type]) => matchesType(type)) ?? true)) &&
        (!within ||
          !('positions' in within) ||
          within.positions.some((position) => segment.rowAt(position) >= 0))
      );
    });
  }

  /** Those of some segments that may have one of these keys. */
  #having(keys: readonly number[], segments: readonly IndexSegment[]): readonly IndexSegment[] {
    const possible = keys.filter((key) => this.#filter.mayHave(key));
    if (possible.length === 0) return [];
    return segments.filter((segment) => possible.some((key) => segment.keys.tagsOf(key).length > 0));
  }

  #parts(segments: readonly IndexSegment[]): PartList {
    return [this.hot, ...segments.map((segment) => this.partOf(segment))];
  }
}
