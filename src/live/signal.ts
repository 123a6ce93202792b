/** Lets one reader sleep until there may be something for it. */
export class Signal {
  #wake: (() => void) | null = null;

  wait(): Promise<void> {
    return new Promise((resolve) => {
      this.#wake = resolve;
    });
  }

  raise(): void {
    this.#wake?.();
    this.#wake = null;
  }
}
