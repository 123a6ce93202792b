import { pause } from '../core/scheduler.js';
import type { BodyRef } from '../event-system/index.js';
import { bodyBatches } from '../event-system/index.js';
import type { Log } from '../log/log.js';
import { BodyCache } from './body-cache.js';
import { decodeBody, type StoredBody } from './entry-codec.js';
import { unavailable } from './unavailable.js';

/** Events' bodies: from a cache bounded in bytes, else from the log. Null means erased. */
export class Bodies {
  readonly cache: BodyCache;
  readonly #log: Log;
  /** The misses of this tick, which are read together. */
  #batch: { refs: BodyRef[]; bodies: Promise<(StoredBody | null)[]> } | null = null;

  constructor(log: Log, cacheBytes: number) {
    this.#log = log;
    this.cache = new BodyCache(log.inMemory ? 0 : cacheBytes);
  }

  /** Resolves at once if the body is cached. All the misses of a page become one read. */
  get(ref: BodyRef): StoredBody | Promise<StoredBody | null> {
    const cached = this.cache.get(ref.position);
    if (cached !== undefined) return decodeBody(cached);
    this.#batch ??= this.#openBatch();
    const index = this.#batch.refs.push(ref) - 1;
    return this.#batch.bodies.then((bodies) => bodies[index] ?? null);
  }

  /** Reads a batch that is small enough to hold. Only what is to `keep` enters the cache, so a scan cannot flush it. */
  async read(refs: readonly BodyRef[], keep = false): Promise<(StoredBody | null)[]> {
    const texts = refs.map(({ position }): string | null | undefined => this.cache.get(position));
    const missing = refs.filter((_, index) => texts[index] === undefined).map(({ position }) => position);
    if (missing.length > 0) {
      const { clearings } = this.cache;
      const read = await this.#log.readBodies(missing).catch((error) => Promise.reject(unavailable(error)));
      let next = 0;
      for (const [index, { position }] of refs.entries()) {
        if (texts[index] !== undefined) continue;
        const text = read[next++] ?? null;
        texts[index] = text;
        // A body that was erased while it was being read must not come back into the cache.
        if (text && keep && clearings === this.cache.clearings) this.cache.set(position, text);
      }
    }
    return texts.map((text) => (text ? decodeBody(text) : null));
  }

  #openBatch() {
    const refs: BodyRef[] = [];
    const readAll = async () => {
      await new Promise((resolve) => process.nextTick(resolve));
      this.#batch = null;
      const bodies = [];
      for (const batch of bodyBatches(refs)) {
        if (bodies.length > 0) await pause();
        bodies.push(...(await this.read(batch, true)));
      }
      return bodies;
    };
    return { refs, bodies: readAll() };
  }
}
