import { LRUCache } from 'lru-cache';

/** A cache bounded in bytes, in which all who miss a key at once share one load. A failure is not kept. */
export class SingleFlightCache<Key extends string | number, Value extends { bytes: number }> {
  readonly #cache: LRUCache<Key, Value>;
  readonly #loading = new Map<Key, Promise<Value>>();

  /** @param mostCounted No value counts as more, so that one which is larger than the cache can still be kept. */
  constructor(bytes: number, mostCounted = Number.POSITIVE_INFINITY) {
    this.#cache = new LRUCache({
      maxSize: Math.max(1, bytes),
      sizeCalculation: (value) => Math.min(value.bytes, Math.max(1, mostCounted)),
    });
  }

  get(key: Key): Value | undefined {
    return this.#cache.get(key);
  }

  /** The value that is kept or being loaded, or else the one that `load` gives. One of no bytes is shared but not kept. */
  load<T extends Value>(key: Key, load: () => Promise<T>): Promise<T> {
    const known = this.#cache.get(key);
    let loading = known ? Promise.resolve(known) : this.#loading.get(key);
    if (!loading) {
      loading = load()
        .then((value) => {
          if (value.bytes > 0) this.#cache.set(key, value);
          return value;
        })
        .finally(() => this.#loading.delete(key));
      this.#loading.set(key, loading);
    }
    return loading as Promise<T>;
  }

  delete(key: Key): void {
    this.#cache.delete(key);
  }
}
