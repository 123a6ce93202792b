import { firstIndex } from '../../core/first-index.js';
import { Mutex } from '../../core/mutex.js';
import { Semaphore } from '../../core/semaphore.js';
import type { BackEnd, BackEndChange, Blob } from '../../log/log.js';
import { BadBlob } from './blob.js';
import { blobsOf, type NewBlock, type SealedBlock } from './block.js';
import { Damage } from './damage.js';
import {
  copiesOf,
  encodeManifest,
  listManifests,
  type Manifest,
  readManifest,
  type Segment,
} from './manifest-blobs.js';

const READ_MANIFESTS = 8;

/** A change to what is sealed. It is made only if all the manifests in `replace` are still there. */
export interface Swap extends Pick<BackEndChange, 'erase' | 'dropThrough'> {
  replace?: readonly Segment[];
  manifests?: readonly Manifest[];
  put?: readonly Blob[];
  remove?: readonly number[];
}

export function describeBlock({ first, last }: Manifest, block: SealedBlock): string {
  return `The block ${block.bodies} (${block.entries} of the entries from position ${first} to ${last})`;
}

/** The swap that puts another block, or none, in the place of one. */
export function replacing(segment: Segment, old: SealedBlock, next: NewBlock | null): Swap {
  const blocks = segment.blocks.flatMap((each) => (each === old ? (next?.block ?? []) : each));
  const kept = next ? blobsOf(next.block) : [];
  return {
    replace: [segment],
    manifests: blocks.length > 0 ? [{ ...segment, blocks }] : [],
    put: next?.blobs ?? [],
    remove: blobsOf(old).filter((id) => !kept.includes(id)),
  };
}

/** The segments of a store, as last read. Every change to them is one commit under the log's write lock. */
export class Catalog {
  /** In log order. */
  live: readonly Segment[] = [];
  drafts: readonly Segment[] = [];
  dead: readonly Segment[] = [];
  /** Whether anything has been removed, since the last erasing commit, without waiting for the file to be wiped. */
  unwiped = false;
  #known = new Map<number, Segment>();
  readonly #refreshes = new Mutex();
  readonly #appends = new Mutex();

  constructor(private readonly backEnd: BackEnd) {}

  /** Entries up to here are read from segments, and later ones from rows. */
  get through(): number {
    return this.live.at(-1)?.last ?? 0;
  }

  /** Runs one of this process's writes. They take turns, as back ends demand. */
  exclusively<T>(write: () => Promise<T>): Promise<T> {
    return this.#appends.run(write);
  }

  /**
   * A commit that changes blobs and rows, and appends nothing. `decide` runs under the write lock, where it checks that
   * the store is as it expects, and else returns null. Returns whether it was committed.
   */
  async commitIf(decide: (head: number) => Promise<Omit<BackEndChange, 'entries'> | null>): Promise<boolean> {
    let isCommitted = false;
    await this.exclusively(() =>
      this.backEnd.append(async (head) => {
        const change = await decide(head);
        isCommitted = change !== null;
        return { entries: [], ...change };
      }),
    );
    return isCommitted;
  }

  refresh(): Promise<void> {
    return this.#refreshes.run(async () => {
      while (!(await this.#read()));
    });
  }

  /**
   * Calls `decide` under the write lock, with the catalog current. Returns the new segments, or null if nothing
   * was committed. A throw leaves it open whether anything was.
   */
  async swap(decide: (head: number) => Swap | null): Promise<Segment[] | null> {
    let made: Segment[] | null = null;
    const isCommitted = await this.commitIf(async (head) => {
      await this.refresh();
      const swap = decide(head);
      if (!swap || swap.replace?.some(({ id }) => !this.#known.has(id))) return null;
      const { replace = [], manifests = [], put = [], remove = [], ...rows } = swap;
      const encoded = await Promise.all(manifests.map(encodeManifest));
      const blobs = encoded.flatMap((each) => each.blobs);
      made = encoded.map(({ segment }) => segment);
      this.unwiped = !swap.erase;
      const replaced = replace.flatMap(({ id }) => copiesOf(id));
      return { ...rows, blobs: { put: [...put, ...blobs], remove: [...remove, ...replaced] } };
    });
    if (isCommitted) await this.refresh();
    return made;
  }

  /** Removes the dead segments, a block in each commit. */
  async sweep(stopped = () => false): Promise<void> {
    while (this.dead.length > 0 && !stopped()) {
      await this.swap(() => {
        const [segment] = this.dead;
        const block = segment?.blocks.at(-1);
        return segment ? (block ? replacing(segment, block, null) : { replace: [segment] }) : null;
      });
    }
  }

  /** Runs `read` until no block has been replaced under it. */
  async retrying<T>(read: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await read();
      } catch (error) {
        if (!(error instanceof BadBlob)) throw error;
        const damage = await this.damageOf(error);
        if (damage) throw damage;
      }
    }
  }

  /** Null if the blob has only been replaced. */
  async damageOf({ id }: BadBlob): Promise<Damage | null> {
    await this.refresh();
    for (const segment of this.live) {
      const block = segment.blocks.find((each) => blobsOf(each).includes(id));
      if (block) return new Damage(describeBlock(segment, block));
    }
    return null;
  }

  /** Returns false if a manifest was replaced while it was reading. */
  async #read(): Promise<boolean> {
    const ids = await listManifests(this.backEnd);
    const unknown = ids.filter((id) => !this.#known.has(id));
    if (unknown.length === 0 && ids.length === this.#known.size) return true;
    const semaphore = new Semaphore(READ_MANIFESTS);
    const found = await Promise.all(unknown.map((id) => semaphore.run(() => readManifest(this.backEnd, id))));
    if (found.includes(null)) return false;
    const read = found.flatMap((each) => each?.segment ?? []);
    const all = [...ids.flatMap((id) => this.#known.get(id) ?? []), ...read].sort(
      (a, b) => a.first - b.first,
    );
    this.#known = new Map(all.map((segment) => [segment.id, segment]));
    this.live = all.filter(({ state }) => state === 'live');
    this.drafts = all.filter(({ state }) => state === 'draft');
    this.dead = all.filter(({ state }) => state === 'dead');
    return true;
  }
}

/** The index of the first of these segments that ends at or after a position. */
export function indexAt(segments: readonly { last: number }[], position: number): number {
  return firstIndex(segments.length, (at) => (segments[at] as Manifest).last >= position);
}

export const asDead = (segment: Segment): Manifest => ({ ...segment, state: 'dead' });
