import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { SharedStep } from '../core/shared-step.js';
import type { MetaStore, MetaWrite } from '../log/meta-store.js';
import type { CursorValue } from '../store/cursor-value.js';

/** How long a bookmark outlives its last write, and how often one that is in use is written again for that. */
const KEPT_MS = 25 * 3_600_000;
const RENEW_MS = 3_600_000;
const BATCH_BOOKMARKS = 500;
/** The pause after each commit. A crowd that subscribes then shares few commits, and each sync holds up SQLite's writers. */
const SPACING_MS = 20;
const RETRY_MS = 250;

/** Where one subscription would resume. */
export class Bookmark {
  /** Tells it from earlier and later connections of the same subscription, whose writes may arrive in any order. */
  readonly owner = randomBytes(6).toString('base64url');
  savedAt = 0;

  /** @param place Null stands for the start that the operation asks for. */
  constructor(
    readonly key: string,
    public place: CursorValue | null,
  ) {}
}

type Stored = { owner: string; place: CursorValue | null };

/** `open` and `take` make a bookmark its key's owner. `save` and `remove` do nothing once another has become that. */
type Action =
  { kind: 'open'; opened(resumes: boolean): void } | { kind: 'take' } | { kind: 'save' } | { kind: 'remove' };

type Batch = [Bookmark, Action][];

/** Works out a batch's writes, in order. Each bookmark that opens takes the place that is stored, if there is one. */
function apply(batch: Batch, values: (string | null)[], resumed: Set<Bookmark>): MetaWrite[] {
  const writes = new Map<string, MetaWrite>();
  for (const [index, [bookmark, { kind }]] of batch.entries()) {
    const { key, owner } = bookmark;
    const value = writes.has(key) ? writes.get(key)?.value : values[index];
    const stored: Stored | null = value ? JSON.parse(value) : null;
    if (kind === 'open' && stored?.place && stored.owner !== owner) {
      bookmark.place = stored.place;
      resumed.add(bookmark);
    }
    if ((kind === 'save' || kind === 'remove') && stored && stored.owner !== owner) continue;
    const next = kind === 'remove' ? null : JSON.stringify({ owner, place: bookmark.place } satisfies Stored);
    writes.set(key, { key, value: next, expiresAt: Date.now() + KEPT_MS });
  }
  return [...writes.values()];
}

/** Keeps bookmarks in the meta store, many to a commit. While the store is down, their writes wait here. */
export class Bookmarks {
  readonly #queue = new Map<Bookmark, Action>();
  readonly #writing = new SharedStep(() => this.#writeQueue());
  #restUntil = 0;
  #closed = false;

  constructor(private readonly meta: MetaStore) {}

  /**
   * Saves a new subscription's start, or else gives the bookmark the place that an earlier connection has left, and
   * resolves to whether it has. If the store can only be read, as on a full disk, the saving is done later.
   */
  open(bookmark: Bookmark): Promise<boolean> {
    return new Promise((opened) => {
      this.#queue.set(bookmark, { kind: 'open', opened });
      void this.flush();
    });
  }

  /** The next flush writes it, if it has moved or is due for renewal. */
  save(bookmark: Bookmark, place = bookmark.place): void {
    if (place === bookmark.place && Date.now() - bookmark.savedAt < RENEW_MS) return;
    bookmark.place = place;
    if (!this.#queue.has(bookmark)) this.#queue.set(bookmark, { kind: 'save' });
  }

  remove(bookmark: Bookmark): void {
    this.#queue.set(bookmark, { kind: 'remove' });
  }

  /** Resolves when all that was queued has been written, or a write has failed. What has failed stays queued. */
  flush(): Promise<void> {
    return this.#writing.run();
  }

  /** Writes nothing more. */
  close(): void {
    this.#closed = true;
  }

  async #writeQueue(): Promise<void> {
    for (let left = this.#queue.size; left > 0 && !this.#closed; left -= BATCH_BOOKMARKS) {
      const rest = this.#restUntil - performance.now();
      if (rest > 0) await sleep(rest);
      const began = performance.now();
      const isWritten = await this.#write(this.#takeBatch());
      const spacing = Math.min(SPACING_MS, 4 * Math.floor(performance.now() - began));
      this.#restUntil = performance.now() + (isWritten ? spacing : RETRY_MS);
      if (!isWritten) return;
    }
  }

  #takeBatch(): Batch {
    const batch: Batch = [];
    for (const entry of this.#queue) {
      this.#queue.delete(entry[0]);
      if (batch.push(entry) === BATCH_BOOKMARKS) break;
    }
    return batch;
  }

  async #write(batch: Batch): Promise<boolean> {
    const keys = batch.map(([{ key }]) => key);
    const resumed = new Set<Bookmark>();
    const succeeds = (work: Promise<unknown>) => work.then(() => true).catch(() => false);
    const decide = (values: (string | null)[]) => apply(batch, values, resumed);
    const isWritten = await succeeds(this.meta.update(keys, decide));
    const isRead = isWritten || (await succeeds(this.meta.read(keys).then(decide)));
    for (const [bookmark, action] of batch) {
      if (action.kind === 'open' && isRead) action.opened(resumed.has(bookmark));
      if (isWritten) bookmark.savedAt = Date.now();
      else this.#requeue(bookmark, action.kind === 'open' && isRead ? { kind: 'take' } : action);
    }
    return isWritten;
  }

  /** A removal is given up, so that the queue stays bounded through an outage. The entry expires in time. */
  #requeue(bookmark: Bookmark, action: Action): void {
    if (action.kind !== 'remove' && this.#queue.get(bookmark)?.kind !== 'remove')
      this.#queue.set(bookmark, action);
  }
}
