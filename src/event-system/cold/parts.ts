import type { PriceList } from '../../conventions/index.js';
import type { EventRecord } from '../header.js';
import { recordOf } from '../header.js';
import type { Excerpts } from '../hot/content/excerpts.js';
import type { Summary } from '../hot/content/run-summaries.js';
import { LoadedPart } from '../hot/loaded-part.js';
import type { Run } from '../hot/run.js';
import { listed, TableRun } from '../hot/runs/table-run.js';
import { isContext, spanOfEvent, spanRow } from '../hot/spans/span-view.js';
import { Tables } from '../hot/tables.js';
import { type Chunk, chunkRunKey } from '../part/chunk.js';
import type { ListedRun } from '../part/listed-run.js';
import { ready, type Task } from '../task.js';
import type { Archive } from './archive.js';
import { anchorEvents } from './chunks/anchor-events.js';
import { ChunkMoves } from './chunks/chunk-moves.js';
import { ColdIndex } from './cold-index.js';
import type { RunSummary } from './columns/summary-columns.js';
import { chunkOf, type RunGroup } from './index-segment.js';
import { eventKey, runKey } from './keys.js';
import { Loader } from './loader.js';
import { IndexSnapshot } from './snapshot.js';

const SLICE_EVENTS = 1024;

export interface LoadableChunk {
  chunk: Chunk;
  /** At least the types of its events; undefined if they are not known. */
  types: string[] | undefined;
  /** Of its events, in log order. */
  positions(): number[];
  /** It works also once the chunk has moved. */
  load(): Task<LoadedPart>;
}

/**
 * Finds where a run or an event is: in the hot index, or in a run group of the cold index. A run is always with its
 * delegates, so one of the two answers a question about it alone. What is in neither is looked for in the hot index.
 * A long run may be hot and have chunks in the cold index. Each of those answers for its own events and spans.
 */
export class Parts {
  /** The hot index's tables. */
  readonly tables: Tables;
  readonly hot: LoadedPart;
  readonly cold = new ColdIndex();
  /** How much has been evicted, and still has rows in the hot tables. */
  readonly evicted = { runs: 0, events: 0 };
  readonly chunkMoves: ChunkMoves;
  readonly #loader: Loader | undefined;

  /** @param archive Without one, the cold index stays empty. */
  constructor(prices: PriceList, archive?: Archive) {
    this.tables = new Tables(prices);
    this.tables.sizes = archive?.sizes;
    this.hot = new LoadedPart(this.tables);
    this.chunkMoves = new ChunkMoves(this.tables, this.cold, this.evicted);
    this.#loader = archive && new Loader(archive, this);
    if (archive) this.tables.chunkEvents = (span, wanted) => anchorEvents(this, span, wanted);
  }

  get loader(): Loader {
    return this.#loader as Loader;
  }

  snapshot(): IndexSnapshot {
    return new IndexSnapshot(this);
  }

  /** A snapshot for questions about runs. The hot run index is current when it is returned. */
  *runSnapshot(): Task<IndexSnapshot> {
    // Taken first, so that every run which it takes from the hot index is listed there.
    const snapshot = this.snapshot();
    yield* this.tables.runIndex.refresh();
    return snapshot;
  }

  /** The same for questions about spans. The chunks that late events have changed are in memory by then. */
  *spanSnapshot(): Task<IndexSnapshot> {
    for (const { all } of [...this.tables.chunks.values()]) {
      const [chunk] = all;
      const run = chunk && this.chunkMoves.runOf(chunk);
      if (run && !run.upToDate) yield* this.tables.updater.updateInSlices(run);
    }
    return yield* this.runSnapshot();
  }

  /** The greatest position in the cold index; 0 if that is empty. */
  get lastColdPosition(): number {
    return this.cold.last;
  }

  /** At least as many runs as there are. */
  get runCountBound(): number {
    return this.tables.runs.size + this.cold.runs;
  }

  hotRun(id: string | null): Run | undefined {
    const run = this.tables.runs.get(id);
    return run?.isEvicted ? undefined : run;
  }

  /** The same row if its event is hot, else 0. */
  ifHot(row: number): number {
    if (this.evicted.events === 0 || row === 0) return row;
    return this.tables.runOf(row).isEvicted || this.chunkMoves.hasLeft(row) ? 0 : row;
  }

  /** Whether there is an event at a position. */
  holds(position: number): boolean {
    return this.ifHot(this.tables.rowAt(position)) !== 0 || this.cold.groupAt(position) !== null;
  }

  /** When the last event at or before a position was received, of those not erased; 0 if there is none. */
  receivedAtOf(position: number): number {
    const { events } = this.tables;
    const row = this.tables.rowUpTo(position);
    return this.cold.receivedAtOf(events.position.get(row), position) ?? events.receivedAt.get(row);
  }

  /** The run groups that may hold a run; none if it is hot. */
  groupsOfRun(id: string | null): readonly RunGroup[] {
    const { cold } = this;
    return cold.last === 0 || id === null || this.hotRun(id) ? [] : cold.groupsWith(runKey(id));
  }

  /** The run groups that may hold an event; none if it is hot. */
  groupsOfEvent(id: string): readonly RunGroup[] {
    const { cold, tables } = this;
    return cold.last === 0 || this.ifHot(tables.events.find(id)) ? [] : cold.groupsWith(eventKey(id), true);
  }

