import { LRUCache } from 'lru-cache';
import type { EventTable } from '../event-table.js';
import type { Run } from '../run.js';
import type { Task } from '../task.js';
import { Fold, type SpanWatcher } from './fold.js';
import type { SpanTable } from './span-table.js';

/** A run shorter than this is cheap to redo, so it keeps its fold only while it is among the recent ones. */
const LONG_RUN = 256;
const SLICE_EVENTS = 512;

/** Works out runs' spans when they are wanted, not when events arrive, and bounds the memory for doing so. */
export class Settler {
  readonly #events: EventTable;
  readonly #spans: SpanTable;
  readonly #unsettled = new Set<Run>();
  readonly #watchers = new Map<Run, Set<SpanWatcher>>();
  /** Runs that hold a fold, weighed by their journals. */
  readonly #recent = new LRUCache<Run, Run>({
    maxSize: 32_768,
    sizeCalculation: (run) => 32 + (run.fold?.journal.size ?? 0),
    dispose(run, _, reason) {
      if (reason !== 'evict') return;
      run.fold?.journal.clear();
      if (run.byTime.size >= LONG_RUN) return;
      run.fold = null;
      run.byTime.trim();
      run.agents = run.agents.slice();
    },
  });

  constructor(events: EventTable, spans: SpanTable) {
    this.#events = events;
    this.#spans = spans;
  }

  /** Notes that an event is new to its run, or that its parent has come or gone. */
  invalidate(run: Run, row: number): void {
    run.fold?.invalidate(row);
    if (run.settled || run.byTime.size === 1) this.#unsettled.add(run);
    run.settled = false;
  }

  /** Notes that a run has lost events. */
  restart(run: Run): void {
    run.fold = null;
    run.settled = false;
    this.#unsettled.add(run);
  }

  forget(run: Run): void {
    run.settled = true;
    this.#unsettled.delete(run);
    this.#recent.delete(run);
  }

  /** Brings a run's spans up to date, or closer by `count` events. Returns whether it is up to date. */
  settle(run: Run, count = Number.POSITIVE_INFINITY): boolean {
    if (run.settled) return true;
    if (!run.fold?.rewind()) {
      const undoable = run.fold !== null || run.byPosition !== run.byTime;
      run.fold = new Fold(this.#events, this.#spans, run, undoable && run.byTime.size > 32, this.#watchers);
    }
    run.settled = run.fold.advance(count);
    if (run.settled) this.#unsettled.delete(run);
    // Setting the same value again would keep its old weight.
    this.#recent.delete(run);
    this.#recent.set(run, run);
    return run.settled;
  }

  *settleInSlices(run: Run): Task<void> {
    if (this.settle(run, SLICE_EVENTS)) return;
    const { fold } = run;
    // If late events keep making it begin afresh, only going on without a pause gets to the end.
    do yield;
    while (!this.settle(run, run.fold === fold ? SLICE_EVENTS : Number.POSITIVE_INFINITY));
  }

  get hasUnsettled(): boolean {
    return this.#unsettled.size > 0;
  }

  /**
   * Settles the runs that are unsettled now. Others may become so meanwhile.
   * @param quietSince Short runs that have changed after this position are left, as they would soon be redone.
   */
  *settleAll(quietSince = Number.POSITIVE_INFINITY): Task<void> {
    let left = this.#unsettled.size;
    for (const run of this.#unsettled) {
      if (left-- === 0) return;
      if (run.changedAt <= quietSince || run.byTime.size >= LONG_RUN) yield* this.settleInSlices(run);
      if (left % 16 === 15) yield;
    }
  }

  /** Reports the spans that change whenever the run is settled. Returns the function that stops it. */
  watch(run: Run, watcher: SpanWatcher): () => void {
    const watchers = this.#watchers.get(run) ?? new Set();
    this.#watchers.set(run, watchers.add(watcher));
    // Steps recorded while nobody watched would not report their undoing.
    if (watchers.size === 1) run.fold?.journal.clear();
    return () => {
      if (watchers.delete(watcher) && watchers.size === 0) this.#watchers.delete(run);
    };
  }
}
