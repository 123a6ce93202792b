import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, test } from 'vitest';
import { startId } from '../../src/ingest/otlp/span.js';
import { openClient } from '../client/support.js';
import { postTraces, request, span, spanId, TRACE } from '../ingest/otlp/support.js';
import { post, publish, query } from '../support/clients.js';
import { createDatabase, DURABLE_STORES, NO_POSTGRES, startNetwork } from '../support/postgres.js';
import { runCli, startServer, tempDir } from '../support/servers.js';
import { storedText } from '../support/stored-text.js';
import { openStore, runs, stopClock } from './history/support.js';

const HOUR = 3600_000;
const event = (id, type, parentEventId = null, timestamp = undefined) => ({
  id,
  type,
  runId: id.split('.')[0],
  parentEventId,
  timestamp,
});
const start = (run, parent = null) => event(`${run}.start`, 'agent_start', parent);
const end = (run) => event(`${run}.end`, 'agent_complete', `${run}.start`);
const tool = (run) => event(`${run}.tool`, 'tool_start', `${run}.start`);
const ofDan = (each) => ({ ...each, metadata: { user: 'dan' } });

const DAN = { labels: { user: 'dan' } };
const statuses = async (target, events) => (await target.publish(events)).map(({ status }) => status);
const eraseRun = (url, id) =>
  query(url, 'mutation ($id: ID!) { eraseRuns(filter: { id: $id }) { runs } }', { id });
const storedIds = async (url) =>
  (await query(url, '{ events { nodes { id } } }')).events.nodes.map(({ id }) => id);

async function postEvents(url, records, parameters = '') {
  return (
    await fetch(`${url}/events${parameters}`, { method: 'POST', body: JSON.stringify(records) })
  ).json();
}

test('every route drops the events of an erased run, and no client counts that as a loss', async () => {
  const server = await startServer();
  const { url } = server;
  await server.publish([{ type: 'agent_start', runId: TRACE }]);
  await eraseRun(url, TRACE);
  const late = { type: 'agent_complete', runId: TRACE };

  expect(await publish(url, [late, { id: 'other', type: 'note', runId: 'other' }])).toMatchObject({
    dropped: 1,
    results: [{ status: 'DROPPED', code: null, event: null }, { status: 'STORED' }],
  });
  expect(await postEvents(url, [late])).toMatchObject({ stored: 0, dropped: 1, rejected: 0 });
  expect(await postTraces(url, request([span(1)]))).toEqual({ status: 200 });
  const logRecords = [
    { eventName: 'gen_ai.user.message', traceId: TRACE, spanId: spanId(1), body: { stringValue: 'Hi' } },
  ];
  expect(await postTraces(url, { resourceLogs: [{ scopeLogs: [{ logRecords }] }] }, {}, '/v1/logs')).toEqual({
    status: 200,
  });
  const agUi = [
    { type: 'TEXT_MESSAGE_CONTENT', messageId: 'm', delta: 'Dan, you have' },
    { type: 'TEXT_MESSAGE_END', messageId: 'm' },
    { type: 'TOOL_CALL_RESULT', messageId: 'n', toolCallId: 'c', content: 'diabetes' },
    { type: 'RUN_FINISHED', runId: TRACE, threadId: 't' },
  ];
  expect(await postEvents(url, agUi, `?runId=${TRACE}`)).toMatchObject({ rejected: 0 });
  const file = join(tempDir(), 'late.jsonl');
  writeFileSync(file, JSON.stringify(late));
  expect(await runCli(['import', '--url', url, file])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('1 dropped'),
  });
  const client = openClient(url);
  client.publish(late);
  client.publish({ type: 'run_score', runId: TRACE, details: { name: 'thumbs', value: 1 } });
  await client.flush();
  expect(client.lost).toEqual([]);
  const { errors } = await post(
    url,
    `mutation { scoreRun(runId: "${TRACE}", name: "thumbs", value: 1) { value } }`,
  );
  expect(errors[0].message).toContain('has been erased');

  expect(await storedIds(url)).toEqual(['other']);
});

for (const { name, skip, create } of DURABLE_STORES) {
  describe.skipIf(skip)(`on ${name}`, () => {
    it('a run stays erased for a day, across sealing, retention and restarts, and its id is not kept', async () => {
      const wait = stopClock();
      const path = await create();
      let store = await openStore(path);
      await store.publish([
        ofDan(start('zebra')),
        tool('zebra'),
        ofDan(start('heron')),
        end('heron'),
        ...runs(30),
      ]);
      wait();
      await store.evictor.evict();
      expect(await store.eraseRuns(DAN, false)).toEqual({ runs: 2, events: 4 });
      await store.publish(runs(30, 30));
      await store.seal();
      await store.expire(store.model.head);
      await store.close();

      wait(23 * HOUR);
      store = await openStore(path);
      const late = [
        end('zebra'),
        start('heron'),
        start('okapi', 'zebra.tool'),
        start('tapir', 'heron.start'),
      ];
      expect(await statuses(store, late)).toEqual(Array(4).fill('DROPPED'));
      expect(await storedText(path)).not.toMatch(/zebra|heron|okapi|tapir/);
      wait(1.1 * HOUR);
      expect(await statuses(store, [start('zebra'), end('okapi')])).toEqual(['STORED', 'DROPPED']);
    });
  });
}

