import { expect, test } from 'vitest';
import { drain, openStore } from './history/support.js';

const start = (runId, delegator, timestamp, metadata) => ({
  id: `start ${runId}`,
  type: 'agent_start',
  runId,
  parentEventId: `start ${delegator}`,
  timestamp,
  metadata,
});

test('of two runs that delegate to each other, a late event can make the other the root', async () => {
  const store = await openStore('memory');
  const { runs } = store.model;
  await store.publish([start('a', 'b', 1.7e9 + 2, { user: 'ann' }), start('b', 'a', 1.7e9 + 1, {})]);
  const filter = { labels: { user: 'ann' } };
  const listed = async () =>
    (await store.run(runs.rank(filter, 'NEWEST', 10, null))).items.map(({ item }) => item.id).sort();
  expect(await listed()).toEqual(['a']);
  const watch = runs.watch(filter, null, () => {});
  await drain(store, watch);

  await store.publish([{ type: 'note', runId: 'a', timestamp: 1.7e9 }]);
  expect((await drain(store, watch)).map(({ id }) => id).sort()).toEqual(['a', 'b']);
  expect(await listed()).toEqual(['a', 'b']);
});
