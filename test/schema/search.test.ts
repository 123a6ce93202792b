import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { EventSystem } from '../../src/index.js';
import { SMALL, serverWithStore } from '../store/history/support.js';
import { asciiJson } from '../support/awkward-text.js';
import { sendRecording } from '../support/cases.js';
import { post, publish, query, subscribeWs } from '../support/clients.js';
import { script } from '../support/samples.js';
import { fixture, startServer } from '../support/servers.js';
import { failed, MODEL, sendSpans, spansFrom } from '../support/traces.js';

const SIZES = { ...SMALL, indexSegmentEvents: 2 };
const span = spansFrom();
const RUNS = 'query ($text: String) { runs(filter: { text: $text }) { totalCount } }';
const runsWith = async (url, text) => (await query(url, RUNS, { text })).runs.totalCount;
const said = (...pairs) =>
  asciiJson(pairs.map(([role, content]) => ({ role, parts: [{ type: 'text', content }] })));

/** Those of some texts for which a search does not find this many runs. */
async function exceptions(url, texts, count) {
  const counts = await Promise.all(texts.map((text) => runsWith(url, text)));
  return texts.filter((_, at) => counts[at] !== count);
}

async function putAway({ url, store }) {
  await publish(url, [{ type: 'note' }]);
  await store.evictor.evict();
  await store.seal();
  expect(store.model.eviction.segments).not.toEqual([]);
}

test('every query finds a name in a system prompt, and erasing by it leaves none', async () => {
  const { url } = await startServer();
  const text = 'JÜRGEN';
  const live = subscribeWs(url, 'subscription ($text: String) { events(filter: { text: $text }) { type } }', {
    text,
  });
  const liveRuns = subscribeWs(
    url,
    'subscription ($text: String) { runUpdated(filter: { text: $text }) { title } }',
    { text },
  );
  await expect
    .poll(
      async () =>
        (await (await fetch(`${url}/metrics`)).text()).match(/^eventail_subscriptions\S* (\d+)/m)?.[1],
    )
    .toBe('2');
  const input = said(['system', 'The customer is Jürgen'], ['user', 'Where is my order?']);
  await sendSpans(url, [span(1, 0, [0, 9], MODEL(1, { 'gen_ai.input.messages': input, 'session.id': 't' }))]);
  await publish(url, script([['agent_start', { message: 'Jurgen' }]], 'other'));
  const document = `query ($text: String) {
    events(filter: { text: $text }) { totalCount }
    runs(filter: { search: $text }) { totalCount }
    threads(filter: { text: $text }) { totalCount }
    runStats(filter: { text: $text }) { totalCount: count }
  }`;
  expect(Object.values(await query(url, document, { text }))).toEqual(Array(4).fill({ totalCount: 1 }));
  await expect.poll(() => live.items).toEqual([{ type: 'model_request' }]);
  await expect.poll(() => liveRuns.items.at(-1)).toEqual({ title: 'Where is my order?' });
  await query(url, 'mutation ($text: String) { eraseRuns(filter: { text: $text }) { runs } }', { text });
  expect((await query(url, '{ runs { nodes { id } } }')).runs.nodes).toEqual([{ id: 'other' }]);
});

test("a span's content is found wherever it is recorded, and its plumbing is not", async () => {
  const server = await serverWithStore({}, SIZES);
  const call = {
    type: 'tool_call',
    id: 'call_77',
    name: 'refund',
    arguments: { id: 'ord-4711', type: 'partial' },
  };
  const attributes = MODEL(31_415, {
    'gen_ai.input.messages': JSON.stringify([
      { role: 'assistant', parts: [call] },
      { role: 'user', parts: [] },
    ]),
    'gen_ai.completion': Buffer.from(asciiJson({ role: 'assistant', content: 'In Tromsø' })).toString(
      'base64',
    ),
    'gen_ai.request.max_tokens': 27_182,
    'input.mime_type': 'application/json',
    'input.value': asciiJson({
      state: { note: 'für später', type: 'constructor' },
      account: '12345678901234567890',
    }),
    'retrieval.documents.0.document.content': 'Opening hours',
    'retrieval.documents.0.document.id': 'doc-99',
    'langfuse.trace.tags': JSON.stringify(['plan-gold', 'graph:step:1']),
    'customer.email': 'ada@example.com',
    'http.url': 'https://llm.example.org/v1',
    'deployment.environment': 'production',
  });
  const events = [
    {
      name: 'exception',
      attributes: [{ key: 'exception.message', value: { stringValue: 'No such museum' } }],
    },
  ];
  await sendSpans(
    server.url,
    [span(1, 0, [0, 9], attributes, { events, ...failed('Gave up') })],
    'some-instrumentor',
  );
  const [{ id }] = (await query(server.url, '{ runs { nodes { id } } }')).runs.nodes;
  const content =
    'ord-4711,partial,refund,tromsø,für später,12345678901234567890,opening hours,plan-gold,ada@example.com,no such museum,gave up';
  const plumbing = `${id},gen_ai,role,parts,assistant,tool_call,call_77,chat,application/json,constructor,doc-99,graph:step,email,llm.example,production,instrumentor`;
  for (const isPutAway of [false, true]) {
    if (isPutAway) await putAway(server);
    expect(await exceptions(server.url, content.split(','), 1)).toEqual([]);
    expect(await exceptions(server.url, plumbing.split(','), 0)).toEqual([]);
  }
});

