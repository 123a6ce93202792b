import type { Run } from '../run.js';

/** The runs in the order of their last changes, so that those since a cursor are found without a look at the rest. */
export class RecentRuns {
  #latest: Run | null = null;

  note(run: Run): void {
    if (this.#latest === run) return;
    this.remove(run);
    run.changedBefore = this.#latest;
    if (this.#latest) this.#latest.changedAfter = run;
    this.#latest = run;
  }

  /** Lists runs whose last changes may lie far back. */
  restore(runs: readonly Run[]): void {
    let [earlier, later]: (Run | null)[] = [this.#latest, null];
    for (const run of runs.toSorted((a, b) => b.changedAt - a.changedAt)) {
      while (earlier && earlier.changedAt > run.changedAt)
        [earlier, later] = [earlier.changedBefore, earlier];
      [run.changedBefore, run.changedAfter] = [earlier ?? null, later ?? null];
      if (earlier) earlier.changedAfter = run;
      if (later) later.changedBefore = run;
      else this.#latest = run;
      later = run;
    }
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
