import { LRUCache } from 'lru-cache';
import type { PriceList } from '../../../conventions/index.js';
import type { Task } from '../../task.js';
import type { EventTable } from '../event-table.js';
import type { Run } from '../run.js';
import { SpanPass, type SpanWatcher } from './span-pass.js';
import type { SpanTable } from './span-table.js';

/** A run shorter than this is cheap to redo, so it keeps its pass only while it is among the recent ones. */
const LONG_RUN = 256;
const SLICE_EVENTS = 512;

/** A new event may change spans that have left memory. Their chunks must then come back before the run is up to date. */
export interface ChunkReloader {
  /** Call it when a pass has reached the run's last event. */
  isNeeded(run: Run): boolean;
  reload(run: Run): Task<void>;
}

/** Works out runs' spans when they are wanted, not when events arrive, and bounds the memory for doing so. */
export class SpanUpdater {
  reloader: ChunkReloader | undefined;
  readonly #events: EventTable;
  readonly #spans: SpanTable;
  readonly #stale = new Set<Run>();
  readonly #watchers = new Map<Run, Set<SpanWatcher>>();
  /** Runs that hold a pass, weighed by their undo logs. */
  readonly #recent = new LRUCache<Run, Run>({
    maxSize: 32_768,
    sizeCalculation: (run) => 32 + (run.pass?.undoLog.size ?? 0),
    dispose(run, _, reason) {
      if (reason !== 'evict') return;
      run.pass?.undoLog.clear();
      if (run.byTime.size >= LONG_RUN || run.chunks) return;
      run.pass = null;
      run.byTime.trim();
      run.agents = run.agents.slice();
    },
  });

  constructor(
    events: EventTable,
    spans: SpanTable,
    private readonly prices: PriceList,
  ) {
    this.#events = events;
    this.#spans = spans;
  }

  /** Notes that an event is new to its run, or that its parent has come or gone. */
  invalidate(run: Run, row: number): void {
    if (row !== run.byTime.last || this.#spans.spanOf.get(row)) {
      run.revisions++;
      run.unchangedThrough = 0;
    }
    run.pass?.invalidate(row);
    if (run.upToDate || run.byTime.size === 1) this.#stale.add(run);
    run.upToDate = false;
  }

  /**
   * Notes that all of a run must be worked out afresh, as when it has lost events.
   * @param unchangedThrough See `PassRun`.
   */
  restart(run: Run, unchangedThrough = 0): void {
    run.revisions++;
    run.unchangedThrough = unchangedThrough;
    run.pass = null;
    run.upToDate = false;
    this.#stale.add(run);
  }

  forget(run: Run): void {
    run.revisions++;
    run.pass = null;
    run.upToDate = true;
    this.#stale.delete(run);
    this.#recent.delete(run);
  }

  /** Brings a run's spans up to date, or closer by `count` events. Returns whether it has passed them all. Only `updateInSlices` reloads chunks. */
  update(run: Run, count = Number.POSITIVE_INFINITY): boolean {
    if (run.upToDate) return true;
    if (!run.pass?.rewind()) {
      const undoable = run.pass !== null || run.byPosition !== run.byTime;
      run.pass = new SpanPass(
        this.#events,
        this.#spans,
        run,
        undoable && run.byTime.size > 32,
        this.#watchers,
        this.prices,
      );
    }
    const isPassed = run.pass.advance(count);
    run.upToDate = isPassed && !(run.chunks && this.reloader?.isNeeded(run));
    if (run.upToDate) this.#stale.delete(run);
    // Setting the same value again would keep its old weight.
    this.#recent.delete(run);
    this.#recent.set(run, run);
    return isPassed;
  }

  *updateInSlices(run: Run): Task<void> {
    for (let pass: SpanPass | null = null; ; yield) {
      // A restart, as by each step of retention, leaves no pass. That comes to an end, so it is waited out.
      if (!run.pass) pass = null;
      // If late events keep making it begin afresh, only going on without a pause gets to the end.
      const isPassed = this.update(run, pass && run.pass !== pass ? Number.POSITIVE_INFINITY : SLICE_EVENTS);
      if (run.upToDate) return;
      pass ??= run.pass;
      if (isPassed && this.reloader) yield* this.reloader.reload(run);
    }
  }

  get hasStale(): boolean {
    return this.#stale.size > 0;
  }

  /**
   * Updates the runs that are stale now. Others may become so meanwhile.
   * @param quietSince Short runs that have changed after this position are left, as they would soon be redone.
   */
  *updateAll(quietSince = Number.POSITIVE_INFINITY): Task<void> {
    let left = this.#stale.size;
    for (const run of this.#stale) {
      if (left-- === 0) return;
      if (run.changedAt <= quietSince || run.byTime.size >= LONG_RUN) yield* this.updateInSlices(run);
      if (left % 16 === 15) yield;
    }
  }

  /** Reports the spans that change whenever the run is up to date. Returns the function that stops it. */
  watch(run: Run, watcher: SpanWatcher): () => void {
    const watchers = this.#watchers.get(run) ?? new Set();
    this.#watchers.set(run, watchers.add(watcher));
    // Steps recorded while nobody watched would not report their undoing.
    if (watchers.size === 1) run.pass?.undoLog.clear();
    return () => {
      if (watchers.delete(watcher) && watchers.size === 0) this.#watchers.delete(run);
    };
  }
}
