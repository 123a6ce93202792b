import type { PriceList } from '../../conventions/index.js';
import type { EventRecord } from '../header.js';
import { recordOf } from '../header.js';
import { Part } from '../hot/loaded-part.js';
import type { Run } from '../hot/run.js';
import { listed, TableRun } from '../hot/runs/table-run.js';
import { Tables } from '../hot/tables.js';
import type { ListedRun } from '../part/listed-run.js';
import { ready, type Task } from '../task.js';
import type { Archive } from './archive.js';
import { Shelf } from './cold-index.js';
import type { Family } from './index-segment.js';
import { AWAITED, eventKey, runKey } from './keys.js';
import { Loader } from './loader.js';
import { Snapshot } from './snapshot.js';

const SLICE_EVENTS = 1024;

/**
 * Finds where a run or an event is: among the open runs in memory, or on the shelf. Links never lead from one part
 * to another, so a question about one thing is answered by its part alone. What is nowhere is looked for in the open part.
 */
export class Parts {
  /** The open part's. */
  readonly tables: Tables;
  readonly open: Part;
  readonly shelf = new Shelf();
  /** What is in the open part's tables, but counts as on the shelf. */
  readonly away = { runs: 0, events: 0 };
  readonly #loader: Loader | undefined;

  /** @param archive Without one, the shelf stays empty. */
  constructor(prices: PriceList, archive?: Archive) {
    this.tables = new Tables(prices);
    this.open = new Part(this.tables);
    this.#loader = archive && new Loader(archive, prices);
  }

  get loader(): Loader {
    return this.#loader as Loader;
  }

  snapshot(): Snapshot {
    return new Snapshot(this);
  }

  /** A snapshot for questions about runs. The hot run index is current when it is returned. */
  *runSnapshot(): Task<Snapshot> {
    // Taken first, so that every run which it takes from the hot index is listed there.
    const snapshot = this.snapshot();
    yield* this.tables.runIndex.refresh();
    return snapshot;
  }

  /** The greatest position in the cold index; 0 if that is empty. */
  get lastColdPosition(): number {
    return this.shelf.last;
  }

  /** At least as many runs as there are. */
  get runCountBound(): number {
    return this.tables.runs.size + this.shelf.runs;
  }

  openRun(id: string | null): Run | undefined {
    const run = this.tables.runs.get(id);
    return run?.isAway ? undefined : run;
  }

  /** The same row if its event is open, else 0. */
  ifOpen(row: number): number {
    return this.away.runs > 0 && row !== 0 && this.tables.runOf(row).isAway ? 0 : row;
  }

  /** Whether there is an event at a position. */
  holds(position: number): boolean {
    return this.ifOpen(this.tables.rowAt(position)) !== 0 || this.shelf.familyAt(position) !== null;
  }

  /** When the last event at or before a position was received, of those not erased; 0 if there is none. */
  receivedAtOf(position: number): number {
    const { events } = this.tables;
    const row = this.tables.rowUpTo(position);
    return this.shelf.receivedAtOf(events.position.get(row), position) ?? events.receivedAt.get(row);
  }

  /** The families that may hold a run; none if it is open. */
  familiesOfRun(id: string | null): readonly Family[] {
    const { shelf } = this;
    return shelf.last === 0 || id === null || this.openRun(id) ? [] : shelf.familiesWith(runKey(id));
  }

  /** The families that may hold an event; none if it is open. */
  familiesOfEvent(id: string): readonly Family[] {
    const { shelf, tables } = this;
    return shelf.last === 0 || this.ifOpen(tables.events.find(id))
      ? []
      : shelf.familiesWith(eventKey(id), AWAITED);
  }

  ofRun(id: string | null): Task<Part> {
    return this.#partAmong(
      () => this.familiesOfRun(id),
      ({ runs }) => runs.has(id),
    );
  }

  ofEvent(id: string): Task<Part> {
    return this.#partAmong(
      () => this.familiesOfEvent(id),
      ({ events }) => events.find(id) !== 0,
    );
  }

  /** @param runId Of the event at that position, if it is known. */
  at(position: number, runId?: string | null): Task<Part> {
    if (position > this.shelf.last || (runId !== undefined && this.openRun(runId))) return ready(this.open);
    return this.#partAmong(
      () => [this.shelf.familyAt(position) ?? []].flat(),
      () => true,
    );
  }

  /** A run as lists know it, which on the shelf takes only its volume's sheet. */
  *run(id: string | null): Task<ListedRun | null> {
    if (id === null) return null;
    const shelved = yield* this.#search(
      () => this.familiesOfRun(id),
      ({ volume }) => this.loader.sheet(volume, 'runs'),
      (sheet) => sheet.withId(id) !== null,
    );
    if (shelved) return shelved.withId(id);
    const run = this.openRun(id);
    return run?.isListed ? listed(this.tables, run) : null;
  }

  /** A run with its events and spans; null if it has been erased. */
  *inTables({ id, origin }: { id: string | null; origin: number }): Task<TableRun | null> {
    const { tables } = yield* this.at(origin, id);
    const run = tables.runs.get(id);
    return run?.origin === origin ? listed(tables, run) : null;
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
    return [
      ready(this.tables),
      ...this.shelf.familiesWith(eventKey(id)).map((family) => this.#tablesOf(family)),
    ];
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

  *#tablesOf(family: Family): Task<Tables> {
    return (yield* this.loader.family(family)).tables;
  }

  *#partAmong(candidates: () => readonly Family[], holds: (tables: Tables) => boolean): Task<Part> {
    const load = (family: Family) => this.loader.family(family);
    return (yield* this.#search(candidates, load, ({ tables }) => holds(tables))) ?? this.open;
  }

  /** What the first candidate that `fits` has loaded. If anything moves during a load, it looks again. */
  *#search<T>(
    candidates: () => readonly Family[],
    load: (family: Family) => Task<T>,
    fits: (loaded: T) => boolean,
  ): Task<T | null> {
    for (let epoch = 0; epoch !== this.shelf.epoch; ) {
      ({ epoch } = this.shelf);
      for (const family of candidates()) {
        const loaded = yield* load(family);
        if (fits(loaded) && family.volume.has(family.index)) return loaded;
      }
    }
    return null;
  }
}