  ofRun(id: string | null): Task<LoadedPart> {
    return this.#partAmong(
      () => this.groupsOfRun(id),
      ({ runs }) => runs.has(id),
    );
  }

  ofEvent(id: string): Task<LoadedPart> {
    return this.#partAmong(
      () => this.groupsOfEvent(id),
      ({ events }) => events.find(id) !== 0,
    );
  }

  /** @param runId Of the event at that position, if it is known. */
  at(position: number, runId?: string | null): Task<LoadedPart> {
    const run = runId === undefined ? undefined : this.hotRun(runId);
    if (position > this.cold.last || (run && (!run.isCut || this.ifHot(this.tables.rowAt(position)))))
      return ready(this.hot);
    return this.#coldAt(position);
  }

  /** The part that answers for an event's span, and that span's row there, with its run up to date. */
  *spanOf(event: EventRecord): Task<[LoadedPart, number]> {
    const part = yield* this.at(event.position, event.runId);
    const { tables } = part;
    const span = yield* spanRow(tables, event);
    const start = tables.spans.start.get(span);
    if (!isContext(tables, start)) return [part, span];
    return [this.hot, spanOfEvent(this.tables, this.tables.rowAt(tables.events.position.get(start)))];
  }

  /** The chunks of a run that have no rows in the hot tables now, in log order. */
  chunksOf(run: Run): LoadableChunk[] {
    const { chunks } = run;
    const all = (chunks ? this.cold.chunksOf(chunkRunKey(run)) : []).map((group) => ({
      chunk: chunkOf(group) as Chunk,
      types: group.segment.summary.inventory?.types.map(([type]) => type),
      positions: () => group.segment.positionsOf(group.index),
      load: () => this.loader.group(group),
    }));
    return all.filter(({ chunk }) => chunks?.has(chunk)).sort((a, b) => a.chunk.first - b.chunk.first);
  }

  /** A run as lists know it, which in the cold index takes only its segment's columns. */
  *run(id: string | null): Task<ListedRun | null> {
    if (id === null) return null;
    const found = yield* this.#search(
      () => this.groupsOfRun(id),
      ({ segment }) => this.loader.columns(segment, 'runs'),
      (columns) => columns.withId(id) !== null,
    );
    if (found) return found.withId(id);
    const run = this.hotRun(id);
    return run?.isListed ? listed(this.tables, run) : null;
  }

  get excerpts(): Excerpts {
    return this.hot.excerpts;
  }

  hotSummaryOf(id: string, lastPosition: number): Summary | undefined {
    const run = this.hotRun(id);
    return run && listed(this.tables, run).lastPosition === lastPosition
      ? this.hot.summaries.final(run)
      : undefined;
  }

  /** What its segment holds of the title and the answer of a run; null unless the run is cold. */
  *summaryOf(firstPosition: number): Task<RunSummary | null> {
    const group = this.cold.groupAt(firstPosition);
    const summaries = group && (yield* this.loader.columns(group.segment, 'summaries'));
    return summaries && group.segment.has(group.index) ? summaries.of(firstPosition) : null;
  }

  /** A run with its events and spans; null if it has been erased. */
  *inTables({ id, firstPosition }: { id: string | null; firstPosition: number }): Task<TableRun | null> {
    const { tables } = yield* this.at(firstPosition, id);
    const run = tables.runs.get(id);
    return run?.firstPosition === firstPosition ? listed(tables, run) : null;
  }

  /** As {@link inTables}, but a run that is in tables already is taken as it is. */
  withEvents(run: ListedRun): Task<TableRun | null> {
    return run instanceof TableRun ? ready(run) : this.inTables(run);
  }

  /**
   * A task for each of the tables that may hold an event or its children, the hot ones first. They are all chosen
   * now, so a run group that moves while they are read is in one of them.
   */
  tablesNaming(id: string): Task<Tables>[] {
    return [ready(this.tables), ...this.cold.groupsWith(eventKey(id)).map((group) => this.#tablesOf(group))];
  }

  /** The events at some positions of the cold index, less those that have been erased. */
  *coldRecords(positions: readonly number[]): Task<Map<number, EventRecord>> {
    const records = new Map<number, EventRecord>();
    for (const header of yield* this.loader.headers(positions)) {
      if (this.holds(header.position)) records.set(header.position, recordOf(header));
      if (records.size % SLICE_EVENTS === 0) yield;
    }
    return records;
  }

  *#coldAt(position: number): Task<LoadedPart> {
    const candidates = () => [this.cold.groupAt(position) ?? []].flat();
    // A late event may have changed a chunk, which then comes back.
    const [chunk] = candidates().map(chunkOf);
    const run = chunk && this.chunkMoves.runOf(chunk);
    if (run && !run.upToDate) yield* this.tables.updater.updateInSlices(run);
    return yield* this.#partAmong(candidates, () => true);
  }

  *#tablesOf(group: RunGroup): Task<Tables> {
    return (yield* this.loader.group(group)).tables;
  }

  *#partAmong(candidates: () => readonly RunGroup[], holds: (tables: Tables) => boolean): Task<LoadedPart> {
    const load = (group: RunGroup) => this.loader.group(group);
    return (yield* this.#search(candidates, load, ({ tables }) => holds(tables))) ?? this.hot;
  }

  /** What the first candidate that `fits` has loaded. If anything moves during a load, it looks again. */
  *#search<T>(
    candidates: () => readonly RunGroup[],
    load: (group: RunGroup) => Task<T>,
    fits: (loaded: T) => boolean,
  ): Task<T | null> {
    for (let epoch = 0; epoch !== this.cold.epoch; ) {
      ({ epoch } = this.cold);
      for (const group of candidates()) {
        const loaded = yield* load(group);
        if (fits(loaded) && group.segment.has(group.index)) return loaded;
      }
    }
    return null;
  }
}
