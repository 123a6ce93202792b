import { now } from '../core/time.js';
import { candidateRuns, type RunFilter, scanRuns } from '../event-system/queries/run-search.js';
import {
  isUnfinished,
  lastReceived,
  type RunView,
  viewRun,
  withDelegators,
} from '../event-system/queries/runs.js';
import { type Run, SILENCE } from '../event-system/run.js';
import type { Task } from '../event-system/task.js';
import type { CursorValue } from '../store/cursors.js';
import type { Store } from '../store/store.js';
import { despiteOutages, type Feed } from './feed.js';
import { Signal } from './signal.js';

const READ_RUNS = 64;

/** The runs that have changed, each once however often it did, in their state at the time of reading. */
export class RunFeed implements Feed<RunView> {
  aborted = false;
  readonly #changed = new Set<Run>();
  /** Runs that the subscriber may be showing. One that no longer matches is sent once more. */
  readonly #shown = new WeakSet<Run>();
  readonly #signal = new Signal();
  readonly #since: number;
  #begun = false;

  /** @param after A cursor whose later changes are wanted too; null for only those to come. */
  constructor(
    private readonly store: Store,
    private readonly filter: RunFilter,
    private readonly after: CursorValue | null,
    private readonly onClose: () => void,
  ) {
    this.#since = after?.position ?? store.model.head;
  }

  changed(run: Run): void {
    if (this.filter.id && run.id !== this.filter.id) return;
    this.#changed.add(run);
    this.#signal.raise();
  }

  async next(): Promise<RunView[] | null> {
    while (this.#begun && this.#changed.size === 0 && !this.aborted) await this.#signal.wait();
    return despiteOutages(async () => {
      if (this.#begun) return this.#read();
      await this.store.reach(this.#since, this.after?.stamp);
      await this.store.run(this.#begin(), this);
      this.#begun = true;
      return [];
    }, this);
  }

  close(): void {
    this.aborted = true;
    this.#signal.raise();
    this.onClose();
  }

  /** Finds what has changed since the cursor, and what the subscriber may have been showing then. */
  *#begin(): Task<void> {
    const { model } = this.store;
    const { status, hasErrors, isRoot, ...lasting } = this.filter;
    const canLeave = Boolean(status?.length) || hasErrors != null || isRoot != null;
    if (this.after === null && !canLeave) return;
    if (canLeave)
      yield* scanRuns(model, candidateRuns(model, this.filter), this.filter, (run) => this.#shown.add(run));

    const cursorTime = this.after === null ? now() : this.store.follower.receivedAtOf(this.#since);
    const fellSilent = (run: Run) => {
      const silentAt = lastReceived(model, run) + SILENCE;
      return silentAt > cursorTime && silentAt <= now() && isUnfinished(model, run);
    };
    const changed = new Set<Run>();
    let seen = 0;
    for (const run of model.runs.values()) {
      if (run.changedAt > this.#since || fellSilent(run))
        for (const each of withDelegators(run)) changed.add(each);
      if (++seen % 256 === 0) yield;
    }
    // Their state at the cursor is not kept, so any that existed then may have matched.
    yield* scanRuns(model, changed, lasting, (run) => {
      if (model.events.position.get(run.byPosition.first) <= this.#since) this.#shown.add(run);
      this.changed(run);
    });
  }

  async #read(): Promise<RunView[]> {
    const { model } = this.store;
    const runs: Run[] = [];
    for (const run of this.#changed) if (runs.push(run) === READ_RUNS) break;
    for (const run of runs) this.#changed.delete(run);
    const matching = new Set<Run>();
    try {
      await this.store.run(
        scanRuns(model, runs, this.filter, (run) => matching.add(run)),
        this,
      );
    } catch (error) {
      for (const run of runs) this.#changed.add(run);
      throw error;
    }
    const due = runs.filter((run) => (matching.has(run) ? this.#shown.add(run) : this.#shown.delete(run)));
    return due.flatMap((run) => viewRun(model, run) ?? []);
  }
}
