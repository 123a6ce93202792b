import type { Range } from '../columns/order.js';
import { compareKeys, type Key } from '../columns/order.js';
import type { IndexPart, PartList } from '../part/index-part.js';
import type { Task } from '../task.js';

export interface Keyed<Item> extends Key {
  item: Item;
}

interface Search<Item> {
  parts: PartList;
  /** The least and the greatest key that a cold part may have. */
  boundsOf(part: IndexPart): [Key, Key];
  /** The first matches of a range in one part. */
  find(part: IndexPart, range: Range): Task<Keyed<Item>[]>;
}

/** The first `limit` matches of a range in all parts. The nearest go first, and a full page rules out the rest. */
export function* firstOfAll<Item>(
  { parts: [hot, ...cold], boundsOf, find }: Search<Item>,
  range: Range,
  limit: number,
): Task<Keyed<Item>[]> {
  const { from, backward } = range;
  const compare = backward ? (a: Key, b: Key) => compareKeys(b, a) : compareKeys;
  const ahead: (Key & { part: IndexPart })[] = [];
  for (const part of cold) {
    const [near, far] = backward ? boundsOf(part).reverse() : boundsOf(part);
    if (!from || compare(far as Key, from) > 0) ahead.push({ ...(near as Key), part });
  }
  if (ahead.length === 0) return yield* find(hot, range);
  let found: Keyed<Item>[] = [];
  let { to } = range;
  function* search(part: IndexPart): Task<void> {
    found = found.concat(yield* find(part, { from, to, backward }));
    if (found.length < limit) return;
    found = found.sort(compare).slice(0, limit);
    to = found.at(-1);
  }
  // The hot part mostly has the newest.
  if (backward) yield* search(hot);
  for (const near of ahead.sort(compare)) {
    if (to && compare(near, to) >= 0) break;
    yield* search(near.part);
  }
  if (!backward) yield* search(hot);
  return found.sort(compare);
}
