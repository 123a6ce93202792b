import { setTimeout as sleep } from 'node:timers/promises';
import { Mutex } from '../../core/mutex.js';
import { pause } from '../../core/scheduler.js';
import { BadBlob } from './blob.js';
import { BlockWriter, type NewBlock } from './block.js';
import { asDead } from './catalog.js';
import type { History } from './history.js';
import type { Manifest, Segment } from './manifest-blobs.js';
import { renewFilters } from './renew-filters.js';
import { planSegment, type SegmentPlan } from './segment-plan.js';
import type { Sizes } from './sizes.js';

/** It offers a pause after this many bytes of entries. */
const SLICE_BYTES = 64 * 1024;
const LAST_POSITIONS = 20_000;
const LAST_COMMIT_MS = 1000;
/** Sealing and eviction wait for this long while filters are renewed. */
const RENEWING_MS = 5000;

/**
 * Moves the oldest rows into segments, in commits that are each small:
 *
 * 1. A draft names the stretch. While there is one, no other server seals.
 * 2. Blocks are added to the draft, a few at a time. An erasure in the stretch kills the draft, and the work begins again.
 * 3. The draft becomes live, and the segments that it took in become dead.
 * 4. The rows and the dead segments are removed. Whoever seals next does this if a crash came between.
 */
export class Sealer {
  /** How many raw bytes are likely to fill a segment. It follows from how much the last one repeated itself. */
  #rawBytes: number;
  /** The drafts that were there at the last call. One that has not moved on since has lost its server. */
  #seenDrafts: readonly Segment[] = [];
  /** Segments up to here are not taken in, since one of them is damaged. */
  #damagedThrough = 0;
  #stopped = false;
  readonly #mutex = new Mutex();

  constructor(
    private readonly history: History,
    private readonly sizes: Sizes,
  ) {
    this.#rawBytes = sizes.segmentRawBytes;
  }

