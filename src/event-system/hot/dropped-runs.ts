import type { BodyRef } from '../header.js';
import type { Task } from '../task.js';
import type { Run } from './run.js';
import type { RunTables } from './run-tables.js';

const SLICE_EVENTS = 512;

interface FreeingTables extends RunTables {
  freeRows(rows: readonly number[]): void;
  freeRun(run: Run): void;
}

/**
 * Frees the rows of runs that are erased or evicted. Such a run is hidden at once, however long it is, and its rows are
 * then freed in slices. Where erased events were in the log is kept, so that the store can remove them there too.
 */
export class DroppedRuns {
  /** The runs that still have rows, each with its first event; null for one that has only moved to the cold index. */
  readonly #hidden = new Map<Run, BodyRef | null>();
  #cleared: BodyRef[] = [];

  constructor(private readonly tables: FreeingTables) {}

  /** Whether the indexes still list events of dropped runs. */
  get pending(): boolean {
    return this.#hidden.size > 0;
  }

  /** How many events {@link take} would give. */
  get count(): number {
    return this.#cleared.length;
  }

  add(run: Run): void {
    this.tables.events.hiddenRuns.add(run.root);
    this.#hidden.set(run, run.isEvicted ? null : this.#refOf(run.byPosition.first));
  }

  /** Takes erased events that had no rows. */
  addCleared(refs: readonly BodyRef[]): void {
    for (const ref of refs) this.#cleared.push(ref);
  }

  /** Frees up to `count` rows, each run's latest first. */
  clear(count: number): void {
    const { tables } = this;
    const rows: number[] = [];
    for (const run of this.#hidden.keys()) {
      if (rows.length >= count) break;
      for (const row of run.byPosition.slice(null, tables.events.byPosition, count - rows.length, true))
        rows.push(row);
    }
    this.clearRows(rows);
    for (const [run, first] of this.#hidden) {
      if (run.byTime.size > 0) return;
      if (first) this.#cleared.push(first);
      this.#hidden.delete(run);
      tables.events.hiddenRuns.delete(run.root);
      tables.freeRun(run);
    }
  }

  *clearAll(): Task<void> {
    for (; this.pending; yield) this.clear(SLICE_EVENTS);
  }

  clearRows(rows: readonly number[]): void {
    const { tables } = this;
    for (const row of rows) {
      const first = this.#hidden.get(tables.runOf(row));
      if (first !== null && tables.events.position.get(row) !== first?.position)
        this.#cleared.push(this.#refOf(row));
    }
    if (rows.length > 0) tables.freeRows(rows);
  }

  /** The events that have been cleared since the last call. A run's first event comes after its others. */
  take(): BodyRef[] {
    const cleared = this.#cleared;
    this.#cleared = [];
    return cleared;
  }

  #refOf(row: number): BodyRef {
    const { events } = this.tables;
    return { position: events.position.get(row), bodyBytes: events.bodyBytes.get(row) };
  }
}
