import { expect, test } from 'vitest';
import { createDatabase, NO_POSTGRES } from '../support/postgres.js';
import { openStore, runs, SMALL } from './history/support.js';
import { hold, sharedLog } from './shared-log.js';

const SIZES = { ...SMALL, indexSegmentEvents: 400 };
const scores = (count) =>
  Array.from({ length: count }, (_, n) => ({
    type: 'run_score',
    runId: `run ${n}.`,
    details: { name: 'eval', value: 1 },
  }));
const longRun = (count) => [
  { type: 'agent_start', runId: 'long' },
  ...Array.from({ length: count }, () => ({ type: 'step', runId: 'long' })),
  { type: 'agent_end', runId: 'long', details: { success: true } },
];
const scoredIn = async (store) => (await store.run(store.model.runs.stats({}))).scores[0]?.count;

async function evicted(events, name = '', log = sharedLog()) {
  const store = await openStore(name, SIZES, name ? undefined : log);
  await store.publish([...events, { type: 'note' }]);
  await store.evictor.evict();
  expect(store.model.size.hotEvents).toBe(1);
  return store;
}

test.each([
  ['scores for many runs', runs(400), scores(400)],
  ['an event for one long run', longRun(3000), [{ type: 'note', runId: 'long' }]],
  [
    'delegates of many runs',
    runs(400),
    scores(400).map((_, n) => ({ type: 'agent_start', runId: `d${n}`, parentEventId: `start ${n}` })),
  ],
])(
  'other writes go on while the cold index is read for %s, and nothing is read after the commit',
  async (_, old, late) => {
    const store = await evicted(old);
    const head = store.model.head;
    const reads = hold(store.history, 'readHeaders');
    const writing = store.publish(late);
    await expect.poll(() => reads.held).toBe(1);
    expect(await store.publish([{ type: 'note', runId: 'live' }])).toMatchObject([
      { event: { position: head + 1 } },
    ]);
    const appends = hold(store.history, 'append');
    reads.release();
    await expect.poll(() => appends.held).toBe(1);
    const readsBefore = reads.held;
    appends.release();
    expect(new Set((await writing).map(({ status }) => status))).toEqual(new Set(['STORED']));
    expect([reads.held, store.model.size.events]).toEqual([readsBefore, old.length + late.length + 2]);
    expect(readsBefore).toBeLessThanOrEqual(2);
  },
);

test('a run that is erased, and one whose index segment is rewritten, while they are recalled', async () => {
  const store = await evicted(runs(100));
  let calls = 0;
  const reads = hold(store.history, 'readHeaders', () => calls++ === 0);
  const writing = store.publish(scores(50));
  await expect.poll(() => reads.held).toBe(1);
  await store.deleteRun('run 99.');
  const erasing = store.deleteRun('run 7.');
  // Its tombstone is committed, and waits for the recall.
  await expect.poll(() => store.history.read(store.model.head, 1)).toHaveLength(1);
  reads.release();
  expect(await erasing).toBe(4);
  await writing;
  expect(await store.run(store.model.runs.get('run 7.'))).toBeNull();
  expect([await scoredIn(store), store.model.size.runs]).toEqual([49, 98]);
});

test('a server that was not told reads the runs of many late events together', async () => {
  const log = sharedLog();
  const writer = await evicted(runs(400), '', log);
  const second = await openStore('', SIZES, log);
  await writer.publish(scores(400));
  const reads = hold(second.history, 'readHeaders');
  reads.release();
  await second.follower.catchUp();
  expect([reads.held, await scoredIn(second)]).toEqual([1, 400]);
});

test.skipIf(NO_POSTGRES)('on PostgreSQL, a second server has the runs back before the commit', async () => {
  const database = await createDatabase();
  const writer = await evicted(runs(600), database);
  const second = await openStore(database, SIZES);
  // It listens once it has heard of a commit.
  await writer.publish([{ type: 'note' }]);
  await expect.poll(() => second.model.head).toBe(writer.model.head);
  const appends = hold(writer.history, 'append');
  const writing = writer.publish(scores(600));
  await expect.poll(() => second.model.size.hotEvents).toBe(2402);
  appends.release();
  await writing;
  await expect.poll(() => scoredIn(second)).toBe(600);
});
