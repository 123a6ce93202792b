import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { startApp } from '../../server/tokens/support.js';
import { post, publish, query } from '../../support/clients.js';
import { fixture, tempDir } from '../../support/servers.js';
import { storedText } from '../../support/stored-text.js';
import { AGENT, MODEL, sendSpans, spansFrom } from '../../support/traces.js';
import { openStore, SMALL, serverWithStore, stopClock } from './support.js';

const SIZES = { ...SMALL, indexSegmentEvents: 1 };
const LIST = 'query ($length: Int) { runs(first: 1000) { nodes { id title answer(maxLength: $length) } } }';

const listOf = async ({ url }, length) => (await query(url, LIST, { length })).runs.nodes;
const prepare = ({ store }) => store.run(store.model.updateSpans());

/** The last event of a store always stays in memory. */
async function evictAll({ store }) {
  await store.publish([{ type: 'note' }]);
  await store.evictor.evict();
  await store.seal();
  expect(store.model.size.runs).toBe(store.model.eviction.segments.reduce((sum, { runs }) => sum + runs, 0));
}

/** What `work` gives, and how many bodies and headers it has read. */
async function counting({ store }, work) {
  const spies = [vi.spyOn(store.bodies, 'read'), vi.spyOn(store.history, 'readHeaders')];
  const result = await work();
  const reads = spies.flatMap(({ mock }) => mock.calls.flatMap(([wanted]) => wanted)).length;
  for (const spy of spies) spy.mockRestore();
  return { result, reads };
}

const turn = (runId, message, response) => [
  { id: `${runId} start`, type: 'agent_start', runId, details: { message } },
  { type: 'agent_complete', runId, parentEventId: `${runId} start`, details: { response } },
];

const said = (role, ...parts) => JSON.stringify([{ role, parts }]);
const text = (content) => ({ type: 'text', content });
const talk = (question, answer, ...files) => ({
  'gen_ai.input.messages': said('user', text(question), ...files),
  'gen_ai.output.messages': said('assistant', text(answer)),
});

test('every recording is listed as its bodies say, from what came with its events and from the cold index', async () => {
  const later = stopClock();
  const store = join(tempDir(), 'eventail.db');
  const first = await serverWithStore({ store }, SMALL);
  // Nothing leaves memory before the restart.
  await first.store.evictor.stop();
  for (const name of readdirSync(fixture('recordings')).filter((each) => each.endsWith('.jsonl'))) {
    const path = name.includes('.logs.') ? '/v1/logs' : '/v1/traces';
    for (const body of readFileSync(fixture(`recordings/${name}`), 'utf8')
      .trimEnd()
      .split('\n')) {
      const headers = { 'content-type': 'application/json' };
      expect((await fetch(first.url + path, { method: 'POST', headers, body })).status).toBe(200);
    }
  }
  later();
  await prepare(first);
  const noted = await listOf(first);
  await first.close();
  expect(noted.filter(({ title, answer }) => title && answer).length).toBeGreaterThan(30);

  const second = await serverWithStore({ store }, { ...SMALL, indexSegmentEvents: 10 ** 6 });
  const fromBodies = await counting(second, () => listOf(second));
  expect(fromBodies.reads).toBeGreaterThan(noted.length);
  expect(noted).toEqual(fromBodies.result);
  await second.close();

  const third = await serverWithStore({ store }, SIZES);
  await evictAll(third);
  expect(await counting(third, () => listOf(third))).toEqual({ result: noted, reads: 0 });
});

test('neither a list nor an eviction reads the photo beside a long answer', async () => {
  const server = await serverWithStore({}, SIZES);
  const answer = 'A long answer. '.repeat(500).trim();
  const photo = { type: 'blob', mime_type: 'image/jpeg', content: 'AbC1'.repeat(300_000) };
  const span = spansFrom()(1, 0, [0, 10], MODEL(5, talk('Read this receipt', answer, photo)));
  const reading = vi.spyOn(server.store.bodies, 'read');
  await sendSpans(server.url, [span]);
  expect(await listOf(server)).toMatchObject([{ title: 'Read this receipt', answer }]);
  await evictAll(server);
  expect(await listOf(server)).toMatchObject([{ title: 'Read this receipt', answer }]);
  expect(reading).not.toHaveBeenCalled();
});

const LONG = `${'😀'.repeat(199)}é${'word '.repeat(2000)}end`;
const streamed = (runId, whole) => [
  { id: `${runId} start`, type: 'agent_start', runId, details: { message: 'Go on' } },
  ...whole.match(/.{1,3}/gu).map((content) => ({ type: 'text_delta', runId, details: { content } })),
  { type: 'agent_end', runId, details: { success: true } },
];

test.each([
  ['given at once', turn('r', 'Go on', LONG)],
  ['streamed', streamed('r', LONG)],
])('a long answer that is %s is whole, unless a length is asked for', async (_, events) => {
  const server = await serverWithStore({}, SIZES);
  await server.store.publish(events);
  const characters = [...LONG];
  const expectAll = async () => {
    for (const length of [1, 200, null, 201, 5000, characters.length - 1, characters.length]) {
      const isCut = length !== null && length < characters.length;
      const answer = isCut ? `${characters.slice(0, length).join('')}…` : LONG;
      expect(await listOf(server, length)).toEqual([{ id: 'r', title: 'Go on', answer }]);
    }
  };
  await prepare(server);
  await expectAll();
  await evictAll(server);
  expect((await counting(server, () => listOf(server, 200))).reads).toBe(0);
  await expectAll();
  const { errors } = await post(server.url, LIST, { length: 0 });
  expect(errors[0].message).toBe('"maxLength" must be 1 or more, not 0.');
});

