import { now } from '../../core/time.js';
import { type RunFilter, RunMatcher } from '../queries/run-filter.js';
import { findRuns, scanRuns } from '../queries/run-search.js';
import { type RunView, viewRun, withLinked } from '../queries/runs.js';
import type { Run } from '../run.js';
import { RUNNING } from '../spans/span-table.js';
import type { Tables } from '../tables.js';
import type { Task } from '../task.js';
import { lastingPart, mayHaveHadStatus, mayHaveLeft } from './leaving.js';
import type { Watch } from './watch.js';
import type { Watches } from './watches.js';

const READ_RUNS = 64;
const SLICE_RUNS = 256;

export class RunWatch implements Watch<RunView> {
  readonly #matcher: RunMatcher;
  readonly #changed = new Set<Run>();
  /** Those of a read under way, or of one that was given up. */
  #reading: Run[] = [];
  /** Whether the subscriber is showing a run, where that is known. One that no longer matches is sent once more. */
  readonly #shown = new WeakMap<Run, boolean>();
  readonly #since: number;
  readonly #stopListening: () => void;
  #begun = false;

  constructor(
    private readonly tables: Tables,
    private readonly watches: Watches,
    private readonly filter: RunFilter,
    private readonly after: number | null,
    private readonly wake: () => void,
  ) {
    this.#matcher = new RunMatcher(tables, filter, true);
    this.#since = after ?? tables.head;
    this.#stopListening = watches.listen(filter, this.#note);
    if (filter.minDurationMs != null) watches.onTime.add(this.#noteOverdue);
  }

  get pending(): boolean {
    return !this.#begun || this.#changed.size + this.#reading.length > 0;
  }

  close(): void {
    this.#stopListening();
    this.watches.onTime.delete(this.#noteOverdue);
  }

  *read(): Task<RunView[]> {
    const { tables } = this;
    if (!this.#begun) yield* this.#begin();
    this.#begun = true;
    const runs = this.#reading;
    for (const run of this.#changed) {
      if (runs.length === READ_RUNS) break;
      this.#changed.delete(run);
      runs.push(run);
    }
    if (this.filter.labels) for (const run of runs) yield* tables.runIndex.refreshLine(run);
    const matching = new Set(yield* this.#matcher.select(runs));
    this.#reading = [];
    return runs.flatMap((run) => {
      const due =
        matching.has(run) || (this.#shown.get(run) ?? mayHaveLeft(tables, run, this.filter, this.#since));
      if (due) this.#shown.set(run, matching.has(run));
      return (due && viewRun(tables, run)) || [];
    });
  }

  readonly #note = (run: Run): void => {
    this.#changed.add(run);
    this.wake();
  };

  /** Notes the running runs that have passed the filter's duration in a stretch of time. */
  readonly #noteOverdue = (from: number, until: number): void => {
    const { runIndex } = this.tables;
    const duration = (this.filter.minDurationMs as number) * 1000;
    const running = runIndex.byStatus[RUNNING];
    for (let key = { time: from - duration, position: Infinity }; ; ) {
      const [row] = running?.slice(key, runIndex.byStart, 1) ?? [];
      if (!row) return;
      key = runIndex.byStart.keyOf(row);
      if (key.time > until - duration) return;
      this.#note(runIndex.runAt(row));
    }
  };

  /** Finds what has changed since the cursor, and what the subscriber may have been showing then. */
  *#begin(): Task<void> {
    const { tables, filter } = this;
    const canLeave =
      filter.status?.length || filter.hasErrors != null || filter.isRoot === false || filter.score;
    // A cost falls when a delegate is erased, or when a reported cost replaces an estimate.
    if (canLeave || filter.minCost != null)
      yield* scanRuns(tables, this.#matcher, (run) => void this.#shown.set(run, true));
    if (this.after === null && this.#since === tables.head) return;
    const changed = yield* this.#changedSinceCursor();
    const lasting = new RunMatcher(tables, lastingPart(filter));
    for (let from = 0; from < changed.length; from += SLICE_RUNS) {
      if (from > 0) yield;
      const slice = changed.slice(from, from + SLICE_RUNS);
      for (const run of slice) if (mayHaveLeft(tables, run, filter, this.#since)) this.#changed.add(run);
      for (const run of yield* lasting.select(slice)) {
        // Its state at the cursor is not kept, so if it existed then, it may have matched.
        const existed = tables.events.position.get(run.byPosition.first) <= this.#since;
        const scored = !filter.score || this.#matcher.hasScoreIn(run.scores ?? []);
        if (canLeave && existed && scored && mayHaveHadStatus(tables, run, filter, this.#since))
          this.#shown.set(run, true);
        this.#changed.add(run);
      }
    }
  }

  *#changedSinceCursor(): Task<Run[]> {
    const { tables, filter } = this;
    const [cursorTime, time] = [this.after === null ? now() : tables.receivedAtOf(this.#since), now()];
    yield* tables.runIndex.refresh();
    if (filter.minDurationMs != null) this.#noteOverdue(cursorTime, time);
    const { id, threadId } = filter;
    // A run's usage counts for those above it, and its labels for those below.
    const relatives = (runs: Run[]) =>
      new Set([...withLinked(runs, 'delegators'), ...withLinked(runs, 'delegates')]);
    if (!id && !threadId)
      return [
        ...relatives([
          ...tables.recentRuns.changedAfter(this.#since),
          ...tables.runIndex.endedByTime(cursorTime, time),
        ]),
      ];
    const hasChanged = (run: Run) =>
      run.changedAt > this.#since || tables.runIndex.endsByTime(run, cursorTime, time);
    const runs = yield* findRuns(tables, new RunMatcher(tables, { id, threadId }), Infinity, {
      oldestFirst: true,
    });
    const concerned = relatives([...relatives(runs)].filter(hasChanged));
    return runs.filter((run) => concerned.has(run));
  }
}
