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

const CHUNK_VALUES = 4096;
/** A shorter array takes more memory than its values. */
const LEAST_CHUNK_VALUES = 16;
const BUCKETS = 4096;
const PAUSE_EVERY = 1 << 17;

/** Calls `visit` with each chunk. The loops over values are outside the generator, where they run faster. */
function* eachChunk(chunks: readonly Float64Array[], visit: (chunk: Float64Array) => void): Task<void> {
  let looked = 0;
  for (const chunk of chunks) {
    visit(chunk);
    looked += chunk.length;
    if (looked < PAUSE_EVERY) continue;
    looked = 0;
    yield;
  }
}

/** Any number of durations in microseconds. They stay in the arrays in which they came, and are never sorted whole. */
export class Durations {
  readonly #chunks: Float64Array[] = [];
  #loose: number[] = [];
  #count = 0;
  #sum = 0;
  #least = Infinity;
  #most = -Infinity;

  add(value: number): void {
    if (this.#loose.push(value) === CHUNK_VALUES) this.#keepLoose();
  }

  /** The array must not change afterwards. */
  addAll(values: Float64Array): void {
    if (values.length >= LEAST_CHUNK_VALUES) this.#keep(values);
    else for (let at = 0; at < values.length; at++) this.add(values[at] as number);
  }

  /** Null if there are none. */
  *distribution(): Task<Distribution | null> {
    this.#keepLoose();
    if (this.#count === 0) return null;
    const ranks = [50, 95, 99].map((percent) => Math.ceil((this.#count * percent) / 100) - 1);
    const [p50 = 0, p95 = 0, p99 = 0] = (yield* this.#select(ranks)).map((value) => value / 1000);
    return {
      sum: this.#sum / 1000,
      mean: this.#sum / this.#count / 1000,
      p50,
      p95,
      p99,
      max: this.#most / 1000,
    };
  }

  /** The values that sorting would put at some indexes. A histogram tells each one's bucket, where the search goes on. */
  *#select(ranks: readonly number[]): Task<number[]> {
    this.#keepLoose();
    const least = this.#least;
    if (least === this.#most) return ranks.map(() => least);
    if (this.#count <= CHUNK_VALUES) {
      const sorted = new Float64Array(this.#count);
      let filled = 0;
      for (const chunk of this.#chunks) {
        sorted.set(chunk, filled);
        filled += chunk.length;
      }
      sorted.sort();
      return ranks.map((rank) => sorted[rank] as number);
    }
    const scale = (BUCKETS - 1) / (this.#most - least);
    const counts = new Uint32Array(BUCKETS);
    yield* eachChunk(this.#chunks, (chunk) => {
      for (let at = 0; at < chunk.length; at++)
        (counts[(((chunk[at] as number) - least) * scale) | 0] as number)++;
    });
    const buckets = new Array<Durations | null>(BUCKETS).fill(null);
    const places = ranks.map((rank): [Durations, number] => {
      let [bucket, within] = [0, rank];
      while (within >= (counts[bucket] as number)) within -= counts[bucket++] as number;
      buckets[bucket] ??= new Durations();
      return [buckets[bucket] as Durations, within];
    });
    yield* eachChunk(this.#chunks, (chunk) => {
      for (let at = 0; at < chunk.length; at++) {
        const value = chunk[at] as number;
        buckets[((value - least) * scale) | 0]?.add(value);
      }
    });
    const values: number[] = [];
    for (const [bucket, within] of places) values.push(...(yield* bucket.#select([within])));
    return values;
  }

  #keepLoose(): void {
    if (this.#loose.length > 0) this.#keep(new Float64Array(this.#loose));
    this.#loose = [];
  }

  #keep(chunk: Float64Array): void {
    let [sum, least, most] = [this.#sum, this.#least, this.#most];
    for (let at = 0; at < chunk.length; at++) {
      const value = chunk[at] as number;
      sum += value;
      if (value < least) least = value;
      if (value > most) most = value;
    }
    [this.#sum, this.#least, this.#most] = [sum, least, most];
    this.#count += chunk.length;
    this.#chunks.push(chunk);
  }
}
