import { diffArrays } from 'diff';

/** An item of each list that stand for each other, or one that only its own list has. */
export type Pair<Item> = { a: Item; b: Item } | { a: Item; b?: undefined } | { a?: undefined; b: Item };

/** A stretch in which two lists have equal keys, or between two such stretches. */
export interface Stretch<Item> {
  a: Item[];
  b: Item[];
  isEqual: boolean;
}

/** Myers' algorithm takes about the square of the number of edits. This keeps it to a few million steps. */
const EDITS = 2000;

/** Cuts two lists into stretches. Undefined if they differ so much that this would take long. */
export function stretchesOf<Item>(
  a: Item[],
  b: Item[],
  keyInA: (item: Item) => string,
  keyInB = keyInA,
): Stretch<Item>[] | undefined {
  if (a.length === 0 || b.length === 0) return [{ a, b, isEqual: false }];
  // Edits are cheap where one list is short.
  const maxEditLength = Math.max(EDITS, Math.floor(EDITS ** 2 / Math.min(a.length, b.length)));
  const changes = diffArrays(a.map(keyInA), b.map(keyInB), { maxEditLength });
  if (!changes) return undefined;
  const stretches: Stretch<Item>[] = [];
  let [inA, inB] = [0, 0];
  for (const { added, removed, count } of changes) {
    const ofA = added ? [] : a.slice(inA, inA + count);
    const ofB = removed ? [] : b.slice(inB, inB + count);
    inA += ofA.length;
    inB += ofB.length;
    const last = stretches.at(-1);
    if ((added || removed) && last && !last.isEqual) {
      last.a = last.a.concat(ofA);
      last.b = last.b.concat(ofB);
    } else stretches.push({ a: ofA, b: ofB, isEqual: !added && !removed });
  }
  return stretches;
}

/** The stand-in for an alignment that would take too long: the nth item of each list, where their keys are equal. */
function byPosition<Item>(a: Item[], b: Item[], keyOf: (item: Item) => string): Pair<Item>[] {
  return Array.from({ length: Math.max(a.length, b.length) }).flatMap((_, index): Pair<Item>[] => {
    const [ofA, ofB] = [a[index], b[index]];
    if (ofA && ofB && keyOf(ofA) === keyOf(ofB)) return [{ a: ofA, b: ofB }];
    return [...(ofA ? [{ a: ofA }] : []), ...(ofB ? [{ b: ofB }] : [])];
  });
}

/**
 * Pairs the items of two lists, in their order. The strictest key is tried first, and each later one pairs what is
 * left between the pairs so far. `isRough` says that some stretch was too unlike for that, and was paired by position.
 * @param pause Awaited between two stretches, so that other work can go on.
 */
export async function align<Item extends object>(
  listA: Item[],
  listB: Item[],
  keys: readonly ((item: Item) => string)[],
  pause: () => unknown,
): Promise<{ pairs: Pair<Item>[]; isRough: boolean }> {
  const result = { pairs: [] as Pair<Item>[], isRough: false };
  const { pairs } = result;

  async function pairUp(a: Item[], b: Item[], level: number): Promise<void> {
    const keyOf = keys[level];
    if (!keyOf || a.length === 0 || b.length === 0) {
      for (const item of a) pairs.push({ a: item });
      for (const item of b) pairs.push({ b: item });
      return;
    }
    await pause();
    const stretches = stretchesOf(a, b, keyOf);
    if (!stretches && level === keys.length - 1) {
      result.isRough = true;
      for (const pair of byPosition(a, b, keyOf)) pairs.push(pair);
      return;
    }
    for (const stretch of stretches ?? [{ a, b, isEqual: false }]) {
      if (!stretch.isEqual) await pairUp(stretch.a, stretch.b, level + 1);
      else
        for (const [index, item] of stretch.a.entries()) pairs.push({ a: item, b: stretch.b[index] as Item });
    }
  }

  await pairUp(listA, listB, 0);
  return result;
}
