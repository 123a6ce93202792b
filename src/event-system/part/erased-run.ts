import type { ListedRun } from './listed-run.js';
import type { RunTies } from './run-links.js';

/** What is left of an erased run: enough to tell whose it was. */
export class ErasedRun {
  /** @param ties By id, of this run and of all above it. */
  constructor(
    readonly id: string,
    readonly origin: number,
    private readonly ties: ReadonlyMap<string, RunTies>,
  ) {}

  /** Its own ties, and then those of each run above it. */
  get line(): RunTies[] {
    const line = new Set([this.ties.get(this.id) as RunTies]);
    for (const { parent } of line) {
      const above = parent && this.ties.get(parent.value);
      if (above) line.add(above);
    }
    return [...line];
  }
}

/** Call it while the runs are still there. */
export function describeErased(runs: readonly ListedRun[]): ErasedRun[] {
  const ties = new Map<string, RunTies>();
  for (const run of runs) {
    for (let each: ListedRun | null = run; each && !ties.has(each.id); ) {
      const own: RunTies = each.ties;
      ties.set(each.id, own);
      each = own.parent && each.parent;
    }
  }
  return runs.map(({ id, origin }) => new ErasedRun(id, origin, ties));
}
