import { now } from '../../core/time.js';
import { candidateRuns, type RunFilter, scanRuns } from '../queries/run-search.js';
import { isUnfinished, lastReceived, type RunView, viewRun, withDelegators } from '../queries/runs.js';
import { type Run, SILENCE } from '../run.js';
import type { Tables } from '../tables.js';
import type { Task } from '../task.js';
import type { Watch } from './watch.js';
import type { Watches } from './watches.js';

const READ_RUNS = 64;

export class RunWatch implements Watch<RunView> {
  readonly close: () => void;
  readonly #changed = new Set<Run>();
  /** Those of a read under way, or of one that was given up. */
  #reading: Run[] = [];
  /** Runs that the subscriber may be showing. One that no longer matches is sent once more. */
  readonly #shown = new WeakSet<Run>();
  readonly #since: number;
  #begun = false;

  constructor(
    private readonly tables: Tables,
    watches: Watches,
    private readonly filter: RunFilter,
    private readonly after: number | null,
    wake: () => void,
  ) {
    this.#since = after ?? tables.head;
    this.close = watches.listen(filter.id || '', (run) => {
      this.#changed.add(run);
      wake();
    });
  }

  get pending(): boolean {
    return !this.#begun || this.#changed.size + this.#reading.length > 0;
  }

  *read(): Task<RunView[]> {
    if (!this.#begun) yield* this.#begin();
    this.#begun = true;
    const runs = this.#reading;
    for (const run of this.#changed) {
      if (runs.length === READ_RUNS) break;
      this.#changed.delete(run);
      runs.push(run);
    }
    const matching = new Set<Run>();
    yield* scanRuns(this.tables, runs, this.filter, (run) => matching.add(run));
    this.#reading = [];
    const due = runs.filter((run) => (matching.has(run) ? this.#shown.add(run) : this.#shown.delete(run)));
    return due.flatMap((run) => viewRun(this.tables, run) ?? []);
  }

  /** Finds what has changed since the cursor, and what the subscriber may have been showing then. */
  *#begin(): Task<void> {
    const { tables } = this;
    const { status, hasErrors, isRoot, ...lasting } = this.filter;
    const canLeave = Boolean(status?.length) || hasErrors != null || isRoot != null;
    if (this.after === null && !canLeave) return;
    if (canLeave)
      yield* scanRuns(tables, candidateRuns(tables, this.filter), this.filter, (run) => this.#shown.add(run));

    const cursorTime = this.after === null ? now() : tables.receivedAtOf(this.#since);
    const fellSilent = (run: Run) => {
      const silentAt = lastReceived(tables, run) + SILENCE;
      return silentAt > cursorTime && silentAt <= now() && isUnfinished(tables, run);
    };
    const changed = new Set<Run>();
    let seen = 0;
    for (const run of tables.runs.values()) {
      if (run.changedAt > this.#since || fellSilent(run))
        for (const each of withDelegators(run)) changed.add(each);
      if (++seen % 256 === 0) yield;
    }
    // Their state at the cursor is not kept, so any that existed then may have matched.
    yield* scanRuns(tables, changed, lasting, (run) => {
      if (tables.events.position.get(run.byPosition.first) <= this.#since) this.#shown.add(run);
      this.#changed.add(run);
    });
  }
}