  /**
   * Seals the entries before a position, which is at most the head. It leaves that to a server that is at it.
   * Then it renews some of the search filters that an earlier release wrote.
   */
  seal(before: number): Promise<void> {
    return this.#mutex.run(async () => {
      await this.#sealRows(before);
      const until = performance.now() + RENEWING_MS;
      await renewFilters(this.history, () => !this.#stopped && performance.now() < until);
    });
  }

  /**
   * After {@link stop}: seals once more, unless that is much work, and stops after a time. What is left or fails is
   * sealed after the next start, so it does not wait for a database that has gone silent.
   */
  async sealLast(before: number, ms: number): Promise<void> {
    if (before - this.history.catalog.through > LAST_POSITIONS) return;
    this.#stopped = false;
    const sealing = this.#mutex.run(() => this.#sealRows(before)).catch(() => {});
    await Promise.race([sealing, sleep(ms, null, { ref: false })]);
    await Promise.race([this.stop(), sleep(LAST_COMMIT_MS, null, { ref: false })]);
  }

  /** Resolves once it writes no more. */
  stop(): Promise<void> {
    this.#stopped = true;
    return this.#mutex.run(async () => {});
  }

  async #sealRows(before: number): Promise<void> {
    const { catalog } = this.history;
    if (this.#stopped) return;
    await catalog.refresh();
    const abandoned = catalog.drafts.filter(({ id }) => this.#seenDrafts.some((seen) => seen.id === id));
    this.#seenDrafts = catalog.drafts;
    if (abandoned.length > 0) await this.#kill(abandoned);
    while (catalog.drafts.length === 0 && !this.#stopped) {
      await catalog.sweep(() => this.#stopped);
      await this.#dropRows();
      if (this.#stopped || !(await this.#sealNext(before - 1))) return;
    }
  }

  /** Returns whether to go on. */
  async #sealNext(through: number): Promise<boolean> {
    const { history } = this;
    const { catalog } = history;
    const mayTake = ({ first }: Segment) => first > this.#damagedThrough;
    try {
      const plan = await planSegment(history, this.sizes, through, this.#rawBytes, mayTake);
      if (!plan) return false;
      const { first, last, after, sources } = plan;
      const isCurrent = () =>
        catalog.drafts.length === 0 &&
        catalog.through === after &&
        sources.every(({ id }) => catalog.live.some((segment) => segment.id === id));
      const manifests: Manifest[] = [{ state: 'draft', first, last, blocks: [] }];
      const [draft] =
        (await catalog.swap((head) => (last < head && isCurrent() ? { manifests } : null))) ?? [];
      if (draft) await this.#write(plan, draft);
      return Boolean(draft) || !isCurrent();
    } catch (error) {
      if (!(error instanceof BadBlob)) throw error;
      const damage = await catalog.damageOf(error);
      if (!damage) return true;
      this.#damagedThrough = catalog.through;
      throw damage;
    }
  }

  async #write(plan: SegmentPlan, begun: Segment): Promise<void> {
    const { sources } = plan;
    const { history, sizes } = this;
    const { catalog } = history;
    let draft: Segment | undefined = begun;
    let [rawBytes, packBytes] = [0, 0];
    /** The blocks that are not in the draft yet. Each is compressed on other threads while the next is filled. */
    const finishing: Promise<NewBlock>[] = [];
    const addToDraft = async (before: Segment) => {
      const added = await Promise.all(finishing.splice(0));
      const manifests = [{ ...before, blocks: [...before.blocks, ...added.map(({ block }) => block)] }];
      const put = added.flatMap(({ blobs }) => blobs);
      return (await catalog.swap(() => ({ replace: [before], manifests, put })))?.[0];
    };
    try {
      if (!(await plan.readBodies())) {
        this.#rawBytes = Math.min(this.#rawBytes, plan.entries.rawBytes) / 2;
        return;
      }
      let waitingBytes = 0;
      for await (const writer of this.#fill(plan)) {
        if (!writer || !draft || this.#stopped) return;
        rawBytes += writer.rawBytes;
        packBytes += writer.packBytes;
        if (packBytes > sizes.segmentBytes && this.#rawBytes > sizes.segmentBytes) return;
        await finishing.at(-1);
        finishing.push(awaitedLater(writer.finish()));
        waitingBytes += writer.bytes;
        if (waitingBytes < sizes.stepBytes) continue;
        waitingBytes = 0;
        draft = await addToDraft(draft);
      }
      if (draft && finishing.length > 0) draft = await addToDraft(draft);
      if (!draft) return;
      const replace = [draft, ...sources];
      const manifests: Manifest[] = [{ ...draft, state: 'live' }, ...sources.map(asDead)];
      if (await catalog.swap(() => ({ replace, manifests }))) draft = undefined;
    } finally {
      const likely = (0.75 * sizes.segmentBytes * rawBytes) / packBytes;
      // After a draft that grew too large the next must be smaller, or it could be tried for ever.
      const most = packBytes > sizes.segmentBytes ? this.#rawBytes * 0.75 : sizes.segmentRawBytes;
      if (packBytes > 0) this.#rawBytes = Math.min(likely, most);
      if (draft) await this.#kill([draft]);
    }
  }

  /** Gives each block once it is full, or null if an entry has been erased since it was planned. */
  async *#fill({ entries, groups }: SegmentPlan): AsyncGenerator<BlockWriter | null> {
    const { blockBytes, mostBlockBytes, mostBlockEntries } = this.sizes;
    let writer = new BlockWriter();
    let sliceBytes = 0;
    for (const group of groups) {
      for (const index of group) {
        const [entry, body] = [entries.entry(index), entries.body(index)];
        if (!body || this.#stopped) return yield null;
        writer.add(entry, body);
        sliceBytes += entry.header.length + body.length;
        if (sliceBytes >= SLICE_BYTES) {
          sliceBytes = 0;
          await pause();
        }
        // A thread's next prompt repeats its largest so far, which a new block would have to store again.
        const most = index === group.at(-1) ? blockBytes : mostBlockBytes + writer.largestBodyBytes;
        if (writer.entries < mostBlockEntries && writer.bytes < most) continue;
        yield writer;
        writer = new BlockWriter();
      }
    }
    if (writer.entries > 0) yield writer;
  }

  async #kill(drafts: readonly Segment[]): Promise<void> {
    await this.history.catalog.swap(() => ({ replace: drafts, manifests: drafts.map(asDead) }));
  }

  /** Removes the rows whose entries are sealed, the oldest first. */
  async #dropRows(): Promise<void> {
    const { backEnd, catalog } = this.history;
    const { stepRows, stepBytes } = this.sizes;
    for (; !this.#stopped; await pause()) {
      const [oldest] = await backEnd.read(0, 1);
      if (!oldest || oldest.position > catalog.through) return;
      let [reached, bytes] = [oldest.position, 0];
      for (const row of await backEnd.rowsAfter(0, oldest.position + stepRows, ['bytes'])) {
        if (bytes >= stepBytes) break;
        reached = row.position;
        bytes += row.bytes;
      }
      const dropThrough = Math.min(reached, catalog.through);
      if (!(await catalog.swap(() => (dropThrough <= catalog.through ? { dropThrough } : null)))) return;
    }
  }
}

/** Keeps a rejection from counting as unhandled before the promise is awaited, or if it never is. */
function awaitedLater<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {});
  return promise;
}
