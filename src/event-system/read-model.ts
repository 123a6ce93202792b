import type { PriceList } from '../conventions/index.js';
import type { Archive } from './cold/archive.js';
import { Eviction } from './cold/eviction.js';
import type { Erased } from './cold/index-segment.js';
import { Parts } from './cold/parts.js';
import { Reloads } from './cold/reloads.js';
import type { EventRecord, Header } from './header.js';
import { NAMES_LATE } from './hot/event-table.js';
import { listed } from './hot/runs/table-run.js';
import type { Tables } from './hot/tables.js';
import { describeErased } from './part/erased-run.js';
import type { Link } from './part/run-links.js';
import { wasActiveAfter } from './query/run-changes.js';
import { advanceLedger, type RunLedger } from './query/run-ledger.js';
import type { RunView } from './query/runs.js';
import { ControlReader } from './readers/control-reader.js';
import { ErasingReader } from './readers/erasing-reader.js';
import { EventReader } from './readers/event-reader.js';
import { RunReader } from './readers/run-reader.js';
import { SpanReader } from './readers/span-reader.js';
import { ThreadReader } from './readers/thread-reader.js';
import { VisibilityReader } from './readers/visibility-reader.js';
import { WritingReader } from './readers/writing-reader.js';
import type { Task } from './task.js';
import { Watches } from './watch/watches.js';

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

/** The index of a log. It is given the log's entries in order, and asks its archive for what it has evicted. */
export class ReadModel implements Reader {
  readonly events: EventReader;
  readonly runs: RunReader;
  readonly spans: SpanReader;
  readonly threads: ThreadReader;
  readonly visibility: VisibilityReader;
  readonly control: ControlReader;
  readonly erasing: ErasingReader;
  readonly writing: WritingReader;
  readonly eviction: Eviction;
  readonly #parts: Parts;
  readonly #tables: Tables;
  readonly #reloads: Reloads;
  readonly #watches: Watches;

  /**
   * @param prices Default: none, so that a cost is only what producers report.
   * @param archive Without one, all stays in memory.
   */
  constructor(prices: PriceList = () => null, archive?: Archive) {
    const parts = new Parts(prices, archive);
    this.#parts = parts;
    this.#tables = parts.tables;
    this.#watches = new Watches(parts.hot);
    this.#reloads = new Reloads(parts, (run, was) => this.#watches.noteReload(run, was));
    if (archive) parts.tables.updater.reloader = this.#reloads.chunks;
    this.events = new EventReader(parts);
    this.runs = new RunReader(parts, this.#watches);
    this.spans = new SpanReader(parts, this.#watches);
    this.threads = new ThreadReader(parts);
    this.visibility = new VisibilityReader(parts);
    this.control = new ControlReader(parts);
    this.erasing = new ErasingReader(parts);
    this.writing = new WritingReader(parts, this.#reloads);
    // Watches look only among the hot runs for those that time has ended, so they must look before rows are freed.
    this.eviction = new Eviction(
      parts,
      () => this.#watches.passTime(),
      (positions) => this.#reloads.recall(positions),
    );
  }

  /** The last position applied. */
  get head(): number {
    return this.#tables.head;
  }

  /** How much is stored, how many of those events are in memory, and the size of their bodies. `indexBytes` is an estimate of the memory in use. */
  get size(): { events: number; runs: number; hotEvents: number; indexBytes: number; bodyBytes: number } {
    const { cold, evicted } = this.#parts;
    const { indexes, runs, awaited, bodyBytes, memory } = this.#tables;
    const hotEvents = indexes.all.size - evicted.events;
    return {
      events: hotEvents + cold.events,
      runs: runs.size - Number(runs.has(null)) - awaited.size - evicted.runs + cold.runs,
      hotEvents,
      indexBytes: memory.bytes + cold.bytes,
      bodyBytes,
    };
  }

  /** See {@link advanceLedger}. The ledger must not be ahead of this model. */
  advanceLedger(ledger: RunLedger): Task<RunLedger> {
    return advanceLedger(this.#parts, ledger);
  }

  /** Whether some run's spans have yet to take account of its latest events. */
  get hasStaleSpans(): boolean {
    return this.#tables.updater.hasStale || this.#tables.runIndex.hasStale;
  }

  /**
   * Null if an entry can be applied at once. Otherwise it concerns runs in the cold index, and this fetches them. Call the
   * function that it returns, and then apply the entry in the same step. If it returns null, pass the entry over:
   * another server has erased it.
   */
  prepare(entry: Header | (Erased & { position: number })): Task<(() => void) | null> | null {
    const reloads = this.#reloads;
    const { position } = entry;
    const groups = reloads.neededBy(entry);
    if (groups.length === 0) return null;
    return reloads.reload(groups, position, 'id' in entry ? [] : entry.runs);
  }

  /** Adds the next event of the log, whose id must be new. */
  add(header: Header): void {
    this.#tables.add(header);
    if (header.texts) this.#parts.hot.noteTexts(header, header.texts);
  }

  /**
   * Applies the erasure at a position of the log.
   * @param runs The first position of each erased run.
   * @param runlessThrough Events without a run are erased up to this position.
   * @param runless The positions of further events without a run.
   */
  erase(
    position: number,
    runs: readonly number[],
    runlessThrough: number,
    runless: readonly number[] = [],
  ): void {
    const tables = this.#tables;
    tables.head = position;
    this.#reloads.markForPurge(position, { runs, runlessThrough, runless });
    for (const first of runs) this.#parts.chunkMoves.erase(first);
    const rows = runs.map((first) => tables.rowAt(first));
    const hot = rows.filter(Boolean).map((row) => tables.runOf(row));
    const others = runs.filter((_, at) => !rows[at]).map((first) => this.#reloads.takeErased(first));
    const erased = [
      ...describeErased(hot.flatMap((run) => (run.isListed ? listed(tables, run) : []))),
      ...others,
    ];
    for (const run of hot) tables.eraseRun(run);
    this.#watches.erasures.add(position, erased);
    tables.eraseRunless(runlessThrough, runless);
    tables.dropped.clear(CLEARED_AT_ONCE);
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
   * Works out spans, and lists and summarises runs, ahead of their first reader.
   * @param quietSince Short runs that have changed after this position are left, as they would soon be redone.
   */
  *updateSpans(quietSince?: number): Task<void> {
    yield* this.#tables.updater.updateAll(quietSince);
    yield* this.#tables.runIndex.refresh((run) => run.upToDate || quietSince === undefined);
    yield* this.#parts.hot.summaries.prepare(quietSince);
  }

  /** When the last event at or before a position was received, of those not erased; 0 if there is none. */
  receivedAtOf(position: number): number {
    return this.#parts.receivedAtOf(position);
  }

  /** See {@link wasActiveAfter}. */
  wasActiveAfter(run: RunView, position: number, time: number): Task<boolean> {
    return wasActiveAfter(this.#parts, run, position, time);
  }

  /** The first thread that an event's run named, and where, if the run is in memory. See `findInThread`. */
  firstThreadOf({ runId }: EventRecord): (Link & { isLate: boolean }) | null {
    const { events, runs } = this.#tables;
    const row = runs.get(runId)?.firstThreadRow;
    if (!row) return null;
    const value = events.names.text(events.threadOf(row)) as string;
    return { value, since: events.position.get(row), isLate: events.threadTiming.get(row) === NAMES_LATE };
  }
}
