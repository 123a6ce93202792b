import { plus } from '../part/amounts.js';
import { type Counts, type ListedRun, usageOfRuns, withDelegates } from '../part/listed-run.js';

const costOf = (runs: Iterable<ListedRun>) => usageOfRuns(runs).usage.cost ?? Number.NaN;

/** Compares runs' costs, with their delegates', to a threshold. Along a chain of delegates it adds each run once. */
export class TotalCosts {
  #totals = new WeakMap<ListedRun, number>();
  /** The position at which those totals hold. */
  #head = -1;

  constructor(
    private readonly log: { readonly head: number },
    private readonly counts: Counts,
  ) {}

  reaches(run: ListedRun, threshold: number): boolean {
    if (run.children.length === 0) return costOf([run]) >= threshold;
    const total = this.#totalOf(run);
    // Near the threshold the order of adding shows, and the answer must agree with `totalUsage`.
    const isClose = Math.abs(total - threshold) <= threshold * 1e-9;
    return (isClose ? costOf(withDelegates(run, this.counts)) : total) >= threshold;
  }

  readonly #isCounted = (delegate: ListedRun) => this.counts?.(delegate) !== false;

  #totalOf(run: ListedRun): number {
    if (this.#head !== this.log.head) [this.#totals, this.#head] = [new WeakMap(), this.log.head];
    const totals = this.#totals;
    if (totals.has(run)) return totals.get(run) as number;
    const tree = withDelegates(run, (each) => !totals.has(each) && this.#isCounted(each));
    // In a cycle, each run lies below all the others.
    if (tree.has(run.parent as ListedRun)) return costOf(withDelegates(run, this.counts));
    for (const each of [...tree].reverse())
      totals.set(
        each,
        each.children
          .filter(this.#isCounted)
          .map((child) => totals.get(child) as number)
          .reduce(plus, costOf([each])),
      );
    return totals.get(run) as number;
  }
}
