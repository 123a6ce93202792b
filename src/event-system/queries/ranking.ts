import { type Amounts, costOf, TOTAL } from '../spans/amounts.js';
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

  offer(item: T, score: number, position: number): void {
    const ranked = { item, score, position };
    this.#total++;
    if (this.after && compare(ranked, this.after) <= 0) this.#before++;
    else if (!this.#worst || compare(ranked, this.#worst) < 0) this.#items.push(ranked);
    if (this.#items.length > this.size * 2) this.#cut();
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
