import type { FloatColumn } from './column.js';

/** A place in an order. Unlike a row number, it stays meaningful when events are erased. */
export interface Key {
  time: number;
  position: number;
}

export function compareKeys(a: Key, b: Key): number {
  return a.time - b.time || a.position - b.position;
}

/** Log order, or, given the timestamps, time order with ties in log order. */
export class Order {
  readonly #positions: FloatColumn;
  readonly #times: FloatColumn | null;

  constructor(positions: FloatColumn, times: FloatColumn | null) {
    this.#positions = positions;
    this.#times = times;
  }

  keyOf(row: number): Key {
    return { time: this.#times?.get(row) ?? 0, position: this.#positions.get(row) };
  }

  compareToKey(row: number, key: Key): number {
    return (
      (this.#times !== null && this.#times.get(row) - key.time) || this.#positions.get(row) - key.position
    );
  }

  readonly compare = (a: number, b: number): number =>
    (this.#times !== null && this.#times.get(a) - this.#times.get(b)) ||
    this.#positions.get(a) - this.#positions.get(b);
}

/** A stretch of an order. Both ends are exclusive; going backward, `from` is the later one. */
export interface Range {
  from?: Key | null | undefined;
  to?: Key | null | undefined;
  backward?: boolean | undefined;
}
