import { Mutex } from '../core/mutex.js';
import { afterHeavyStep, paced } from '../core/pacer.js';
import { type Priority, pause } from '../core/scheduler.js';
import type { BodyRef, Prefilter } from '../event-system/index.js';
import { bodyBatches } from '../event-system/index.js';
import { BodyCache, BodySpace } from './body-cache.js';
import { decodeBodies, decodeBody, type StoredBody } from './entry-codec.js';
import { Damage, readApart } from './history/damage.js';
import type { History } from './history/history.js';
import { SearchPrefilters } from './history/search-prefilters.js';
import { asUnavailable } from './unavailable.js';

const LARGE_READ_BYTES = 2 * 1024 * 1024;
/** Bodies up to this size in all are parsed at once. */
const SMALL_READ_BYTES = 256 * 1024;

interface Miss extends BodyRef {
  resolve(body: StoredBody | null): void;
  reject(error: unknown): void;
}

/** Events' bodies: from a cache bounded in bytes, else from the log. Null means erased. */
export class Bodies {
  readonly cache: BodyCache;
  readonly #log: History;
  readonly #prefilters: SearchPrefilters;
  /** The misses of this tick, which are read together. */
  #misses: Miss[] | null = null;
  /** Large reads go one at a time, however many scans and replays want one. */
  readonly #largeReads = new Mutex();

  /** @param isErased Is told whether the log lacks an event. It also knows of erased ones that the log has yet to remove. */
  constructor(
    log: History,
    space: BodySpace,
    private readonly isErased: (position: number, isMissing: boolean) => boolean,
  ) {
    this.#log = log;
    this.#prefilters = new SearchPrefilters(log);
    this.cache = new BodyCache(log.inMemory ? new BodySpace(0) : space);
  }

  /** Resolves at once if the body is small and cached. All the misses of a page become one read. */
  get(ref: BodyRef): StoredBody | Promise<StoredBody | null> {
    const cached = this.cache.get(ref.position);
    if (cached !== undefined && ref.bodyBytes <= SMALL_READ_BYTES) return this.decode(cached);
    const { position, bodyBytes } = ref;
    // A large body is read apart, so that no small one waits for it.
    if (bodyBytes > SMALL_READ_BYTES) return this.read([ref], true).then(([body]) => body ?? null);
    if (!this.#misses) process.nextTick(() => this.#readMisses());
    this.#misses ??= [];
    const misses = this.#misses;
    return new Promise((resolve, reject) => misses.push({ position, bodyBytes, resolve, reject }));
  }

  decode(text: string): StoredBody {
    const body = decodeBody(text);
    this.#log.conventions?.applyTo(body);
    return body;
  }

  /** Reads a batch that is small enough to hold. Only what is to `keep` enters the cache, so a scan cannot flush it. */
  async read(refs: readonly BodyRef[], keep = false, priority?: Priority): Promise<(StoredBody | null)[]> {
    const bytes = refs.reduce((sum, { bodyBytes }) => sum + bodyBytes, 0);
    const ticket = bytes > LARGE_READ_BYTES ? this.#largeReads.take() : undefined;
    try {
      if (ticket) await ticket.ready;
      if (bytes > SMALL_READ_BYTES) await pause(priority);
      const texts = await this.#texts(refs, keep);
      if (ticket) await afterHeavyStep();
      const bodies = await paced(decodeBodies(texts));
      for (const body of bodies) if (body) this.#log.conventions?.applyTo(body);
      if (ticket) await afterHeavyStep();
      return bodies;
    } finally {
      ticket?.end();
    }
  }

  /** Where in the log a text may be; undefined if that cannot be told. */
  prefilterFor(needle: string): Promise<Prefilter | undefined> {
    return this.#prefilters.prefilterFor(needle).catch(asUnavailable);
  }

  async #texts(refs: readonly BodyRef[], keep: boolean): Promise<(string | null | undefined)[]> {
    const texts = refs.map(({ position }): string | null | undefined => this.cache.get(position));
    const missing = refs.filter((_, index) => texts[index] === undefined).map(({ position }) => position);
    if (missing.length > 0) {
      const { clearings } = this.cache;
      const read = await this.#log.readBodies(missing).catch(asUnavailable);
      let next = 0;
      for (const [index, { position }] of refs.entries()) {
        if (texts[index] !== undefined) continue;
        const stored = read[next++] ?? null;
        const text = this.isErased(position, stored === null) ? null : stored;
        texts[index] = text;
        // A body that was erased while it was being read must not come back into the cache.
        if (text && keep && clearings === this.cache.clearings) this.cache.set(position, text);
      }
    }
    return texts;
  }

  /** Each batch is handed out as soon as it is read, so that its bodies can be dropped before the next is. */
  async #readMisses(): Promise<void> {
    const misses = this.#misses ?? [];
    this.#misses = null;
    for (const batch of bodyBatches(misses.splice(0))) {
      try {
        const bodies = await readApart(batch, (refs) => this.read(refs, true));
        for (const [index, { resolve, reject }] of batch.entries()) {
          const body = bodies[index] ?? null;
          if (body instanceof Damage) reject(body);
          else resolve(body);
        }
      } catch (error) {
        for (const { reject } of batch) reject(error);
      }
    }
  }
}
