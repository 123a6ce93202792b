import { expect, it, vi } from 'vitest';
import { SingleFlightCache } from '../../src/core/single-flight-cache.js';

it('loads once for all who ask together, and keeps the value but no failure', async () => {
  const cache = new SingleFlightCache(100);
  const load = vi.fn().mockRejectedValueOnce(new Error('Down.')).mockResolvedValue({ bytes: 10 });
  await expect(cache.load('a', load)).rejects.toThrow('Down.');
  const [first, second] = await Promise.all([cache.load('a', load), cache.load('a', load)]);
  expect([first, second, await cache.load('a', load)]).toEqual(Array(3).fill({ bytes: 10 }));
  expect(load).toHaveBeenCalledTimes(2);
});

it('keeps a value that is larger than the cache only if told to count less', async () => {
  const caches = [new SingleFlightCache(100), new SingleFlightCache(100, 50)];
  for (const cache of caches) await cache.load('a', async () => ({ bytes: 1000 }));
  expect(caches.map((cache) => cache.get('a'))).toEqual([undefined, { bytes: 1000 }]);
});
