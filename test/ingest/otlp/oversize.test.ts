import { expect, test } from 'vitest';
import { startServer } from '../../support/servers.js';
import { stored } from '../support.js';
import { keyValues, latestRun, postTraces, request, span } from './support.js';

const CHAT = { 'gen_ai.operation.name': 'chat', 'gen_ai.usage.input_tokens': 40 };
const base64 = (length) => 'iVBO+/R9'.repeat(length / 8);
const prose = (length) => 'to be, '.repeat(length / 7);
const prompt = (...parts) =>
  JSON.stringify([{ role: 'user', parts: [{ type: 'text', content: 'What is this?' }, ...parts] }]);
const image = (length) => ({ type: 'blob', mime_type: 'image/png', content: base64(length) });

async function store(given, eventBytes = 20_000) {
  const { url } = await startServer({ limits: { eventBytes } });
  for (const _ of ['first', 'retry'])
    expect(await postTraces(url, request([given]))).toEqual({ status: 200 });
  const events = await stored(url);
  expect(events).toHaveLength(2);
  return { url, start: events[0].metadata.otel, end: events[1].metadata.otel };
}

test('a 9 MB image costs only itself', async () => {
  const { url, start } = await store(
    span(1, { ...CHAT, 'gen_ai.input.messages': prompt(image(9e6)) }),
    8 * 2 ** 20,
  );
  expect(start.omitted).toEqual([{ key: 'gen_ai.input.messages', bytes: 9e6 }]);
  expect(start.attributes['gen_ai.input.messages']).toBe(prompt({ ...image(0), content: '[omitted]' }));
  expect(await latestRun(url)).toMatchObject({ title: 'What is this?', usage: { inputTokens: 40 } });
});

test.each([
  ['a data URI', (data) => JSON.stringify({ text: 'Hi', url: `data:image/png;base64,${data}` })],
  ['JSON within JSON', (data) => JSON.stringify({ input: JSON.stringify({ text: 'Hi', data }) })],
  ['text that is not JSON', (data) => `[Message(text='Hi', image='${data}')]`],
  ['plain text', (data) => `Look: ${data}, please`],
])('only the base64 goes from %s', async (_, wrap) => {
  const { start } = await store(span(1, { value: wrap(base64(40_000)) }));
  expect(start.attributes.value).toBe(wrap('[omitted]'));
});

test('the largest pieces go first, and no more than must', async () => {
  const document = { type: 'text', content: prose(28_000) };
  const { start } = await store(span(1, { messages: prompt(image(4000), document, image(24_000)) }));
  expect(JSON.parse(start.attributes.messages)[0].parts.map(({ content }) => content)).toEqual([
    'What is this?',
    base64(4000),
    '[omitted]',
    '[omitted]',
  ]);
});

test.each([
  ['prose', prose(28_000)],
  ['base64', base64(28_000)],
  ['many small values', JSON.stringify(Array(9000).fill({ a: 1 }))],
])('an attribute of %s goes whole, and leaves the others', async (_, large) => {
  const others = { ...CHAT, 'gen_ai.input.messages': prompt(image(4000)) };
  const { start } = await store(span(1, { ...others, large }));
  expect(start.attributes).toEqual(others);
  expect(start.omitted).toEqual([{ key: 'large', bytes: JSON.stringify(large).length }]);
});

test('a span event loses its long text, and the span keeps its failure', async () => {
  const attributes = keyValues({ 'exception.message': 'Too big', 'exception.stacktrace': prose(28_000) });
  const { url, end } = await store(
    span(1, CHAT, { status: { code: 2 }, events: [{ name: 'exception', attributes }] }),
  );
  expect(end.omitted).toEqual([{ key: 'events.exception', bytes: 28_000 }]);
  expect((await latestRun(url)).spans).toMatchObject([{ status: 'FAILED', error: 'Too big' }]);
});

test('a great many small attributes and events cost only some of them', async () => {
  const many = Array.from({ length: 2000 }, (_, index) => [`message.${index}`, prose(70)]);
  const events = many.map(([, name]) => ({ name }));
  const { start, end } = await store(span(1, { ...CHAT, ...Object.fromEntries(many) }, { events }));
  expect(start.attributes).toMatchObject(CHAT);
  expect(Object.keys(start.attributes).length).toBeGreaterThan(100);
  expect(end.events.length).toBeGreaterThan(100);
  expect(start.omitted.at(-1).key).toBe('(others)');
});