test.each(['hot', 'cold'])('a late event changes the title and the answer of a %s run', async (place) => {
  const server = await serverWithStore({}, SIZES);
  const at = (timestamp, type, details) => ({
    runId: 'r',
    timestamp: 1_767_225_600 + timestamp,
    type,
    details,
  });
  await server.store.publish([
    at(2, 'agent_start', { message: 'Second' }),
    at(3, 'agent_complete', { response: 'Early' }),
  ]);
  await (place === 'hot' ? prepare : evictAll)(server);
  expect(await listOf(server)).toEqual([{ id: 'r', title: 'Second', answer: 'Early' }]);
  await server.store.publish([
    at(1, 'run_start', { message: 'First' }),
    at(4, 'run_complete', { result: 'Late' }),
  ]);
  const expected = [{ id: 'r', title: 'First', answer: 'Late' }];
  expect(await listOf(server)).toEqual(expected);
  await evictAll(server);
  expect(await listOf(server)).toEqual(expected);
});

test('a cold trace that lacks a span reads as a hot one, before and after that span is given up', async () => {
  const later = stopClock();
  const span = spansFrom(Date.now() - 600_000);
  const spans = [
    span(1, 0, [0, 100], {}),
    span(2, 1, [10, 90], { ...AGENT('clerk'), ...talk('Asked first', 'Said first') }),
    // Its parent never comes.
    span(4, 3, [20, 95], { ...AGENT('stray'), ...talk('Asked later', 'Said last') }),
  ];
  const [hot, cold] = [
    await serverWithStore({}, { ...SMALL, indexSegmentEvents: 10 ** 6 }),
    await serverWithStore({}, SIZES),
  ];
  for (const { url } of [hot, cold]) await sendSpans(url, spans);
  await evictAll(cold);
  const before = await counting(cold, () => listOf(cold));
  expect(before.result).toEqual(await listOf(hot));
  expect(before.reads).toBeGreaterThan(0);
  later();
  expect(await counting(cold, () => listOf(cold))).toEqual({ result: await listOf(hot), reads: 0 });
});

test('what redaction hides is in no title or answer', async () => {
  const server = await serverWithStore({ redact: true }, SIZES);
  const secret = `sk-${'a1B2'.repeat(12)}`;
  await publish(server.url, turn('r', `Use ${secret}`, `Used ${secret}`));
  await sendSpans(server.url, [
    spansFrom()(1, 0, [0, 10], MODEL(5, talk(`Use ${secret}`, `Used ${secret}`))),
  ]);
  const hidden = {
    title: expect.stringMatching(/^Use (?!sk-)/),
    answer: expect.stringMatching(/^Used (?!sk-)/),
  };
  expect(await listOf(server)).toMatchObject([hidden, hidden]);
  await evictAll(server);
  expect(await listOf(server)).toMatchObject([hidden, hidden]);
});

test('a scoped token is never given what was kept for those who see all', async () => {
  const app = await serverWithStore({}, SIZES, startApp);
  const model = { runId: 'r', details: { model: 'm' } };
  await app.store.publish([
    { ...model, type: 'model_request', details: { messages: [{ role: 'user', content: 'A bare prompt' }] } },
    { ...model, type: 'model_response', details: { response_text: 'A bare reply' } },
  ]);
  const token = await app.holder({ runId: 'r' });
  const expectEach = async () => {
    expect((await app.query(LIST)).runs.nodes).toEqual([
      { id: 'r', title: 'A bare prompt', answer: 'A bare reply' },
    ]);
    expect((await token.query(LIST, { length: 50 })).runs.nodes).toEqual([
      { id: 'r', title: null, answer: null },
    ]);
  };
  await prepare(app);
  await expectEach();
  await expectEach();
  await evictAll(app);
  await expectEach();
});

test("an erased run's title and answer leave the store, and its neighbours' are kept without reading them", async () => {
  const path = join(tempDir(), 'eventail.db');
  const store = await openStore(path, { ...SMALL, indexSegmentEvents: 4 });
  await store.publish([
    ...turn('gone', 'Private question', 'Private reply'),
    ...turn('kept', 'Open', 'Public'),
  ]);
  await evictAll({ store });
  expect(await storedText(path)).toContain('"Private question","Private reply"');
  const reading = vi.spyOn(store.bodies, 'read');
  await store.deleteRun('gone');
  expect(await storedText(path)).not.toContain('Private');
  const run = await store.run(store.model.runs.get('kept'));
  expect([
    await store.run(store.model.runs.title(run)),
    await store.run(store.model.runs.answer(run)),
  ]).toEqual(['Open', 'Public']);
  expect(reading).not.toHaveBeenCalled();
});

test("a user's own convention decides the title, hot and cold", async () => {
  const conventions = [
    {
      recognizes: () => true,
      kind: () => 'agent',
      sources: { input: ['app.question'], output: ['app.reply'] },
    },
  ];
  const server = await serverWithStore({ conventions }, SIZES);
  await sendSpans(server.url, [
    spansFrom()(1, 0, [0, 10], { 'app.question': 'Why?', 'app.reply': 'Because.' }),
  ]);
  await prepare(server);
  expect(await listOf(server)).toMatchObject([{ title: 'Why?', answer: 'Because.' }]);
  await evictAll(server);
  expect(await listOf(server)).toMatchObject([{ title: 'Why?', answer: 'Because.' }]);
});
