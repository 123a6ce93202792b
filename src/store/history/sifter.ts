import { LRUCache } from 'lru-cache';
import { PositionSet } from '../../core/position-set.js';
import { pause } from '../../core/scheduler.js';
import type { Sifted } from '../../event-system/index.js';
import { BadBlob } from './blob.js';
import { indexAt, type Segment } from './catalog.js';
import type { History } from './history.js';
import { decodePositions } from './record.js';
import { gramsOf, hasGrams } from './text-filter.js';

const CACHE_BYTES = 8 * 1024 * 1024;

/** Which positions of a segment may have a text. */
interface Verdict {
  first: number;
  last: number;
  possible: PositionSet | 'none' | 'all';
}

/** Tells a search which sealed entries it need not read, from the filters of their records. */
export class Sifter {
  /** Paging and replays ask for the same text again and again. */
  readonly #verdicts = new LRUCache<string, Verdict>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ possible }, key) =>
      200 + key.length * 2 + (typeof possible === 'string' ? 0 : possible.bits.length),
  });

  constructor(private readonly history: History) {}

  /** An entry's body never changes, so the answer holds whatever is sealed or erased later. */
  async sift(needle: string): Promise<Sifted | undefined> {
    const grams = gramsOf(needle);
    if (grams.length === 0) return undefined;
    await this.history.catalog.refresh();
    const verdicts: Verdict[] = [];
    for (const segment of this.history.catalog.live) {
      const key = `${segment.id} ${needle}`;
      const verdict = this.#verdicts.get(key) ?? (await this.#judge(segment, grams));
      this.#verdicts.set(key, verdict);
      verdicts.push(verdict);
    }
    let verdict: Verdict | undefined;
    const verdictAt = (position: number) => {
      if (!verdict || position < verdict.first || position > verdict.last)
        verdict = verdicts[indexAt(verdicts, position)];
      return verdict && position >= verdict.first ? verdict : undefined;
    };
    return {
      mayContain(position) {
        const possible = verdictAt(position)?.possible ?? 'all';
        return typeof possible === 'string' ? possible === 'all' : possible.has(position);
      },
      seek(from, step) {
        let position = from;
        for (let at = verdictAt(position); at?.possible === 'none'; at = verdictAt(position))
          position = step > 0 ? at.last + 1 : at.first - 1;
        return position;
      },
    };
  }

  /** What cannot be read rules nothing out. */
  async #judge({ first, last, records }: Segment, grams: readonly number[]): Promise<Verdict> {
    await pause();
    const reader = this.history.records;
    const filters = await reader.inflateEach(records.map(({ filter }) => filter));
    const open = records.filter(
      (_, at) => filters[at] instanceof BadBlob || hasGrams(filters[at] as Buffer, grams),
    );
    if (open.length === 0) return { first, last, possible: 'none' };
    if (open.length === records.length) return { first, last, possible: 'all' };
    const possible = new PositionSet(first, last);
    for (const part of await reader.inflateEach(open.map(({ positions }) => positions))) {
      if (part instanceof BadBlob) return { first, last, possible: 'all' };
      for (const position of decodePositions(part)) possible.add(position);
    }
    return { first, last, possible };
  }
}
