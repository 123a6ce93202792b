import type { Task } from '../task.js';

/** In milliseconds. Percentiles are by nearest rank. */
export interface Distribution {
  sum: number;
  mean: number;
  p50: number;
  p95: number;
  p99: number;
  max: number;
}

const PAUSE_EVERY = 1 << 17;

/**
 * The value that sorting would put at `index`. Unlike a sort, this takes linear time and can pause.
 * @param from An index that was selected before, and so has no greater value before it.
 */
function* select(values: number[], index: number, from: number): Task<number> {
  let [low, high, steps] = [from, values.length - 1, 0];
  while (low < high) {
    const pivot = values[low + Math.floor(Math.random() * (high - low + 1))] as number;
    let [below, above] = [low, high];
    for (let at = low; at <= above; ) {
      const value = values[at] as number;
      if (value < pivot) {
        values[at++] = values[below] as number;
        values[below++] = value;
      } else if (value > pivot) {
        values[at] = values[above] as number;
        values[above--] = value;
      } else at++;
      if (++steps % PAUSE_EVERY === 0) yield;
    }
    if (index < below) high = below - 1;
    else if (index > above) low = above + 1;
    else break;
  }
  return values[index] as number;
}

/** Reorders `micros`. Null if there are none. */
export function* distributionOf(micros: number[]): Task<Distribution | null> {
  if (micros.length === 0) return null;
  let [sum, max] = [0, 0];
  for (let at = 0; at < micros.length; at++) {
    sum += micros[at] as number;
    max = Math.max(max, micros[at] as number);
  }
  const rankOf = (percent: number) => Math.max(0, Math.ceil((micros.length * percent) / 100) - 1);
  const percentile = (percent: number, previous: number) => select(micros, rankOf(percent), rankOf(previous));
  return {
    sum: sum / 1000,
    mean: sum / micros.length / 1000,
    p50: (yield* percentile(50, 0)) / 1000,
    p95: (yield* percentile(95, 50)) / 1000,
    p99: (yield* percentile(99, 95)) / 1000,
    max: max / 1000,
  };
}
