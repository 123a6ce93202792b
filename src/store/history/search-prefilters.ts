import { LRUCache } from 'lru-cache';
import { pacedInBackground } from '../../core/pacer.js';
import { PositionSet } from '../../core/position-set.js';
import { Semaphore } from '../../core/semaphore.js';
import type { Prefilter } from '../../event-system/index.js';
import { Probe } from '../../events/text/skeleton.js';
import { passesFilter } from '../../events/text/skeleton-filter.js';
import { asUnavailable } from '../unavailable.js';
import { BadBlob, orBadBlob } from './blob.js';
import type { SealedBlock } from './block.js';
import { indexAt } from './catalog.js';
import type { History } from './history.js';
import type { Segment } from './manifest-blobs.js';
import { bodiesWith } from './text-filter.js';

const CACHE_BYTES = 8 * 1024 * 1024;

/** Which positions of a segment may have a text. */
interface Verdict {
  first: number;
  last: number;
  possible: PositionSet | 'none' | 'all';
}

/** So many at once, that some are inflated while another is looked through. */
const OPEN_BLOCKS = 4;

/** Tells a search which sealed entries it need not read. */
export class SearchPrefilters {
  /** Paging and replays ask for the same text again and again. */
  readonly #verdicts = new LRUCache<string, Verdict>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ possible }, key) =>
      200 + key.length * 2 + (typeof possible === 'string' ? 0 : possible.bits.length),
  });

  constructor(private readonly history: History) {}

  /** An entry's body never changes, so the answer holds whatever is sealed or erased later. */
  async prefilterFor(needle: string): Promise<Prefilter> {
    const probe = new Probe(needle);
    await this.history.catalog.refresh();
    const segments = this.history.catalog.live;
    const verdicts: (Verdict | undefined)[] = new Array(segments.length).fill(undefined);
    let last = 0;
    /** -1 for a position that is not sealed. */
    const indexOf = (position: number) => {
      const isIn = (segment?: Segment) => segment && position >= segment.first && position <= segment.last;
      if (!isIn(segments[last])) last = indexAt(segments, position);
      return isIn(segments[last]) ? last : -1;
    };
    const verdictAt = (position: number) => verdicts[indexOf(position)];
    return {
      mayContain(position) {
        const possible = verdictAt(position)?.possible ?? 'all';
        return typeof possible === 'string' ? possible === 'all' : possible.has(position);
      },
      seek(from, step) {
        let position = from;
        for (let at = verdictAt(position); at && at.possible !== 'all'; at = verdictAt(position)) {
          const beyond = step > 0 ? at.last + 1 : at.first - 1;
          position = at.possible === 'none' ? beyond : at.possible.next(position, step);
          if (position !== beyond) break;
        }
        return position;
      },
      lookAt: (position) => {
        const index = indexOf(position);
        const segment = segments[index];
        if (!segment || verdicts[index]) return null;
        return async () => {
          const key = `${segment.id} ${needle}`;
          const verdict = this.#verdicts.get(key) ?? (await this.#judge(segment, probe).catch(asUnavailable));
          this.#verdicts.set(key, verdict);
          verdicts[index] = verdict;
        };
      },
    };
  }

  /** Filters rule most blocks out, and a look at their text most bodies of the rest. What cannot be read rules nothing out. */
  async #judge(segment: Segment, probe: Probe): Promise<Verdict> {
    const { first, last, blocks } = segment;
    const reader = this.history.blocks;
    const filters = await reader.filtersIn(segment);
    const unsure = blocks.filter(
      (_, at) => filters[at] instanceof BadBlob || passesFilter(filters[at] as Buffer, probe),
    );
    const semaphore = new Semaphore(OPEN_BLOCKS);
    const look = async (block: SealedBlock) => {
      const bodies = await reader
        .findIn(block, (pack) => pacedInBackground(bodiesWith(pack, probe)))
        .catch(orBadBlob);
      return { block, bodies: bodies instanceof BadBlob ? null : bodies };
    };
    const looked = await Promise.all(unsure.map((block) => semaphore.run(() => look(block))));
    const open = looked.filter(({ bodies }) => bodies?.length !== 0);
    if (open.length === 0) return { first, last, possible: 'none' };
    const possible = new PositionSet(first, last);
    for (const [at, positions] of (await reader.positionsOf(open.map(({ block }) => block))).entries()) {
      if (positions instanceof BadBlob) return { first, last, possible: 'all' };
      for (const index of open[at]?.bodies ?? positions.keys()) possible.add(positions[index] as number);
    }
    return { first, last, possible };
  }
}
