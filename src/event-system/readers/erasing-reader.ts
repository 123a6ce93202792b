import type { BodyRef, EventRecord } from '../header.js';
import type { Run } from '../run.js';
import type { Tables } from '../tables.js';
import type { Task } from '../task.js';

export interface ErasableRun {
  id: string;
  eventCount: number;
  /** The positions of its first event, and of its last that is no score. */
  firstPosition: number;
  lastPosition: number;
}

/** What erasing and retention need to know. They decide under the write lock, so these answers never wait. */
export class ErasingReader {
  readonly #tables: Tables;

  constructor(tables: Tables) {
    this.#tables = tables;
  }

  run(id: string): ErasableRun | null {
    const run = this.#tables.runs.get(id);
    return run ? this.#describe(run) : null;
  }

  /** All runs, in the order of their first events. Runs may come and go while this is being read. */
  *runs(): Generator<ErasableRun> {
    for (const run of this.#tables.runs.values()) if (run.id !== null) yield this.#describe(run);
  }

  /** The oldest events without a run, up to a position. */
  runless(through: number, limit: number): EventRecord[] {
    const tables = this.#tables;
    const rows = tables.runs.get(null)?.byPosition.slice(null, tables.events.byPosition, limit) ?? [];
    return rows.filter((row) => tables.events.position.get(row) <= through).map((row) => tables.record(row));
  }

  /** Whether there is an event at a position. */
  holds(position: number): boolean {
    return this.#tables.rowAt(position) !== 0;
  }

  /** Frees the memory of erased runs, which until then are only hidden. */
  clear(): Task<void> {
    return this.#tables.erased.clearAll();
  }

  /** How many events {@link takeCleared} would give. */
  get clearedCount(): number {
    return this.#tables.erased.count;
  }

  /** Where the events were that have been cleared since the last call. A run's first comes after its others. */
  takeCleared(): BodyRef[] {
    return this.#tables.erased.take();
  }

  #describe({ id, byPosition, lastHeard }: Run): ErasableRun {
    const { position } = this.#tables.events;
    return {
      id: id as string,
      eventCount: byPosition.size,
      firstPosition: position.get(byPosition.first),
      lastPosition: position.get(lastHeard),
    };
  }
}
