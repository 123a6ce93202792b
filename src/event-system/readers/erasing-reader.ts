import type { BodyRef } from '../header.js';
import type { Run } from '../run.js';
import type { Tables } from '../tables.js';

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

  /** A run's events in log order. With the id null, those without a run. */
  eventsOf(id: string | null, limit = Number.POSITIVE_INFINITY): BodyRef[] {
    const { runs, events } = this.#tables;
    return (runs.get(id)?.byPosition.slice(null, events.byPosition, limit) ?? []).map((row) => ({
      position: events.position.get(row),
      bodyBytes: events.bodyBytes.get(row),
    }));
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
