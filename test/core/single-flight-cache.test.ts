import { expect, it, vi } from 'vitest';
import { CacheSpace, SingleFlightCache } from '../../src/core/single-flight-cache.js';

it('loads once for all who ask together, and keeps the value but no failure', async () => {
  const cache = new SingleFlightCache(new CacheSpace(100));
  const load = vi.fn().mockRejectedValueOnce(new Error('Down.')).mockResolvedValue({ bytes: 10 });
  await expect(cache.load('a', load)).rejects.toThrow('Down.');
  const [first, second] = await Promise.all([cache.load('a', load), cache.load('a', load)]);
  expect([first, second, await cache.load('a', load)]).toEqual(Array(3).fill({ bytes: 10 }));
  expect(load).toHaveBeenCalledTimes(2);
});

it('keeps a value that is larger than the cache only if told to count less', async () => {
  const caches = [new CacheSpace(100), new CacheSpace(100, 50)].map((space) => new SingleFlightCache(space));
  for (const cache of caches) await cache.load('a', async () => ({ bytes: 1000 }));
  expect(caches.map((cache) => cache.get('a'))).toEqual([undefined, { bytes: 1000 }]);
});

it('keeps the keys of two caches apart, and their values within one space', async () => {
  const space = new CacheSpace(100);
  const [one, two] = [new SingleFlightCache(space), new SingleFlightCache(space)];
  await one.load('a', async () => ({ bytes: 40 }));
  await two.load('a', async () => ({ bytes: 50 }));
  expect([one.get('a'), two.get('a')]).toEqual([{ bytes: 40 }, { bytes: 50 }]);
  await two.load('b', async () => ({ bytes: 50 }));
  expect([one.get('a'), two.get('a')]).toEqual([undefined, { bytes: 50 }]);
});
