import { expect, test } from 'vitest';
import { openHub } from './support.js';

test('caught-up subscribers share one execution; a full one leaves, catches up and rejoins', async () => {
  const { hub, counts, subscribe, publish } = await openHub();
  const [fast, other, slow] = [subscribe(), subscribe(), subscribe()];
  const all = await publish(10);
  await expect.poll(() => slow.got).toEqual(all);
  expect(counts.renders).toBe(10);

  slow.full = true;
  all.push(...(await publish(1000)));
  await expect.poll(() => fast.got).toEqual(all);
  expect([slow.got.length, counts.renders]).toEqual([10, 1010]);

  slow.full = false;
  slow.drain();
  await expect.poll(() => slow.got).toEqual(all);
  counts.renders = 0;
  all.push(...(await publish(10)));
  await expect.poll(() => [fast.got, other.got, slow.got]).toEqual([all, all, all]);
  expect(counts.renders).toBe(10);

  for (const sink of [fast, other, slow]) sink.stop();
  expect(hub.groupCount).toBe(0);
});

test('one that joins a group that is behind gets nothing from before it came', async () => {
  const { subscribe, publish } = await openHub();
  const first = subscribe();
  const early = await publish(9000);
  const second = subscribe();
  expect(first.got.length).toBeLessThan(9000);
  const late = await publish(5);
  await expect.poll(() => [first.got, second.got]).toEqual([[...early, ...late], late]);
});

test('events that a filter rejects leave its subscriber nothing to hold or read', async () => {
  const { feeds, counts, subscribe, publish } = await openHub();
  const sinks = [subscribe({ runId: 'quiet' }), subscribe({ types: ['error'] })];
  for (const sink of sinks) sink.full = true;
  for (let round = 0; round < 10; round++) await publish(10_000);
  expect([feeds.maxLag, counts.renders]).toEqual([0, 0]);
});

test('a failing read delays a subscriber and does not end it', async () => {
  const { log, subscribe, publish } = await openHub();
  const sink = subscribe();
  const { readBodies } = log;
  log.readBodies = () => {
    log.readBodies = readBodies;
    return Promise.reject(new Error('down'));
  };
  const all = await publish(3);
  await expect.poll(() => sink.got).toEqual(all);
});

test('live deliveries go before replays, which go on all the same', async () => {
  const { subscribe, followRuns, publish } = await openHub();
  await publish(1000, { runId: 'old' });
  const live = [subscribe({ runId: 'live' }), followRuns({ id: 'live' })];
  await publish(1, { runId: 'live' });
  await expect.poll(() => live.map(({ got }) => got.length)).toEqual([1, 1]);

  const replays = Array.from({ length: 200 }, () => subscribe({ runId: 'old' }, { from: 'BEGINNING' }));
  const replayed = () => replays.reduce((sum, { got }) => sum + got.length, 0);
  const waitedFor = [];
  for (const sink of live) sink.send = () => waitedFor.push(replayed());
  await publish(1, { runId: 'live' });
  await expect.poll(replayed).toBe(200_000);
  expect(waitedFor).toHaveLength(2);
  // One round of the replays is 51,200 events.
  expect(Math.max(...waitedFor)).toBeLessThan(25_000);
});

test('progress reaches those who have all so far, once, and never passes an unsent event', async () => {
  const { store, hub, subscribe, followRuns, publish } = await openHub();
  const [quiet, byBody, runs] = [
    subscribe({ types: ['error'] }),
    subscribe({ text: 'x' }),
    followRuns({ id: 'no' }),
  ];
  const stalled = Object.assign(subscribe(), { full: true });
  await publish(3);
  const head = store.cursors.encode(3);
  await expect
    .poll(() => hub.tellProgress().then(() => [quiet, byBody, runs].map(({ cursors }) => cursors.at(-1))))
    .toEqual([head, head, head]);
  stalled.full = false;
  await hub.tellProgress();
  expect(quiet.cursors).toEqual([head]);
  expect([stalled.got, stalled.cursors]).toEqual([[], [store.cursors.encode(0)]]);
});
