import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { openLog } from '../../../src/log/open-log.js';
import { Check } from '../../../src/store/history/check.js';
import { blobsOfIndexSegment } from '../../../src/store/history/index-segment-blobs.js';
import { query } from '../../support/clients.js';
import { DURABLE_STORES } from '../../support/postgres.js';
import { fixture } from '../../support/servers.js';
import { inStore, storedText } from '../../support/stored-text.js';
import { openStore, runs, SMALL, serverWithStore, stopClock } from './support.js';

const pricesAt = (dollars) => Object.assign(() => dollars, { id: `${dollars}` });
const statsOf = (store) => store.run(store.model.runs.stats({}));
const idsOf = (store) => store.model.eviction.segments.map(({ id }) => id);

async function evicted(path, options = {}) {
  const store = await openStore(path, SMALL, undefined, options);
  await store.publish(runs(61));
  await store.evictor.evict();
  await store.seal();
  expect(store.model.size).toMatchObject({ events: 244, runs: 61, hotEvents: 4 });
  return store;
}

for (const { name: kind, skip, create } of DURABLE_STORES) {
  test.skipIf(skip)(
    `on ${kind}, a start reads no record of what is evicted, and still knows every id`,
    async () => {
      const path = await create();
      const first = await evicted(path);
      const records = first.history.catalog.live[0].blocks.map(({ headers }) => headers);
      await first.close();
      const asked = [];
      const log = await openLog(path);
      const readBlobs = log.readBlobs.bind(log);
      log.readBlobs = (ids) => asked.push(...ids) && readBlobs(ids);
      const store = await openStore(path, SMALL, log);
      expect(asked.filter((id) => records.includes(id))).toEqual([]);
      expect(store.model.size).toMatchObject({ events: 244, runs: 61, hotEvents: 4 });
      const [start] = runs(1, 7);
      const outcomes = await store.publish([start, { ...start, agentName: 'another' }]);
      expect(outcomes.map(({ status, code }) => code ?? status)).toEqual(['DUPLICATE', 'ID_CONFLICT']);
      expect(store.model.size.hotEvents).toBe(4);
    },
  );

  test.skipIf(skip)(
    `on ${kind}, an erased run is in no index segment, also one that it had come back from`,
    async () => {
      const path = await create();
      const store = await evicted(path);
      await store.publish([{ type: 'run_score', runId: 'run 20.', details: { name: 'good', value: 1 } }]);
      expect(store.model.size.hotEvents).toBe(9);
      for (const user of ['user 3.', 'user 20.'])
        expect(await store.eraseRuns({ labels: { user } }, false)).toMatchObject({ runs: 1 });
      await store.close();
      const text = await storedText(path);
      expect(text).not.toMatch(/(run|user|thread) (3|20)\./);
      expect(text).toContain('user 4.');
      expect((await statsOf(await openStore(path))).count).toBe(59);
    },
  );

  test.skipIf(skip)(
    `on ${kind}, damage to an index segment changes no answer, and it is built again`,
    async () => {
      const path = await create();
      const first = await evicted(path);
      const expected = await statsOf(first);
      const [[metadata], [, , columns], third] = idsOf(first).map(blobsOfIndexSegment);
      const damaged = [metadata, columns, third.at(-1)];
      await first.close();
      await inStore(path, `UPDATE $blobs SET bytes = substr(bytes, 1, 20) WHERE id IN (${damaged})`);
      const store = await openStore(path);
      expect([await statsOf(store), store.model.size.hotEvents]).toEqual([expected, 124]);
      expect((await new Check(store.history, false).run()).rebuilt.indexSegments).toBe(1);
      await store.evictor.evict();
      expect([await statsOf(store), store.model.size.hotEvents]).toEqual([expected, 4]);
      expect((await new Check(store.history, false).run()).rebuilt.indexSegments).toBe(0);
      expect(await store.history.backEnd.listBlobs('indexSegment')).toHaveLength(4);
    },
  );
}

test('other prices reach evicted runs at once, and their index segments are then written anew', async () => {
  const path = await DURABLE_STORES[0].create();
  const first = await evicted(path, { prices: pricesAt(1) });
  const before = idsOf(first);
  expect((await statsOf(first)).usage.cost).toBe(61);
  await first.close();
  const store = await openStore(path, SMALL, undefined, { prices: pricesAt(2) });
  expect((await statsOf(store)).usage.cost).toBe(122);
  await store.evictor.evict();
  expect(idsOf(store).filter((id) => before.includes(id))).toEqual([]);
  expect((await store.run(store.model.spans.stats({}))).usage.cost).toBe(122);
});

test('writes that would fill the index wait for eviction, and so does a start that has no index segments', async () => {
  const path = await DURABLE_STORES[0].create();
  const sizes = { ...SMALL, mostHotEvents: 200 };
  const first = await openStore(path, sizes);
  for (let from = 0; from < 1500; from += 10) await first.publish(runs(10, from));
  expect(first.model.size.hotEvents).toBeLessThan(300);
  await first.close();
  await inStore(path, 'DELETE FROM $blobs');
  const store = await openStore(path, { ...sizes, indexSegmentEvents: 1900 });
  expect(store.model.size.events).toBe(6000);
  expect(store.model.size.hotEvents).toBeLessThan(2000);
});

test('a cursor in the cold index keeps its stamp after the clock was set back', async () => {
  const passTime = stopClock();
  const path = await DURABLE_STORES[0].create();
  const first = await openStore(path);
  for (let from = 0; from < 80; from += 10) {
    await first.publish(runs(10, from));
    passTime(from === 20 ? -3600_000 : 1000);
  }
  const cursorsOf = ({ cursors }) => Array.from({ length: 320 }, (_, at) => cursors.encode(at + 1));
  const expected = cursorsOf(first);
  await first.evictor.evict();
  await first.close();
  const store = await openStore(path);
  expect([store.model.size.hotEvents, cursorsOf(store)]).toEqual([20, expected]);
});

test('real frameworks’ traces read the same from the cold index', async () => {
  const passTime = stopClock();
  const server = await serverWithStore(
    { store: await DURABLE_STORES[0].create() },
    { ...SMALL, indexSegmentEvents: 1 },
  );
  for (const name of readdirSync(fixture('recordings')).filter((each) => each.endsWith('.traces.jsonl'))) {
    for (const body of readFileSync(fixture(`recordings/${name}`), 'utf8')
      .trim()
      .split('\n'))
      await fetch(`${server.url}/v1/traces`, {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body,
      });
  }
  await server.publish([{ type: 'note' }]);
  passTime();
  const ask = () =>
    query(
      server.url,
      `{ runs(first: 200) { nodes { id title answer status error labels usage { cost totalTokens } thread { id runCount }
           spans(first: 200) { nodes { id kind name status arguments result input { role text } output { role text } } } } }
         spanStatsBy(groupBy: [KIND, NAME, AGENT]) { name stats { count failed durationMs { p95 } usage { totalTokens } } }
         errorPatterns { pattern count } }`,
    );
  const expected = await ask();
  expect(expected.runs.nodes.length).toBeGreaterThan(20);
  await server.store.evictor.evict();
  expect(server.store.model.size.hotEvents).toBe(1);
  expect(await ask()).toEqual(expected);
});
