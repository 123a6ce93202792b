import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tempDir } from '../support/servers.js';
import { openStore, runs, stopClock } from './history/support.js';

const run = (id, parent, more = {}) => [
  { id, type: 'agent_start', runId: id, parentEventId: parent, ...more },
  { type: 'agent_complete', runId: id, parentEventId: id },
];
const ERASE_TOP = {
  deleteRun: (store) => store.deleteRun('top'),
  retention: (store) => store.expire(2),
};

test.each(Object.keys(ERASE_TOP))(
  'delegates that %s leaves are still erased with their user',
  async (way) => {
    const wait = stopClock();
    const path = join(tempDir(), 'events.db');
    let store = await openStore(path);
    await store.publish([
      ...run('top', null, { threadId: 't', metadata: { user: 'dan' } }),
      ...run('middle', 'top', { metadata: { team: 'red' } }),
      ...run('low', 'middle'),
      ...run('lowest', 'low'),
      ...runs(30),
    ]);
    expect(await ERASE_TOP[way](store)).toBe(2);
    const count = async (filter) => (await store.eraseRuns(filter, true)).runs;
    expect(await count({ labels: { user: 'dan' } })).toBe(3);
    await store.deleteRun('middle');
    await store.publish(runs(1, 30));
    wait();
    await store.evictor.evict();
    await store.close();

    store = await openStore(path);
    const misses = [
      { labels: { user: 'eve' } },
      { labels: { user: 'dan', team: 'blue' } },
      { threadId: 't', status: ['FAILED'] },
    ];
    for (const filter of misses) expect(await count(filter)).toBe(0);
    for (const filter of [{ threadId: 't' }, { labels: { user: 'dan', team: 'red' } }])
      expect(await count(filter)).toBe(2);
    expect(await store.eraseRuns({ labels: { user: 'dan' } }, false)).toEqual({ runs: 2, events: 4 });
    expect([store.model.size.runs, await count({ threadId: 't' })]).toEqual([31, 0]);
  },
);
