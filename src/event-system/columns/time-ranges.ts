import { FloatColumn } from './column.js';

const STRETCH = 256;

/**
 * The earliest and latest timestamp in each stretch of the log. Events arrive roughly in time order,
 * so a scan in log order for a range of time can pass over nearly all stretches.
 */
export class TimeRanges {
  readonly #earliest = new FloatColumn(Number.POSITIVE_INFINITY);
  readonly #latest = new FloatColumn(Number.NEGATIVE_INFINITY);

  add(position: number, time: number): void {
    const stretch = Math.floor(position / STRETCH);
    if (time < this.#earliest.get(stretch)) this.#earliest.set(stretch, time);
    if (time > this.#latest.get(stretch)) this.#latest.set(stretch, time);
  }

  /** Going from one position towards another, the first that may lie in a range of time; else one past `to`. */
  seek(from: number, to: number, step: 1 | -1, since: number, until: number): number {
    let position = from;
    while ((to - position) * step >= 0) {
      const stretch = Math.floor(position / STRETCH);
      if (this.#latest.get(stretch) >= since && this.#earliest.get(stretch) < until) return position;
      position = step > 0 ? (stretch + 1) * STRETCH : stretch * STRETCH - 1;
    }
    return to + step;
  }
}
