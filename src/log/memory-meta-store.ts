import { type MetaEntry, type MetaStore, type MetaUpdate, SWEPT_ENTRIES } from './meta-store.js';

export class MemoryMetaStore implements MetaStore {
  readonly #entries = new Map<string, { value: string; expiresAt: number }>();
  /** Each update goes on looking for expired entries where the last one stopped. */
  #sweep = this.#entries.keys();

  async read(keys: readonly string[]): Promise<(string | null)[]> {
    return keys.map((key) => this.#get(key));
  }

  async list(prefix: string): Promise<MetaEntry[]> {
    const found: MetaEntry[] = [];
    for (const key of this.#entries.keys()) {
      const value = key.startsWith(prefix) ? this.#get(key) : null;
      if (value !== null) found.push({ key, value });
    }
    return found.sort((a, b) => Buffer.compare(Buffer.from(a.key), Buffer.from(b.key)));
  }

  async update(keys: readonly string[], decide: MetaUpdate): Promise<void> {
    const writes = decide(keys.map((key) => this.#get(key)));
    for (const { key, value, expiresAt = Number.POSITIVE_INFINITY } of writes) {
      if (value === null) this.#entries.delete(key);
      else this.#entries.set(key, { value, expiresAt });
    }
    this.#deleteExpired(writes.length + SWEPT_ENTRIES);
  }

  #get(key: string): string | null {
    const entry = this.#entries.get(key);
    return entry && entry.expiresAt > Date.now() ? entry.value : null;
  }

  #deleteExpired(most: number): void {
    for (let seen = 0; seen < most; seen++) {
      const { done, value: key } = this.#sweep.next();
      if (done) {
        this.#sweep = this.#entries.keys();
        return;
      }
      if (this.#get(key) === null) this.#entries.delete(key);
    }
  }
}
