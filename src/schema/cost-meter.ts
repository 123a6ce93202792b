import type { EventailError } from '../core/errors.js';
import { type Limits, limitExceeded } from '../core/limits.js';

/** Counts the fields and bytes of one execution, and stops it at a limit. */
export class CostMeter {
  /** The first limit that this execution ran into. */
  exceeded: EventailError | null = null;
  /** Whether a mutation has changed the store. */
  wrote = false;
  #cost: number;
  #bytes = 0;

  constructor(
    private readonly limits: Limits,
    cost: number,
  ) {
    this.#cost = cost;
  }

  spend(cost: number): void {
    this.#cost += cost;
    if (this.#cost > this.limits.queryCost) this.#exceed('queryCost', 'The answer has too many fields');
  }

  spendBytes(bytes: number): void {
    this.#bytes += bytes;
    if (this.#bytes > this.limits.responseBytes) {
      this.#exceed('responseBytes', 'The answer holds too much of event bodies. Ask for smaller pages');
    }
  }

  #exceed(limit: 'queryCost' | 'responseBytes', problem: string): never {
    const lead = this.wrote ? 'The mutation was carried out, but its answer is refused. ' : '';
    this.exceeded ??= limitExceeded(this.limits, limit, lead + problem);
    throw this.exceeded;
  }
}
