const PATIENCE_MS = 60_000;

/** A count that one caller at a time can wait for. The wait fails after an error, or if the count stands still. */
export class Tally {
  count = 0;
  #goal = Number.POSITIVE_INFINITY;
  #settle;
  #error;

  add(amount = 1) {
    this.count += amount;
    if (this.count >= this.#goal) this.#settle();
  }

  fail(error) {
    this.#error ??= error;
    this.#settle?.();
  }

  async reach(goal) {
    if (!this.#error && this.count < goal) {
      let seen = this.count;
      const watch = setInterval(() => {
        if (this.count === seen) this.fail(new Error(`Deliveries stopped at ${seen} of ${goal}.`));
        seen = this.count;
      }, PATIENCE_MS);
      this.#goal = goal;
      await new Promise((resolve) => {
        this.#settle = resolve;
      });
      this.#goal = Number.POSITIVE_INFINITY;
      clearInterval(watch);
    }
    if (this.#error) throw this.#error;
  }
}
