import { Seams } from '../../hot/chunks/seams.js';
import type { LoadedPart } from '../../hot/loaded-part.js';
import { rowInRun } from '../../hot/spans/pass-run.js';
import type { Tables } from '../../hot/tables.js';
import type { Chunk } from '../../part/chunk.js';

/** What chunks need of the index. */
export interface Surroundings {
  readonly hot: LoadedPart;
  /** Whether there is an event at a position. */
  holds(position: number): boolean;
}

/** Some chunks, and the events of their runs that are read with them. */
export class ChunkContext {
  /** Those that have been erased are left out. */
  readonly positions = new Set<number>();

  constructor(
    private readonly index: Surroundings,
    private readonly chunks: readonly Chunk[],
  ) {
    for (const { context } of chunks) for (const position of context) this.positions.add(position);
    for (const position of this.positions) if (this.#isErased(position)) this.positions.delete(position);
  }

  /** Leaves out the chunks' own events. One chunk may hold what another was read with when that left memory. */
  without(own: readonly number[]): this {
    for (const position of own) this.positions.delete(position);
    return this;
  }

  /** The positions of the chunks' own events and of these, in log order. */
  around(own: readonly number[]): number[] {
    return [...own, ...this.positions].sort((a, b) => a - b);
  }

  /** Adds the ends that the anchors have had since. */
  withEnds(): this {
    const { events, spans, runs } = this.index.hot.tables;
    for (const { runId, anchors } of this.chunks) {
      const run = runs.get(runId);
      for (const { start } of run?.upToDate ? anchors : []) {
        let span = run ? spans.spanOf.get(rowInRun(events, run, start)) : 0;
        for (; spans.start.get(span); span = spans.parent.get(span))
          for (const row of [...spans.startsOf(span), spans.end.get(span), spans.error.get(span)])
            if (row) this.positions.add(events.position.get(row));
      }
    }
    return this;
  }

  /** Whether tables that were read earlier are as good as those that would be read now. */
  isMetBy({ cutFrom }: Tables): boolean {
    const known = cutFrom?.context ?? new Set();
    return (
      [...this.positions].every((each) => known.has(each)) && ![...known].some((each) => this.#isErased(each))
    );
  }

  /** Call it once tables have the events, and before their spans are worked out. */
  applyTo(tables: Tables): void {
    const { hot } = this.index;
    tables.cutFrom = { tables: hot.tables, context: this.positions };
    for (const run of tables.runs.values()) {
      const own = this.chunks.filter(({ runId }) => runId === run.id);
      run.chunkSeams = new Seams(own, true);
      for (const chunk of own) run.noteChunk(chunk);
    }
  }

  /** A start has yet to read what lies beyond its head. */
  #isErased(position: number): boolean {
    return position <= this.index.hot.tables.head && !this.index.holds(position);
  }
}
