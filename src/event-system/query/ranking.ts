import { type Amounts, costOf, TOTAL } from '../part/amounts.js';
import { ready, type Task } from '../task.js';

export type Ranking = 'NEWEST' | 'SLOWEST' | 'COSTLIEST' | 'COSTLIEST_IN_TOTAL';

/** A place in a ranking: the larger score comes first, then the later position. */
export interface Rank {
  score: number;
  position: number;
}

export interface RankedPage<T> {
  items: (Rank & { item: T })[];
  hasNext: boolean;
  // These two may take a scan to know, so they are worked out only if asked for.
  hasPrevious(): Task<boolean>;
  /** All matches, on any page. */
  total(): Task<number>;
}

function compare(a: Rank, b: Rank): number {
  return b.score - a.score || b.position - a.position;
}

/** What has no cost comes after all that has one, and among itself ranks by tokens. */
export function costScore(amounts: Amounts): number {
  const cost = costOf(amounts);
  return Number.isNaN(cost) ? -1 / (1 + (amounts[TOTAL] || 0)) : cost;
}

/** Keeps one page of the best items offered, in memory proportional to the page. */
export class TopPage<T> {
  #items: (Rank & { item: T })[] = [];
  #worst: Rank | undefined;
  #total = 0;
  #before = 0;

  constructor(
    private readonly size: number,
    private readonly after: Rank | null,
  ) {}

  /** What has a lower score cannot get onto the page any more. */
  get leastScore(): number {
    return this.#worst?.score ?? -Infinity;
  }

  /** Whether something of this rank could get onto the page. */
  wants(score: number, position: number): boolean {
    const rank = { score, position };
    return (!this.after || compare(rank, this.after) > 0) && (!this.#worst || compare(rank, this.#worst) < 0);
  }

  offer(item: T, score: number, position: number): void {
    this.#total++;
    if (this.after && compare({ score, position }, this.after) <= 0) this.#before++;
    else if (this.wants(score, position)) this.#items.push({ item, score, position });
    if (this.#items.length >= this.size * (this.#worst ? 2 : 1)) this.#cut();
  }

  result(): RankedPage<T> {
    this.#cut();
    const total = this.#total;
    return {
      items: this.#items,
      total: () => ready(total),
      hasNext: total - this.#before > this.size,
      hasPrevious: () => ready(this.#before > 0),
    };
  }

  #cut(): void {
    this.#items = this.#items.sort(compare).slice(0, this.size);
    this.#worst = this.#items[this.size - 1];
  }
}

/** Replaces a page's items by their views, and leaves out those that have none any more. */
export function viewPage<Item, View>(
  page: RankedPage<Item>,
  view: (item: Item, position: number) => View | null,
): RankedPage<View> {
  const items = page.items.flatMap((ranked) => {
    const item = view(ranked.item, ranked.position);
    return item ? [{ ...ranked, item }] : [];
  });
  return { ...page, items };
}
