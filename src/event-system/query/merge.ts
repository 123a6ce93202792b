import type { Volume } from '../cold/index-segment.js';
import { compareKeys, type Key } from '../columns/order.js';
import type { Task } from '../task.js';

export interface Keyed<Item> extends Key {
  item: Item;
}

/** A stretch of an order. Both ends are exclusive; going backward, `from` is the later one. */
export interface Range {
  from?: Key | null | undefined;
  to?: Key | null | undefined;
  backward?: boolean | undefined;
}

interface Search<Item> {
  volumes: readonly Volume[];
  /** The least and the greatest key that a volume may have. */
  boundsOf(volume: Volume): [Key, Key];
  /** The first matches of a range in one volume, or with null in the open part. */
  find(volume: Volume | null, range: Range): Task<Keyed<Item>[]>;
}

/** The first `limit` matches of a range in all parts. The nearest go first, and a full page rules out the rest. */
export function* firstOfAll<Item>(
  { volumes, boundsOf, find }: Search<Item>,
  range: Range,
  limit: number,
): Task<Keyed<Item>[]> {
  const { from, backward } = range;
  const compare = backward ? (a: Key, b: Key) => compareKeys(b, a) : compareKeys;
  const ahead: (Key & { volume: Volume })[] = [];
  for (const volume of volumes) {
    const [near, far] = backward ? boundsOf(volume).reverse() : boundsOf(volume);
    if (!from || compare(far as Key, from) > 0) ahead.push({ ...(near as Key), volume });
  }
  if (ahead.length === 0) return yield* find(null, range);
  let found: Keyed<Item>[] = [];
  let { to } = range;
  function* search(volume: Volume | null): Task<void> {
    found = found.concat(yield* find(volume, { from, to, backward }));
    if (found.length < limit) return;
    found = found.sort(compare).slice(0, limit);
    to = found.at(-1);
  }
  // What is open is mostly the newest.
  if (backward) yield* search(null);
  for (const near of ahead.sort(compare)) {
    if (to && compare(near, to) >= 0) break;
    yield* search(near.volume);
  }
  if (!backward) yield* search(null);
  return found.sort(compare);
}
