import { request as httpRequest } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { query } from '../../support/clients.js';
import { startServer } from '../../support/servers.js';
import { postTraces, request, span, spanId, TRACE } from './support.js';

const WRITER = { authorization: 'Bearer write-token' };
const HEX = `/v2/traces/${TRACE}/spans/${spanId(171)}/images`;
const DECIMAL = `/v2/traces/${BigInt(`0x${TRACE}`)}/spans/171/images`;
const DATA = 'iVBO+/R9'.repeat(100);

/** `fetch` would not let a test set `Host`. */
function post(url, body, headers = WRITER) {
  return new Promise((resolve, reject) => {
    const answered = async (response) => resolve({ status: response.statusCode, ...(await json(response)) });
    httpRequest(url, { method: 'POST', headers }, answered).on('error', reject).end(JSON.stringify(body));
  });
}

/** Does what OpenLLMetry does for a prompt with an image, and gives what the span then shows. */
async function traceWith(url, path, data) {
  const { url: uri } = await post(url + path, { image_name: 'message_0_content_1.png' });
  for (const _ of data ? ['first', 'retry'] : [])
    expect(await post(uri, { image_data: data })).toEqual({ status: 200 });
  const parts = [
    { type: 'text', content: 'What is this?' },
    { type: 'uri', modality: 'image', uri },
  ];
  const attributes = {
    'gen_ai.operation.name': 'chat',
    'gen_ai.input.messages': JSON.stringify([{ role: 'user', parts }]),
  };
  await postTraces(url, request([span(171, attributes)]), WRITER);
  const document = `{ runs { nodes { title status
    spans { nodes { omissions input { parts { ... on MediaPart { mediaType uri } } } } } } } }`;
  const { runs } = await query(url, document, undefined, WRITER);
  expect(runs.nodes).toMatchObject([{ title: 'What is this?', status: 'SUCCEEDED' }]);
  const [{ input, omissions }] = runs.nodes[0].spans.nodes;
  return { ...input[0].parts[1], omissions: omissions.length };
}

test.each([
  ['Python', DECIMAL],
  ['JavaScript', HEX],
])('an image from the SDK for %s is shown in its message', async (_, path) => {
  const { url } = await startServer({ token: 'write-token' });
  const uri = `data:image/png;base64,${DATA}`;
  expect(await traceWith(url, path, DATA)).toEqual({ mediaType: 'image/png', uri, omissions: 0 });
});

test.each([
  ['is too large', DATA.repeat(100)],
  ['never comes', undefined],
])('an image that %s costs only itself', async (_, data) => {
  const { url } = await startServer({ token: 'write-token', limits: { eventBytes: 20_000 } });
  expect(await traceWith(url, HEX, data)).toMatchObject({ uri: null, omissions: 1 });
});

test('the SDK is never told to send its token in the clear through a proxy that may have TLS', async () => {
  const { url } = await startServer({ token: 'write-token' });
  const originFor = async (headers) =>
    new URL((await post(url + HEX, { image_name: 'a.png' }, { ...WRITER, ...headers })).url).origin;
  const direct = `eventail:${new URL(url).port}`;
  expect(await originFor({ host: 'events.example.com' })).toBe('https://events.example.com');
  expect(await originFor({ host: 'eventail', 'x-forwarded-proto': 'http' })).toBe('http://eventail');
  expect(await originFor({ host: direct })).toBe(`http://${direct}`);
});

test('an upload needs the write token, a span and its data', async () => {
  const { url } = await startServer({ token: 'write-token', readToken: 'read' });
  const image = { image_data: DATA };
  const answers = [
    await post(`${url}${HEX}/a.png`, image, {}),
    await post(`${url}${HEX}/a.png`, image, { authorization: 'Bearer read' }),
    await post(`${url}${HEX}/a.png`, {}),
    await post(`${url}/v2/traces/0/spans/0/images/a.png`, image),
    await post(`${url}/v2/traces/abc/spans/1/images/a.png`, image),
    await post(`${url}/v2/other`, image),
  ];
  expect(answers.map(({ status }) => status)).toEqual([401, 403, 400, 400, 400, 404]);
});
