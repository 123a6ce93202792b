import type { Run } from '../run.js';
import { parentRunOf } from '../runs/run-status.js';
import { plus } from '../spans/amounts.js';
import type { Tables } from '../tables.js';
import { childRunsOf, usageOfRuns, withDelegates } from './runs.js';

/** Compares runs' costs, with their delegates', to a threshold. Along a chain of linked turns it adds each run once. */
export class TotalCosts {
  #totals = new WeakMap<Run, number>();
  /** The position at which those totals hold. */
  #head = -1;

  constructor(private readonly tables: Tables) {}

  reaches(run: Run, threshold: number): boolean {
    const total = run.delegates ? this.#totalOf(run) : this.#costOf([run]);
    // Near the threshold the order of adding shows, and the answer must agree with `totalUsage`.
    const isClose = run.delegates && Math.abs(total - threshold) <= threshold * 1e-9;
    return (isClose ? this.#costOf(withDelegates(this.tables, run)) : total) >= threshold;
  }

  #costOf(runs: Iterable<Run>): number {
    return usageOfRuns(this.tables, runs).usage.cost ?? Number.NaN;
  }

  #totalOf(run: Run): number {
    const { tables } = this;
    if (this.#head !== tables.head) [this.#totals, this.#head] = [new WeakMap(), tables.head];
    const totals = this.#totals;
    if (totals.has(run)) return totals.get(run) as number;
    const family = withDelegates(tables, run, (each) => !totals.has(each));
    // In a cycle, each run lies below all the others.
    if (family.has(parentRunOf(tables, run) as Run)) return this.#costOf(withDelegates(tables, run));
    for (const each of [...family].reverse()) {
      const below = childRunsOf(tables, each).map((child) => totals.get(child) as number);
      totals.set(each, below.reduce(plus, this.#costOf([each])));
    }
    return totals.get(run) as number;
  }
}
