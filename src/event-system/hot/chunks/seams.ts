import { AmountsSum } from '../../part/amounts.js';
import type { Abandonment, Anchor, Chunk, StoredAmounts } from '../../part/chunk.js';

const amountsOf = (stored: StoredAmounts) => stored.map((amount) => amount ?? Number.NaN);

/** What all chunks add to one anchor. */
export class AnchorUsage {
  readonly children = new AmountsSum();
  readonly steps = new AmountsSum();
  hasStepCost = false;

  add({ children, steps, hasStepCost }: Anchor): void {
    if (children.length > 0) this.children.add(amountsOf(children));
    if (steps.length > 0) this.steps.add(amountsOf(steps));
    this.hasStepCost ||= hasStepCost;
  }
}

function addCounts<Key>(sums: Map<Key, number>, counts: readonly [Key, number][]): void {
  for (const [key, count] of counts) sums.set(key, (sums.get(key) ?? 0) + count);
}

/** What a pass over some of a run's events must know of the others. The fields are those of {@link Chunk}, joined. */
export class Seams {
  /** In time order. */
  readonly abandonments: Abandonment[];
  readonly links = new Map<string, number>();
  readonly loneFailures = new Set<number>();
  /** By the position of the anchor's start. */
  readonly usage = new Map<number, AnchorUsage>();
  readonly totals = new Map<number, number>();
  readonly repeats = new Map<string, number>();

  /** @param isInside Whether the pass is over the chunks themselves, and not over what they have left in memory. */
  constructor(
    chunks: Iterable<Chunk>,
    readonly isInside: boolean,
  ) {
    const abandonments = new Map<number, Abandonment>();
    for (const chunk of chunks) {
      for (const abandonment of chunk.abandonments) abandonments.set(abandonment[0], abandonment);
      for (const [parent, span] of chunk.links) this.links.set(parent, span);
      for (const failure of chunk.loneFailures) this.loneFailures.add(failure);
      if (!isInside) this.#addUp(chunk);
    }
    this.abandonments = [...abandonments.values()].sort((a, b) => a[2] - b[2] || a[1] - b[1]);
  }

  #addUp({ anchors, totals, repeats }: Chunk): void {
    for (const anchor of anchors) {
      const usage = this.usage.get(anchor.start) ?? new AnchorUsage();
      usage.add(anchor);
      this.usage.set(anchor.start, usage);
    }
    addCounts(this.totals, totals);
    addCounts(this.repeats, repeats);
  }
}
