import type { ListedRun } from './listed-run.js';
import type { RunLinks } from './run-links.js';

/** What is left of an erased run: enough to tell whose it was. */
export class ErasedRun {
  /** @param links By id, of this run and of all above it. */
  constructor(
    readonly id: string,
    readonly firstPosition: number,
    private readonly links: ReadonlyMap<string, RunLinks>,
  ) {}

  /** Its own links, and then those of each run above it. */
  get line(): RunLinks[] {
    const line = new Set([this.links.get(this.id) as RunLinks]);
    for (const { parent } of line) {
      const above = parent && this.links.get(parent.value);
      if (above) line.add(above);
    }
    return [...line];
  }
}

/** Call it while the runs are still there. */
export function describeErased(runs: readonly ListedRun[]): ErasedRun[] {
  const links = new Map<string, RunLinks>();
  for (const run of runs) {
    for (let each: ListedRun | null = run; each && !links.has(each.id); ) {
      const own: RunLinks = each.links;
      links.set(each.id, own);
      each = own.parent && each.parent;
    }
  }
  return runs.map(({ id, firstPosition }) => new ErasedRun(id, firstPosition, links));
}
