import { MEASURES } from '../../conventions/index.js';

/** What is reported, in the order of {@link MEASURES}, and then what the price list adds. NaN means "nothing". */
export type Amounts = readonly number[];

export const [INPUT, OUTPUT, TOTAL, COST, CACHED_INPUT, CACHE_WRITE, REASONING] = [
  0, 1, 2, 3, 4, 5, 6,
] as const;
export const REPORTED = MEASURES.length;
/** The cost by the price list, which COST leaves out, and of how many model calls. */
export const [ESTIMATE, ESTIMATED] = [REPORTED, REPORTED + 1];
/** How many model calls have no reported cost, and lack either their tokens or a price. */
export const UNPRICED = REPORTED + 2;
export const WIDTH = REPORTED + 3;
export const NOTHING: Amounts = new Array(WIDTH).fill(Number.NaN);

/** Null means "not reported", never zero. */
export interface Usage {
  inputTokens: number | null;
  outputTokens: number | null;
  totalTokens: number | null;
  cachedInputTokens: number | null;
  cacheWriteTokens: number | null;
  reasoningTokens: number | null;
  cost: number | null;
  /** The part of `cost` that comes from the price list. */
  estimatedCost: number | null;
}

export interface Spending {
  usage: Usage;
  /** How many model calls the cost leaves out. */
  unpriced: number;
}

export function plus(a: number, b: number): number {
  return Number.isNaN(a) ? b : Number.isNaN(b) ? a : a + b;
}

export function larger(a: number, b: number): number {
  return Number.isNaN(a) || b > a ? b : a;
}

function estimateOf(amounts: Amounts): number {
  return (amounts[ESTIMATED] as number) > 0 ? (amounts[ESTIMATE] as number) : Number.NaN;
}

/** Reported and estimated together; NaN if there is neither. */
export function costOf(amounts: Amounts): number {
  return plus(amounts[COST] as number, estimateOf(amounts));
}

function orNull(amount: number | undefined): number | null {
  return amount === undefined || Number.isNaN(amount) ? null : amount;
}

export function toUsage(amounts: Amounts): Usage {
  return {
    inputTokens: orNull(amounts[INPUT]),
    outputTokens: orNull(amounts[OUTPUT]),
    totalTokens: orNull(amounts[TOTAL]),
    cachedInputTokens: orNull(amounts[CACHED_INPUT]),
    cacheWriteTokens: orNull(amounts[CACHE_WRITE]),
    reasoningTokens: orNull(amounts[REASONING]),
    cost: orNull(costOf(amounts)),
    estimatedCost: orNull(estimateOf(amounts)),
  };
}

/** Adds up amounts. It keeps what rounding loses, so that the order of adding does not show in a cost. */
export class AmountsSum {
  readonly #sums = NOTHING.slice();
  readonly #lost = new Array<number>(WIDTH).fill(0);

  get amounts(): Amounts {
    return this.#sums.map((sum, measure) => sum + (this.#lost[measure] as number));
  }

  /** The sums, and what rounding has lost. Adding both to another sum loses nothing. */
  get parts(): [Amounts, Amounts] {
    return [this.#sums, this.#lost.some(Boolean) ? this.#lost.map((lost) => lost || Number.NaN) : NOTHING];
  }

  get usage(): Usage {
    return toUsage(this.amounts);
  }

  get unpriced(): number {
    return this.#sums[UNPRICED] || 0;
  }

  add(amounts: Amounts): void {
    if (amounts === NOTHING) return;
    for (let measure = 0; measure < WIDTH; measure++) this.addOne(measure, amounts[measure] as number);
  }

  addOne(measure: number, amount: number): void {
    if (Number.isNaN(amount)) return;
    const before = this.#sums[measure] as number;
    const sum = plus(before, amount);
    const lost = before >= amount ? before - sum + amount : amount - sum + before;
    this.#sums[measure] = sum;
    if (lost) this.#lost[measure] = (this.#lost[measure] as number) + lost;
  }
}
