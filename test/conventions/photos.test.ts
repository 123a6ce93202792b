import { randomBytes } from 'node:crypto';
import { BasicTracerProvider } from '@opentelemetry/sdk-trace-base';
import { describe, expect, test } from 'vitest';
import { flush } from '../../src/adapters/core/index.js';
import { Recorder } from '../../src/adapters/core/recorder.js';
import { shrink } from '../../src/adapters/core/shrink.js';
import { EventailSpanProcessor } from '../../src/adapters/otel/index.js';
import { post, START } from '../ingest/ag-ui/support.js';
import { postTraces, request, span } from '../ingest/otlp/support.js';
import { query } from '../support/clients.js';
import { startServer } from '../support/servers.js';
import { json, own, read, summarize } from './support.js';

const HEAD = 'data:image/jpeg;base64,';
const photo = (bytes) => HEAD + randomBytes(bytes).toString('base64');
const ASKED = 'Which is better?';
const openAi = (photos, text = ASKED) => [
  {
    role: 'user',
    content: [{ type: 'text', text }, ...photos.map((url) => ({ type: 'image_url', image_url: { url } }))],
  },
];
const genAi = (photos) => ({
  'gen_ai.operation.name': 'chat',
  'gen_ai.input.messages': json([
    {
      role: 'user',
      parts: [
        { type: 'text', content: ASKED },
        ...photos.map((uri) => ({ type: 'blob', mime_type: 'image/jpeg', content: uri.slice(HEAD.length) })),
      ],
    },
  ]),
});
const openInference = (photos) => ({
  'openinference.span.kind': 'LLM',
  'llm.input_messages.0.message.role': 'user',
  'llm.input_messages.0.message.contents.0.message_content.type': 'text',
  'llm.input_messages.0.message.contents.0.message_content.text': ASKED,
  ...Object.fromEntries(
    photos.flatMap((url, at) => [
      [`llm.input_messages.0.message.contents.${at + 1}.message_content.type`, 'image'],
      [`llm.input_messages.0.message.contents.${at + 1}.message_content.image.image.url`, url],
    ]),
  ),
});
const withRequest = (photos) => ({
  ...openInference(photos),
  'input.value': json({ messages: openAi(photos) }),
});

/** Each part of a span's input as its text, "whole", null or "broken"; and how many omissions it has. */
function summaryOf({ input, omissions }, photos) {
  const state = ({ text, uri }) => text ?? (uri === null ? null : photos.includes(uri) ? 'whole' : 'broken');
  return { parts: input.flatMap(({ parts }) => parts.map(state)), omitted: omissions.length > 0 };
}

async function storedSpan(url) {
  const { spans } = await query(
    url,
    '{ spans { nodes { omissions input { parts { ... on TextPart { text } ... on MediaPart { uri } } } } } }',
  );
  expect(spans.nodes).toHaveLength(1);
  return spans.nodes[0];
}

async function sendBySdk(url, attributes, spanLimits = {}) {
  const provider = new BasicTracerProvider({
    spanLimits,
    spanProcessors: [new EventailSpanProcessor({ url })],
  });
  provider.getTracer('test').startSpan('chat', { attributes }).end();
  await provider.shutdown();
}

describe('two photos that are too large for one event', () => {
  const PHOTOS = [photo(33_000), photo(33_000)];
  const start = () => startServer({ limits: { eventBytes: 80_000 } });
  const ONE_KEPT = { parts: [ASKED, null, 'whole'], omitted: true };

  test("cost an adapter's event only themselves", async () => {
    const { url } = await start();
    const text = 'A long question. '.repeat(4000);
    new Recorder({ url })
      .start({ kind: 'model', name: 'm', details: { messages: openAi(PHOTOS, text) } })
      .end();
    expect(await flush()).toBe(true);
    const stored = await storedSpan(url);
    expect(summaryOf(stored, PHOTOS).parts).toEqual([text, null, null]);
    expect(stored.omissions).toEqual(['88000 bytes of "messages" were too large to store.']);
  });

  test.each([
    ['GenAI', genAi(PHOTOS)],
    ['OpenInference', openInference(PHOTOS)],
  ])('are whole or left out in %s, by OTLP and by eventail/otel', async (_, attributes) => {
    for (const send of [
      (url) => postTraces(url, request([span(1, attributes)])),
      (url) => sendBySdk(url, attributes),
    ]) {
      const { url } = await start();
      await send(url);
      expect(summaryOf(await storedSpan(url), PHOTOS)).toEqual(ONE_KEPT);
    }
  });

  test('are left out, not pieced together, where JSON escapes their slashes', async () => {
    const { url } = await start();
    const photos = ['A', 'B'].map((letter) => HEAD + `${letter.repeat(3999)}/`.repeat(11));
    const attributes = genAi(photos);
    attributes['gen_ai.input.messages'] = attributes['gen_ai.input.messages'].replaceAll('/', '\\/');
    await postTraces(url, request([span(1, attributes)]));
    expect(summaryOf(await storedSpan(url), photos)).toEqual({ parts: [ASKED, null, null], omitted: true });
  });

  test('are whole or left out in AG-UI', async () => {
    const { url } = await start();
    const image = (uri) => ({ type: 'binary', mimeType: 'image/jpeg', data: uri.slice(HEAD.length) });
    const content = [{ type: 'text', text: ASKED }, ...PHOTOS.map(image)];
    await post(url, [{ ...START, input: { messages: [{ id: 'u', role: 'user', content }] } }]);
    expect(summaryOf(await storedSpan(url), PHOTOS)).toEqual(ONE_KEPT);
  });
});

describe("an SDK's limit on the length of attributes", () => {
  const PHOTOS = [photo(300), photo(6000), photo(6000)];

  test.each([
    ['GenAI', genAi, 4096, [null]],
    ['OpenInference', openInference, 4096, [null, null]],
    ['OpenInference, at the end of a group of base64', withRequest, 4095, [null, null]],
  ])('leaves what came before the cut, and no part of a photo: %s', async (_, form, limit, cut) => {
    const { url } = await startServer();
    await sendBySdk(url, form(PHOTOS), { attributeValueLengthLimit: limit });
    expect(summaryOf(await storedSpan(url), PHOTOS)).toEqual({
      parts: [ASKED, 'whole', ...cut],
      omitted: true,
    });
  });

  test.each([genAi, openInference, withRequest])('is not suspected of whole photos of one size', (form) => {
    expect(summaryOf(read(form(PHOTOS)), PHOTOS)).toEqual({
      parts: [ASKED, 'whole', 'whole', 'whole'],
      omitted: false,
    });
  });
});

test.each([
  ['that an adapter cut', shrink({ uri: photo(90_000) }).uri],
  ['that a producer cut', `${photo(300)}…[truncated]`],
  ['that redaction changed', `${photo(300)}[REDACTED]AAAA`],
  ['that OpenInference hid', '__REDACTED__'],
])('a photo %s has no URI, and an omission', (_, uri) => {
  const stored = summarize([own('model_request', { messages: openAi([uri]) })]);
  expect(summaryOf(stored, [])).toEqual({ parts: [ASKED, null], omitted: true });
});
