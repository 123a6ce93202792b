import type { ErasedRun } from '../part/erased-run.js';

/** The log keeps no id of an erased run, so a subscriber that resumes can get only those that are kept here. */
const KEPT_MS = 10 * 60_000;
const KEPT_RUNS = 10_000;

/** Null stands for a run that nothing was left to tell by, which may have been anyone's. */
export type ErasureListener = (run: ErasedRun | null) => void;

/** Tells listeners of each run that is erased, and remembers the latest for those that resume. */
export class Erasures {
  readonly #listeners = new Set<ErasureListener>();
  /** One entry for each tombstone, oldest first. */
  readonly #recent: { position: number; at: number; runs: ErasedRun[] }[] = [];
  #recentRuns = 0;
  /** The position of the last tombstone whose runs are not all remembered. */
  #forgottenThrough = 0;

  /**
   * Returns the function that stops the listener.
   * @param after It is first told of the erasures after this position.
   */
  listen(listener: ErasureListener, after: number | null): () => void {
    if (after !== null) {
      for (const { position, runs } of this.#recent) if (position > after) runs.forEach(listener);
      if (this.#forgottenThrough > after) listener(null);
    }
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Takes all the runs of the tombstone at a position. */
  add(position: number, erased: readonly (ErasedRun | null)[]): void {
    const runs = erased.filter((run) => run !== null);
    const isWhole = runs.length === erased.length;
    if (!isWhole) this.#forgottenThrough = position;
    if (runs.length > 0) this.#recent.push({ position, at: performance.now(), runs });
    this.#recentRuns += runs.length;
    this.forgetOld();
    for (const listener of this.#listeners) {
      runs.forEach(listener);
      if (!isWhole) listener(null);
    }
  }

  /** Call it at intervals. */
  forgetOld(): void {
    const cutoff = performance.now() - KEPT_MS;
    for (let oldest = this.#recent[0]; oldest; oldest = this.#recent[0]) {
      if (oldest.at > cutoff && this.#recentRuns <= KEPT_RUNS) return;
      this.#recent.shift();
      this.#recentRuns -= oldest.runs.length;
      this.#forgottenThrough = Math.max(this.#forgottenThrough, oldest.position);
    }
  }
}
