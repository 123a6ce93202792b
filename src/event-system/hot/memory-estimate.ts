import { FAILURE } from '../../conventions/index.js';
import type { Run } from './run.js';
import type { RunTables } from './run-tables.js';
import type { RunIndex } from './runs/run-index.js';

// Measured costs in bytes, rounded up: `npm run bench -- scale` compares the estimate with the truth.
const EVENT_BYTES = 180;
const SPAN_BYTES = 110;
// The rest lie on the heap, where running out aborts the process, so they include room for a map that is growing.
const RUN_BYTES = 1200;
const NAME_BYTES = 600;
/** What waits for a span's end: entries in its run's pass, and among its run's unanswered calls. */
const OPEN_SPAN_BYTES = 400;
/** A pass remembers each call id, and each failure in all the spans around it. */
const CALL_BYTES = 120;
const FAILURE_BYTES = 350;

interface MeasuredTables extends RunTables {
  readonly runs: ReadonlyMap<string | null, Run>;
  readonly runIndex: RunIndex;
}

/** Estimates the memory that some tables take, buffers included. Room that erasing frees is used again. */
export class MemoryEstimate {
  /** Of the runs' ids and labels. */
  textBytes = 0;
  /** Passes are made only when spans are read, so room is set aside for them as events arrive. */
  #passBytes = 0;

  constructor(private readonly tables: MeasuredTables) {}

  get bytes(): number {
    const { events, spans, runs, runIndex } = this.tables;
    const { ids, names } = events;
    return (
      ids.count * EVENT_BYTES +
      ids.textBytes +
      spans.rows.count * SPAN_BYTES +
      this.#passBytes +
      runs.size * RUN_BYTES +
      runIndex.labelBytes +
      names.count * NAME_BYTES +
      names.characters * 2 +
      this.textBytes +
      events.usage.bytes +
      spans.usageBytes
    );
  }

  /**
   * Counts an event that is added, or with -1 one that is freed.
   * @param starts Undefined for an event that neither starts nor ends a span.
   */
  count(run: Run, row: number, starts: boolean | undefined, sign: 1 | -1): void {
    const { events } = this.tables;
    if (events.is(row, FAILURE)) this.#passBytes += sign * FAILURE_BYTES;
    if (starts === undefined) return;
    if (events.call.get(row)) this.#passBytes += sign * CALL_BYTES;
    const open = Math.max(0, run.startsOverEnds);
    run.startsOverEnds += starts ? sign : -sign;
    this.#passBytes += (Math.max(0, run.startsOverEnds) - open) * OPEN_SPAN_BYTES;
  }
}
