let due: (() => void)[] = [];

function wakeAll(): void {
  const wakes = due;
  due = [];
  for (const wake of wakes) wake();
}

/**
 * Lets one reader sleep until there may be something for it. Readers wake in the next turn of the
 * event loop, so a publisher has its acknowledgement before the fan-out, however wide, begins.
 */
export class Signal {
  #wake: (() => void) | null = null;

  wait(): Promise<void> {
    return new Promise((resolve) => {
      this.#wake = resolve;
    });
  }

  raise(): void {
    if (this.#wake && due.push(this.#wake) === 1) setImmediate(wakeAll);
    this.#wake = null;
  }
}
