import { LRUCache } from 'lru-cache';

interface Sized {
  bytes: number;
}

/** Room for the values of several caches. Those that were used longest ago go first, whichever cache has them. */
export class CacheSpace {
  readonly values: LRUCache<string, Sized>;
  #caches = 0;

  /** @param mostCounted No value counts as more, so that one which is larger than the space can still be kept. */
  constructor(bytes: number, mostCounted = Number.POSITIVE_INFINITY) {
    this.values = new LRUCache({
      maxSize: Math.max(1, bytes),
      sizeCalculation: (value) => Math.min(value.bytes, Math.max(1, mostCounted)),
    });
  }

  /** What one cache's keys begin with. */
  newPrefix(): string {
    return `${this.#caches++} `;
  }
}

/** A cache bounded in bytes, in which all who miss a key at once share one load. A failure is not kept. */
export class SingleFlightCache<Key extends string | number, Value extends Sized> {
  readonly #values: CacheSpace['values'];
  readonly #prefix: string;
  readonly #loading = new Map<Key, Promise<Value>>();

  constructor(space: CacheSpace) {
    this.#values = space.values;
    this.#prefix = space.newPrefix();
  }

  get(key: Key): Value | undefined {
    return this.#values.get(this.#prefix + key) as Value | undefined;
  }

  /** The value that is kept or being loaded, or else the one that `load` gives. One of no bytes is shared but not kept. */
  load<T extends Value>(key: Key, load: () => Promise<T>): Promise<T> {
    const known = this.get(key);
    let loading = known ? Promise.resolve(known) : this.#loading.get(key);
    if (!loading) {
      loading = load()
        .then((value) => {
          if (value.bytes > 0) this.#values.set(this.#prefix + key, value);
          return value;
        })
        .finally(() => this.#loading.delete(key));
      this.#loading.set(key, loading);
    }
    return loading as Promise<T>;
  }

  delete(key: Key): void {
    this.#values.delete(this.#prefix + key);
  }
}
