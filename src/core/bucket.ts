/** An allowance that refills at a steady rate, up to a size. */
export class Bucket {
  #level: number;
  #at = performance.now();

  constructor(
    private readonly perSecond: number,
    private readonly size: number,
  ) {
    this.#level = size;
  }

  get isFull(): boolean {
    return this.level() === this.size;
  }

  level(): number {
    const now = performance.now();
    this.#level = Math.min(this.size, this.#level + ((now - this.#at) * this.perSecond) / 1000);
    this.#at = now;
    return this.#level;
  }

  /** It may go into debt, of at most its size. */
  take(amount: number): void {
    this.#level = Math.max(-this.size, this.#level - amount);
  }
}
