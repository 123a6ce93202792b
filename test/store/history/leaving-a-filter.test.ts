import { expect, test } from 'vitest';
import { drain, openStore, SMALL, stopClock } from './support.js';

test('a run that has left a filter is sent once, also if it is evicted and returns before the next read', async () => {
  const passTime = stopClock();
  const store = await openStore('memory', { ...SMALL, indexSegmentEvents: 1 });
  const publish = (second, threadId) =>
    store.publish([{ type: 'step', runId: 'r', threadId, timestamp: 1.7e9 + second }]);
  await publish(2, 'first');
  const watch = store.model.runs.watch({ threadId: 'first' }, null, () => {});
  await drain(store, watch);
  await publish(1, 'earlier');
  expect(await drain(store, watch)).toMatchObject([{ id: 'r', threadId: 'earlier' }]);

  await publish(3);
  await store.publish([{ type: 'step', runId: 'other' }]);
  passTime();
  await store.evictor.evict();
  expect(store.model.size.hotEvents).toBeLessThan(3);
  await publish(4);
  expect(await drain(store, watch)).toEqual([]);
  await publish(5);
  expect(await drain(store, watch)).toEqual([]);
});
