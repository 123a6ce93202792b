import { Budget } from '../core/budget.js';
import type { Limits } from '../core/limits.js';
import { CacheSpace } from '../core/single-flight-cache.js';
import { BodySpace } from './body-cache.js';

/** The memory that the stores of one server share, so that its limits hold for all of them together. */
export class StoreMemory {
  readonly budget: Budget;
  readonly bodies: BodySpace;
  readonly blocks: CacheSpace;
  /** For what is fetched from the cold index. */
  readonly columns: CacheSpace;
  readonly #indexes = new Map<object, number>();
  #indexBytes = 0;

  constructor(
    limits: Limits,
    private readonly stores = 1,
  ) {
    const bytes = limits.bodyCacheBytes;
    this.budget = new Budget(limits);
    this.bodies = new BodySpace(bytes);
    this.blocks = new CacheSpace(bytes);
    // A value that is larger than the cache is kept all the same, or each field of an answer would fetch it again.
    this.columns = new CacheSpace(bytes, Math.ceil(bytes / 2));
  }

  /** The budget as one store may use it. */
  share(): Budget {
    return this.stores > 1 ? new Budget(this.budget.limits, this.budget) : this.budget;
  }

  /** Notes the present size of one read model, and returns that of all. Zero forgets it. */
  countIndex(model: object, bytes: number): number {
    this.#indexBytes += bytes - (this.#indexes.get(model) ?? 0);
    if (bytes > 0) this.#indexes.set(model, bytes);
    else this.#indexes.delete(model);
    return this.#indexBytes;
  }
}