test.skipIf(NO_POSTGRES)(
  'a server that has not heard of an erasure drops the events all the same',
  async () => {
    const database = await createDatabase();
    const network = await startNetwork(database);
    const [near, far] = [await startServer({ store: database }), await startServer({ store: network.url })];
    await far.publish([start('a')]);
    await expect.poll(() => [...network.links].some(({ listens }) => listens)).toBe(true);
    for (const link of network.links) link.silent = link.listens;
    await eraseRun(near.url, 'a');
    expect(await statuses(far, [tool('a')])).toEqual(['DROPPED']);
    expect(await statuses(near, [start('b', 'a.tool')])).toEqual(['DROPPED']);
    expect(await statuses(far, [end('b')])).toEqual(['DROPPED']);
  },
);

test('deleteRun blocks a run that has not ended, and of one that has, only late scores', async () => {
  const store = await openStore('memory');
  const paused = { ...end('paused'), details: { outcome: 'paused' } };
  await store.publish([start('open'), start('paused'), paused, start('done'), end('done')]);
  for (const id of ['open', 'paused', 'done']) await store.deleteRun(id);
  const score = { type: 'run_score', runId: 'done', details: { name: 'thumbs', value: 1 } };
  expect(await statuses(store, [end('open'), tool('paused'), score])).toEqual(Array(3).fill('DROPPED'));
  expect(await statuses(store, [start('done'), end('done'), score])).toEqual(Array(3).fill('STORED'));
});

test('a log record that names only its trace is dropped with its span, and the trace stays open', async () => {
  const server = await startServer();
  const { url } = server;
  await server.publish([{ id: startId(TRACE, spanId(1)), type: 'model_request', runId: 'declared' }]);
  await eraseRun(url, 'declared');
  const logRecords = [1, 2].map((at) => ({
    eventName: 'gen_ai.user.message',
    traceId: TRACE,
    spanId: spanId(at),
  }));
  for (const record of logRecords)
    await postTraces(url, { resourceLogs: [{ scopeLogs: [{ logRecords: [record] }] }] }, {}, '/v1/logs');
  expect((await query(url, '{ events { nodes { runId parentEventId } } }')).events.nodes).toEqual([
    { runId: TRACE, parentEventId: startId(TRACE, spanId(2)) },
  ]);
});

test('retention blocks nothing', async () => {
  const store = await openStore('memory');
  await store.publish([start('a')]);
  await store.expire(store.model.head);
  expect(await statuses(store, [end('a')])).toEqual(['STORED']);
});

function permutations(items) {
  if (items.length === 0) return [[]];
  return items.flatMap((item, at) => permutations(items.toSpliced(at, 1)).map((rest) => [item, ...rest]));
}

test('late delegates and theirs leave nothing, in any order and however they are batched', async () => {
  const store = await openStore('memory');
  const places = permutations([0, 1, 2, 3, 4]);
  for (const [round, order] of [...places, ...places].entries()) {
    const [a, b, c] = ['a', 'b', 'c'].map((name) => name + round);
    await store.publish([ofDan(start(a))]);
    await store.eraseRuns(DAN, false);
    const work = [tool(a), start(b, `${a}.tool`), tool(b), start(c, `${b}.tool`), end(c)];
    const events = order.map((at) => ({ ...work[at], timestamp: `2026-01-01T00:00:0${at}Z` }));
    if (round < places.length) await store.publish(events);
    else for (const each of events) await store.publish([each]);
    expect(store.model.size.events, `${order}`).toBe(0);
  }
});

test('runs that are not delegates of an erased run are kept', async () => {
  const store = await openStore('memory');
  await store.publish([
    start('parent'),
    start('a', 'parent.start'),
    end('a'),
    start('b'),
    start('left', 'b.start'),
  ]);
  await store.eraseRuns({ id: 'a' }, false);
  await store.deleteRun('b');
  const kept = [
    start('follower', 'a.end'),
    event('parent.back', 'tool_start', 'a.start'),
    event('left.earlier', 'agent_start', 'b.start', '2020-01-01T00:00:00Z'),
    { ...start('other'), id: 'a.start' },
  ];
  expect(await statuses(store, kept)).toEqual(Array(4).fill('STORED'));
  expect(await statuses(store, [start('others', 'a.start'), start('b'), start('left', 'b.start')])).toEqual([
    'STORED',
    'DROPPED',
    'DUPLICATE',
  ]);
  expect(store.model.size.runs).toBe(5);
});

test("erasing an AG-UI turn drops its delegates, and not its thread's next turn", async () => {
  const { url } = await startServer();
  const started = (runId, threadId, parentRunId) =>
    postEvents(url, [{ type: 'RUN_STARTED', runId, threadId, parentRunId }]);
  await started('first', 't');
  await eraseRun(url, 'first');
  expect(await started('delegate', 'side', 'first')).toMatchObject({ dropped: 1 });
  expect(await started('second', 't', 'first')).toMatchObject({ stored: 1 });
  expect(await started('first', 't')).toMatchObject({ dropped: 1 });
  expect((await query(url, '{ runs { nodes { id } } }')).runs.nodes).toEqual([{ id: 'second' }]);
});

test('a delegate that starts while its parent is being erased goes with it', async () => {
  const store = await openStore('memory');
  await store.publish([ofDan(start('a'))]);
  const change = store.writer.change.bind(store.writer);
  store.writer.change = (decide) =>
    store.publish([tool('a'), start('b', 'a.tool')]).then(() => change(decide));
  expect(await store.eraseRuns(DAN, false)).toEqual({ runs: 2, events: 3 });
  store.writer.change = change;
  expect(await statuses(store, [end('b'), start('c', 'a.tool')])).toEqual(['DROPPED', 'DROPPED']);
});