test("an event's messages and tags are found, but not who speaks, nor its labels", async () => {
  const { url } = await startServer();
  const result = { type: 'tool-result', toolName: 'look_up', output: { role: 'treasurer' } };
  const messages = [
    { role: 'system', content: 'Be brief' },
    { role: 'assistant', content: [result] },
  ];
  await publish(
    url,
    script([
      ['model_request', { messages }, { metadata: { tags: ['plan-gold'], environment: 'production' } }],
    ]),
  );
  expect(await exceptions(url, ['be brief', 'treasurer', 'plan-gold'], 1)).toEqual([]);
  expect(await exceptions(url, ['assistant', 'tool-result', 'production'], 0)).toEqual([]);
});

test('a word is found across deltas, also between a letter and its accent, and inside an escape', async () => {
  const server = await serverWithStore({}, SIZES);
  const deltas = ['Ren', 'e', '\u0301e in ᄒ', 'ᅡ', 'ᆫ국 {"a": "J\\u0', '0fcrgen"} \ud83e', '\udd8a'];
  await publish(
    server.url,
    script([['agent_start'], ...deltas.map((content) => ['text_delta', { content }]), ['agent_complete']]),
  );
  for (const isPutAway of [false, true]) {
    if (isPutAway) await putAway(server);
    expect(await exceptions(server.url, ['RENÉE', '한국', 'Jürgen', '🦊'], 1)).toEqual([]);
    expect(await runsWith(server.url, 'Rene')).toBe(0);
  }
});

const stringsIn = (value) =>
  typeof value === 'string' ? [value] : Object.values(value ?? {}).flatMap(stringsIn);

const FILES = readdirSync(fixture('recordings')).filter((file) => file.endsWith('.jsonl'));

test.each([...new Set(FILES.map((file) => file.split('.')[0]))])(
  'all that the spans of %s show is found',
  async (name) => {
    const server = await serverWithStore({}, SIZES);
    for (const file of FILES.filter((each) => each.startsWith(`${name}.`)))
      await sendRecording(server.url, fixture(`recordings/${file}`));
    await putAway(server);
    const parts =
      'parts { ... on TextPart { text } ... on ToolCallPart { arguments } ... on ToolResultPart { result } }';
    const { runs } = await query(
      server.url,
      `{ runs { nodes { id spans { nodes { kind input { ${parts} } output { ${parts} } arguments result } } } } }`,
    );
    const document =
      'query ($id: ID, $text: String) { runs(filter: { id: $id, text: $text }) { totalCount } }';
    for (const { id, spans } of runs.nodes) {
      // Any other span's arguments and result may be a raw record, whose roles and ids are not searched.
      const shown = spans.nodes.map(({ kind, input, output, ...data }) => [
        input,
        output,
        kind === 'TOOL' && data,
      ]);
      const texts = [...new Set(stringsIn(shown).filter(Boolean))].slice(0, 60);
      expect(texts).not.toEqual([]);
      for (const text of texts)
        expect((await query(server.url, document, { id, text })).runs.totalCount, text).toBe(1);
    }
    expect(await exceptions(server.url, ['gen_ai.', 'opentelemetry', 'openinference', 'nodejs'], 0)).toEqual(
      [],
    );
  },
);

test('erasing by a text of invisible characters is refused', async () => {
  const { url } = await startServer();
  await publish(url, script([['agent_start', { message: 'Hello' }]]));
  const { errors } = await post(url, 'mutation { eraseRuns(filter: { text: "\u200b" }) { runs } }');
  expect(errors[0].message).toMatch(/only invisible characters/);
  expect(await runsWith(url, 'hello')).toBe(1);
});

test("the library's EventSystem searches alike", () => {
  const events = new EventSystem();
  for (const result of [asciiJson({ street: 'Hauptstraße' }), 'Elsewhere'])
    events.createEvent({ type: 'tool_complete', details: { result } });
  expect(events.getEvents({ text: 'HAUPTSTRASSE' })).toHaveLength(1);
});
