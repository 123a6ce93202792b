import { now } from '../../core/time.js';
import { isUnfinished, lastReceived, withDelegators } from '../queries/runs.js';
import { type Run, SILENCE } from '../run.js';
import type { Tables } from '../tables.js';
import type { Task } from '../task.js';

/** @param origin The run itself, or a delegate whose change concerns it. */
export type Listener = (run: Run, origin: Run) => void;

/** Tells each open watch of the runs that have changed. */
export class Watches {
  readonly #tables: Tables;
  /** By the id of the run that they follow; '' for those that follow any. */
  readonly #listeners = new Map<string, Set<Listener>>();
  readonly #changed = new Set<Run>();
  #checkedUntil = now();

  constructor(tables: Tables) {
    this.#tables = tables;
    tables.onRunChange = (run) => {
      if (this.#listeners.size > 0) this.#changed.add(run);
    };
  }

  /** Returns the function that stops listening. */
  listen(runId: string, listener: Listener): () => void {
    const listeners = this.#listeners.get(runId) ?? new Set();
    this.#listeners.set(runId, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.#listeners.delete(runId);
    };
  }

  /** A delegate's usage counts for the runs above it, so they are announced with it. */
  announce(): void {
    for (const origin of this.#changed) {
      for (const run of origin.id === null ? [] : withDelegators(origin)) {
        for (const listener of this.#listeners.get('') ?? []) listener(run, origin);
        for (const listener of this.#listeners.get(run.id as string) ?? []) listener(run, origin);
      }
    }
    this.#changed.clear();
  }

  *passTime(): Task<void> {
    const tables = this.#tables;
    const [from, until] = [this.#checkedUntil, now()];
    this.#checkedUntil = until;
    if (this.#listeners.size === 0) return;
    let seen = 0;
    for (const run of tables.runs.values()) {
      const silentAt = lastReceived(tables, run) + SILENCE;
      // A span can be running in a run that is not, which concerns those who follow that run.
      const concerns = () => this.#listeners.has(run.id ?? '') || isUnfinished(tables, run);
      if (silentAt > from && silentAt <= until && concerns()) this.#changed.add(run);
      if (++seen % 1024 === 0) yield;
    }
    this.announce();
  }
}
