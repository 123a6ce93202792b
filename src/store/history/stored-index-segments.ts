import { pause } from '../../core/scheduler.js';
import { Semaphore } from '../../core/semaphore.js';
import type { IndexSegment } from '../../event-system/index.js';
import type { Blob } from '../../log/log.js';
import type { History } from './history.js';
import { blobsOfIndexSegment, readIndexSegment } from './index-segment-blobs.js';

/** So many at once, that some are inflated while another is decoded. */
const READ_SEGMENTS = 8;

export interface IndexChange {
  /** A new segment's blobs, its metadata first. */
  put?: readonly Blob[] | undefined;
  remove: readonly number[];
  /** Whether what is removed may hold erased text. */
  wipes: boolean;
  /** Asked under the write lock. */
  mayCommit?(head: number): Promise<boolean>;
}

/** The segments of a store, as last listed. A change is committed only if the store still has just those. */
export class StoredIndexSegments {
  #listed = new Set<number>();
  /** Damaged, or of another version. */
  readonly #unusable = new Set<number>();

  constructor(private readonly history: History) {}

  has({ id }: IndexSegment): boolean {
    return this.#listed.has(id);
  }

  /** Lists the segments anew, and reads those that are not known yet, the oldest first. */
  async readNew(known: readonly IndexSegment[]): Promise<IndexSegment[]> {
    const { backEnd } = this.history;
    const tried = new Set([...known.map(({ id }) => id), ...this.#unusable]);
    const read: IndexSegment[] = [];
    const semaphore = new Semaphore(READ_SEGMENTS);
    // One that cannot be read may only have been replaced, so the list is then read again.
    for (let failed = true; failed; ) {
      this.#listed = new Set(await backEnd.listBlobs('indexSegment'));
      const ids = [...this.#listed].filter((id) => !tried.has(id));
      const readOne = async (id: number) => {
        await pause();
        const segment = await readIndexSegment(backEnd, id, this.history.conventions?.id ?? 0);
        tried.add(id);
        if (segment) read.push(segment);
        else this.#unusable.add(id);
        return segment;
      };
      failed = (await Promise.all(ids.map((id) => semaphore.run(() => readOne(id))))).includes(null);
    }
    for (const id of this.#unusable) if (!this.#listed.has(id)) this.#unusable.delete(id);
    return read.sort((a, b) => a.summary.asOf - b.summary.asOf);
  }

  /** Returns whether it was committed. */
  async change({ put = [], remove, wipes, mayCommit }: IndexChange): Promise<boolean> {
    const { backEnd, catalog } = this.history;
    const committed = await catalog.commitIf(async (head) => {
      const ids = await backEnd.listBlobs('indexSegment');
      if (ids.length !== this.#listed.size || !ids.every((id) => this.#listed.has(id))) return null;
      if (mayCommit && !(await mayCommit(head))) return null;
      return { blobs: { put, remove: remove.flatMap(blobsOfIndexSegment) }, ...(wipes && { erase: [] }) };
    });
    if (!committed) return false;
    for (const id of remove) this.#listed.delete(id);
    if (put[0]) this.#listed.add(put[0].id);
    return true;
  }

  /** Returns false if another server has changed the segments first. */
  async removeUnusable(): Promise<boolean> {
    return this.#unusable.size === 0 || (await this.change({ remove: [...this.#unusable], wipes: true }));
  }
}
