import fc from 'fast-check';

/** Repeatable choices, for tests whose inputs are too large to shrink. */
export function seeded(seed) {
  let [pool, refills] = [[], 0];
  const next = () => {
    if (pool.length === 0) {
      pool = fc.sample(fc.noBias(fc.nat(2 ** 30 - 1)), { seed: seed * 1000 + refills++, numRuns: 2000 });
    }
    return pool.pop() / 2 ** 30;
  };
  const below = (limit) => Math.floor(next() * limit);
  return {
    below,
    chance: (probability) => next() < probability,
    pick: (items) => items[below(items.length)],
    /** Each item moves by up to `reach` places. */
    shuffle: (items, reach = items.length * 10) =>
      items
        .map((item, index) => ({ item, key: index + next() * reach }))
        .sort((a, b) => a.key - b.key)
        .map(({ item }) => item),
  };
}
