import { isDeepStrictEqual } from 'node:util';
import { expect, test, vi } from 'vitest';
import { seeded } from '../support/random.js';
import { openHub } from './support.js';

test("a body's reads do not grow with the subscribers who filter on metadata", async () => {
  const { log, subscribe, publish } = await openHub();
  const sinks = Array.from({ length: 300 }, (_, user) => subscribe({ metadata: { user, env: 'prod' } }));
  const reads = vi.spyOn(log, 'readBodies');
  const ids = await Promise.all(sinks.map((_, user) => publish(1, { metadata: { env: 'prod', user } })));
  await expect.poll(() => sinks.map(({ got }) => got)).toEqual(ids);
  // To route it, to match it and to deliver it.
  expect(reads.mock.calls.flat(2).length).toBeLessThanOrEqual(3 * 300);
});

test.each([1, 2, 3])('subscribers who come at any time get exactly their matches (seed %i)', async (seed) => {
  const random = seeded(seed);
  const { subscribe, publish } = await openHub();
  const VALUES = [1, '1', true, null, { a: 1 }, { a: 2 }, [1]];
  const some = () =>
    Object.fromEntries(['x', 'y'].filter(() => random.chance(0.7)).map((key) => [key, random.pick(VALUES)]));
  const sinks = [];
  for (let step = 0; step < 80; step++) {
    const metadata = some();
    sinks.push({ metadata, due: [], sink: subscribe({ metadata, types: ['step'] }) });
    const event = { metadata: some(), type: random.pick(['step', 'step', 'note']) };
    const ids = await publish(random.chance(0.05) ? 300 : 2, event);
    for (const { metadata, due } of event.type === 'step' ? sinks : []) {
      if (Object.keys(metadata).every((key) => isDeepStrictEqual(metadata[key], event.metadata[key])))
        due.push(...ids);
    }
  }
  await expect
    .poll(() => sinks.map(({ sink }) => sink.got.join()))
    .toEqual(sinks.map(({ due }) => due.join()));
});
