import type { PriceList } from '../../conventions/index.js';
import type { EventRecord } from '../header.js';
import { recordOf } from '../header.js';
import { LoadedPart } from '../hot/loaded-part.js';
import type { Run } from '../hot/run.js';
import { listed, TableRun } from '../hot/runs/table-run.js';
import { Tables } from '../hot/tables.js';
import type { ListedRun } from '../part/listed-run.js';
import { ready, type Task } from '../task.js';
import type { Archive } from './archive.js';
import { ColdIndex } from './cold-index.js';
import type { RunGroup } from './index-segment.js';
import { AWAITED, eventKey, runKey } from './keys.js';
import { Loader } from './loader.js';
import { IndexSnapshot } from './snapshot.js';

const SLICE_EVENTS = 1024;

/**
 * Finds where a run or an event is: in the hot index, or in a run group of the cold index. A run is always with its
 * delegates, so one of the two answers a question about it alone. What is in neither is looked for in the hot index.
 */
export class Parts {
  /** The hot index's tables. */
  readonly tables: Tables;
  readonly hot: LoadedPart;
  readonly cold = new ColdIndex();
  /** How much has been evicted, and still has rows in the hot tables. */
  readonly evicted = { runs: 0, events: 0 };
  readonly #loader: Loader | undefined;

  /** @param archive Without one, the cold index stays empty. */
  constructor(prices: PriceList, archive?: Archive) {
    this.tables = new Tables(prices);
    this.hot = new LoadedPart(this.tables);
    this.#loader = archive && new Loader(archive, prices);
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
    return this.evicted.runs > 0 && row !== 0 && this.tables.runOf(row).isEvicted ? 0 : row;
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
    return cold.last === 0 || this.ifHot(tables.events.find(id))
      ? []
      : cold.groupsWith(eventKey(id), AWAITED);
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
    if (position > this.cold.last || (runId !== undefined && this.hotRun(runId))) return ready(this.hot);
    return this.#partAmong(
      () => [this.cold.groupAt(position) ?? []].flat(),
      () => true,
    );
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
