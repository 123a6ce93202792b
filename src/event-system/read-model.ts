import type { PriceList } from '../conventions/index.js';
import type { EventRecord, Header } from './header.js';
import { isPlainlyOutsideTools } from './queries/in-tool.js';
import { StreamedText } from './queries/streamed-text.js';
import { ErasingReader } from './readers/erasing-reader.js';
import { EventReader } from './readers/event-reader.js';
import { RunReader } from './readers/run-reader.js';
import { SpanReader } from './readers/span-reader.js';
import { ThreadReader } from './readers/thread-reader.js';
import { Tables } from './tables.js';
import type { Task } from './task.js';
import { Watches } from './watches/watches.js';

/** Most erasures are no larger than this many events, and leave nothing for `erasing.clear`. */
const CLEARED_AT_ONCE = 2048;

type Methods<Class> = Pick<Class, keyof Class>;

/**
 * All that can be asked of the stored events. Questions and answers are plain values, which stay valid
 * whatever happens to the index. Answers come as tasks, so any of them may pause or read from the log.
 */
export interface Reader {
  readonly events: Methods<EventReader>;
  readonly runs: Methods<RunReader>;
  readonly spans: Methods<SpanReader>;
  readonly threads: Methods<ThreadReader>;
}

/** The index of a log. It is given the log's entries in order, and does no I/O of its own. */
export class ReadModel implements Reader {
  readonly events: EventReader;
  readonly runs: RunReader;
  readonly spans: SpanReader;
  readonly threads: ThreadReader;
  readonly erasing: ErasingReader;
  readonly #tables: Tables;
  readonly #watches: Watches;

  /** @param prices Default: none, so that a cost is only what producers report. */
  constructor(prices: PriceList = () => null) {
    const tables = new Tables(prices);
    const streams = new StreamedText(tables);
    this.#tables = tables;
    this.#watches = new Watches(tables);
    this.events = new EventReader(tables);
    this.runs = new RunReader(tables, this.#watches, streams);
    this.spans = new SpanReader(tables, this.#watches, streams);
    this.threads = new ThreadReader(tables);
    this.erasing = new ErasingReader(tables);
  }

  /** The last position applied. */
  get head(): number {
    return this.#tables.head;
  }

  /** How much is stored. `indexBytes` is an estimate of the memory in use. */
  get size(): { events: number; runs: number; bodyBytes: number; indexBytes: number } {
    const { indexes, runs, bodyBytes, bytes } = this.#tables;
    return {
      events: indexes.all.size,
      runs: runs.size - Number(runs.has(null)),
      bodyBytes,
      indexBytes: bytes,
    };
  }

  /** Whether some run's spans have yet to take account of its latest events. */
  get hasStaleSpans(): boolean {
    return this.#tables.updater.hasStale || this.#tables.runIndex.hasStale;
  }

  /** Adds the next event of the log, whose id must be new. */
  add(header: Header): void {
    this.#tables.add(header);
  }

  /**
   * Applies the erasure at a position of the log.
   * @param runs The first position of each erased run.
   * @param runlessThrough Events without a run are erased up to this position.
   */
  erase(position: number, runs: readonly number[], runlessThrough: number): void {
    const tables = this.#tables;
    tables.head = position;
    for (const first of runs) {
      const row = tables.rowAt(first);
      if (row) tables.eraseRun(tables.runOf(row));
    }
    if (runlessThrough) tables.eraseRunless(runlessThrough);
    tables.erased.clear(CLEARED_AT_ONCE);
  }

  /** Tells the watches of what has been added and erased. Call it once for each commit. */
  announce(): void {
    this.#watches.announce();
  }

  /** Tells the watches of what time alone has changed. Call it at intervals. */
  passTime(): Task<void> {
    return this.#watches.passTime();
  }

  /**
   * Works out spans, and lists runs, ahead of their first reader.
   * @param quietSince Short runs that have changed after this position are left, as they would soon be redone.
   */
  *updateSpans(quietSince?: number): Task<void> {
    yield* this.#tables.updater.updateAll(quietSince);
    yield* this.#tables.runIndex.refresh((run) => run.upToDate || quietSince === undefined);
  }

  /** When the last event at or before a position was received, of those not erased; 0 if there is none. */
  receivedAtOf(position: number): number {
    return this.#tables.receivedAtOf(position);
  }

  hasRun(id: string): boolean {
    return this.#tables.runs.has(id);
  }

  /** When a run's monotonic clock read zero, if an event has tied it. */
  clockZeroOf(runId: string): number | null {
    return this.#tables.runs.get(runId)?.clockZero ?? null;
  }

  /** For each key of a run's own labels, the time of the event that gave its value. */
  labelTimesOf(runId: string): Map<string, number> {
    const { runs, events } = this.#tables;
    const run = runs.get(runId);
    return new Map(
      run?.labelRows?.map((row, at) => [run.ownLabels[at * 2] as string, events.timestamp.get(row)]),
    );
  }

  /** Whether an event is known at once to lie in no tool, so that a scoped view would hide none of its speech. */
  isPlainlyOutsideTools(event: EventRecord): boolean {
    return isPlainlyOutsideTools(this.#tables, event);
  }
}
