import { expect, test } from 'vitest';
import { Wait } from '../../../src/event-system/index.js';
import { compileFilter } from '../../../src/events/filter.js';
import { openLog } from '../../../src/log/open-log.js';
import { encodeTombstone } from '../../../src/store/entry-codec.js';
import { readColumns } from '../../../src/store/history/index-segment-blobs.js';
import { drain, openStore, runs, SMALL } from './support.js';

const DELEGATE = [
  { type: 'agent_start', runId: 'delegate', parentEventId: 'start 0' },
  { type: 'agent_end', runId: 'delegate', details: { success: true } },
];

/** A log that several stores can open. Each hears of the others' commits only when it catches up. */
async function evictedLog(events) {
  const log = Object.assign(await openLog('memory'), { close: async () => {} });
  const store = await openStore('', SMALL, log);
  await store.publish(events);
  await store.evictor.evict();
  await store.seal();
  return { log, store };
}

async function isInColdIndex(log, text) {
  const columnSets = await Promise.all(
    (await log.listBlobs('indexSegment')).map((id) => readColumns(log, id, 'runs')),
  );
  return columnSets.some((columns) => columns.includes(text));
}

async function damageFirstRecord(log, store) {
  const [{ headers }] = store.history.catalog.live[0].blocks;
  await log.append(async () => ({ entries: [], blobs: { put: [], remove: [headers] } }));
}

test('a server that reads a late event for a run which is then erased keeps nothing of it', async () => {
  const { log, store } = await evictedLog(runs(31));
  const slow = await openStore('', SMALL, log);
  const erasures = slow.model.runs.watchErasures(() => {}, null);
  await slow.run(slow.model.runs.get('run 3.'));
  await store.publish([{ type: 'note', runId: 'run 3.' }]);
  const readHeaders = slow.history.readHeaders.bind(slow.history);
  slow.history.readHeaders = (positions) => store.deleteRun('run 3.').then(() => readHeaders(positions));
  await slow.follower.catchUp();
  await slow.follower.catchUp();
  expect([await slow.run(slow.model.runs.get('run 3.')), await drain(slow, erasures)]).toEqual([
    null,
    ['run 3.'],
  ]);
});

test('a server that is behind tells of each erased run of a family, or says that it cannot', async () => {
  const { log, store } = await evictedLog([...runs(1), ...DELEGATE, ...runs(30, 1)]);
  const [warm, cold] = [await openStore('', SMALL, log), await openStore('', SMALL, log)];
  const watches = [warm, cold].map(({ model }) => model.runs.watchErasures(() => {}, null));
  await warm.run(warm.model.runs.get('run 0.'));
  for (const id of ['delegate', 'run 0.']) await store.deleteRun(id);
  for (const { follower } of [warm, cold]) await follower.catchUp();
  expect(await drain(warm, watches[0])).toEqual(['delegate', 'run 0.']);
  await expect(drain(cold, watches[1])).rejects.toMatchObject({ code: 'CURSOR_EXPIRED' });
});

test('an index segment that damage keeps from being merged still loses its erased runs', async () => {
  const { log, store: first } = await evictedLog(runs(31));
  await damageFirstRecord(log, first);
  const store = await openStore('', { ...SMALL, indexSegmentEvents: 200 }, log);
  await store.evictor.evict();
  expect(await isInColdIndex(log, 'user 25.')).toBe(true);
  expect([await store.deleteRun('run 25.'), await isInColdIndex(log, 'user 25.')]).toEqual([4, false]);
});

test('an erasure or a late event that needs a damaged record is refused, and the store goes on', async () => {
  const { log, store: first } = await evictedLog([...runs(1), ...DELEGATE, ...runs(30, 1)]);
  await damageFirstRecord(log, first);
  const store = await openStore('', SMALL, log);
  await expect(store.deleteRun('delegate')).rejects.toThrow('is damaged');
  const outcomes = await store.publish([{ type: 'note', runId: 'run 0.' }, { type: 'note' }]);
  expect(outcomes.map(({ status }) => status)).toEqual(['REJECTED', 'STORED']);
  expect((await openStore('', SMALL, log)).model.head).toBe(store.model.head);
});

test('a run that is erased after it was chosen gets into no index segment', async () => {
  const log = await openLog('memory');
  const store = await openStore('', SMALL, log);
  await store.publish(runs(16));
  const { eviction } = store.model;
  const choose = eviction.choose.bind(eviction);
  const header = encodeTombstone({ runs: [1], runlessThrough: 0, expiredThrough: 0 });
  eviction.choose = function* (...given) {
    const chosen = yield* choose(...given);
    yield new Wait(() => store.writer.change(async () => ({ entries: [{ header, body: 'null' }] })));
    return chosen;
  };
  await store.evictor.evict();
  expect(await log.listBlobs('indexSegment')).toEqual([]);
});

test('a subscriber that resumes hears of an evicted run that has lost its delegate', async () => {
  const { store } = await evictedLog([...runs(1), ...DELEGATE, ...runs(1, 1)]);
  const cursor = store.model.head;
  await store.deleteRun('delegate');
  await store.publish(runs(20, 2));
  await store.evictor.evict();
  expect(store.model.eviction.segments[0].first).toBe(1);
  expect(
    await drain(
      store,
      store.model.runs.watch({ id: 'run 0.' }, cursor, () => {}),
    ),
  ).toMatchObject([{ id: 'run 0.' }]);
});

test('it also does if another run of the family has had an event since', async () => {
  const under = (runId, parentEventId) =>
    DELEGATE.map((event, at) => ({ ...event, runId, ...(at === 0 && { id: runId, parentEventId }) }));
  const family = [...runs(1), ...under('a', 'start 0'), ...under('b', 'start 0'), ...under('of a', 'a')];
  const { store } = await evictedLog([...family, ...runs(1, 1)]);
  const cursor = store.model.head;
  await store.deleteRun('of a');
  await store.publish([{ type: 'note', runId: 'b' }, ...runs(20, 2)]);
  await store.evictor.evict();
  expect(store.model.eviction.segments[0].first).toBe(1);
  const watch = store.model.runs.watch({ id: 'a' }, cursor, () => {});
  expect(await drain(store, watch)).toMatchObject([{ id: 'a' }]);
});

test.each([
  ['in the cold index', []],
  ['just back from the cold index', [{ type: 'note', runId: 'run 0.' }]],
])('a subscriber to a label hears of a delegate %s that loses it with its erased parent', async (_, late) => {
  const { store } = await evictedLog([...runs(1), ...DELEGATE, ...runs(20, 1)]);
  expect(store.model.eviction.segments[0].first).toBe(1);
  const watch = store.model.runs.watch({ labels: { user: 'user 0.' } }, null, () => {});
  await drain(store, watch);
  await store.publish(late);
  await store.deleteRun('run 0.');
  expect(await drain(store, watch)).toMatchObject([{ id: 'delegate' }]);
});

test('a cursor that a scoped token got passes over nothing in the cold index', async () => {
  const { store } = await evictedLog(runs(31));
  const all = { filter: compileFilter(null), order: 'RECEIVED', head: store.model.head };
  expect(await store.run(store.model.events.find(all, { from: { time: 3, position: 9 } }, 256))).toHaveLength(
    115,
  );
});
