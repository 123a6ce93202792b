import type { Run } from '../run.js';

/** The runs in the order of their last changes, so that those since a cursor are found without a look at the rest. */
export class RecentRuns {
  #latest: Run | null = null;

  note(run: Run, position: number): void {
    run.changedAt = position;
    if (this.#latest === run) return;
    this.remove(run);
    run.changedBefore = this.#latest;
    if (this.#latest) this.#latest.changedAfter = run;
    this.#latest = run;
  }

  remove(run: Run): void {
    const { changedBefore, changedAfter } = run;
    if (changedBefore) changedBefore.changedAfter = changedAfter;
    if (changedAfter) changedAfter.changedBefore = changedBefore;
    if (this.#latest === run) this.#latest = changedBefore;
    run.changedBefore = run.changedAfter = null;
  }

  /** Oldest change first. */
  changedAfter(position: number): Run[] {
    const runs: Run[] = [];
    for (let run = this.#latest; run && run.changedAt > position; run = run.changedBefore) runs.push(run);
    return runs.reverse();
  }
}
