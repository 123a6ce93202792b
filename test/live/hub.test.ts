import { expect, onTestFinished, test } from 'vitest';
import { EventBus } from '../../src/bus/event-bus.js';
import { DEFAULT_LIMITS as limits } from '../../src/core/limits.js';
import { compileFilter } from '../../src/events/filter.js';
import { Feeds } from '../../src/live/feeds.js';
import { Hub } from '../../src/live/hub.js';
import { MemoryLog } from '../../src/log/memory-log.js';
import { Store } from '../../src/store/store.js';

async function setUp() {
  const log = new MemoryLog();
  const store = await Store.open({ log, bus: new EventBus(), limits, onMiddlewareError() {} });
  const feeds = new Feeds(store);
  const hub = new Hub(store, feeds);
  const counts = { renders: 0, published: 0 };
  onTestFinished(() => store.close());
  const subscribe = (filter = {}) => {
    const sink = {
      got: [],
      full: false,
      drain() {},
      drained: () => new Promise((resolve) => Object.assign(sink, { drain: resolve })),
      send: ({ results }) => sink.got.push(...results),
      fail: (error) => sink.got.push(error.code),
    };
    const render = (event) => {
      counts.renders++;
      return event.id;
    };
    const request = { filter: compileFilter(filter), after: store.model.head, withBodies: true };
    const stop = hub.subscribe({ ...request, key: JSON.stringify(filter), render, sink });
    onTestFinished(stop);
    return Object.assign(sink, { stop });
  };
  const publish = async (count, more = {}) => {
    const events = Array.from({ length: count }, () => ({
      id: `${counts.published++}`,
      type: 'step',
      ...more,
    }));
    await store.publish(events);
    return events.map(({ id }) => id);
  };
  return { log, store, feeds, hub, counts, subscribe, publish };
}

test('caught-up subscribers share one execution; a full one leaves, catches up and rejoins', async () => {
  const { hub, counts, subscribe, publish } = await setUp();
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
  const { subscribe, publish } = await setUp();
  const first = subscribe();
  const early = await publish(9000);
  const second = subscribe();
  expect(first.got.length).toBeLessThan(9000);
  const late = await publish(5);
  await expect.poll(() => [first.got, second.got]).toEqual([[...early, ...late], late]);
});

test('events that a filter rejects leave its subscriber nothing to hold or read', async () => {
  const { feeds, counts, subscribe, publish } = await setUp();
  const sinks = [subscribe({ runId: 'quiet' }), subscribe({ types: ['error'] })];
  for (const sink of sinks) sink.full = true;
  for (let round = 0; round < 10; round++) await publish(10_000);
  expect([feeds.maxLag, counts.renders]).toEqual([0, 0]);
});

test('a failing read delays a subscriber and does not end it', async () => {
  const { log, subscribe, publish } = await setUp();
  const sink = subscribe();
  const { readBodies } = log;
  log.readBodies = () => {
    log.readBodies = readBodies;
    return Promise.reject(new Error('down'));
  };
  const all = await publish(3);
  await expect.poll(() => sink.got).toEqual(all);
});
