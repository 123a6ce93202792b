import protobuf from 'protobufjs';
import { describe, expect, test } from 'vitest';
import { startServer } from '../../support/servers.js';
import { stored } from '../support.js';
import { keyValues, postTraces, request, span, spanId, TRACE } from './support.js';

const log = (eventName, content, more = {}) => ({
  traceId: TRACE,
  spanId: spanId(1),
  timeUnixNano: '1751474840400000000',
  eventName,
  body: { kvlistValue: { values: keyValues({ content }) } },
  ...more,
});
const postLogs = (url, ...logRecords) =>
  postTraces(url, { resourceLogs: [{ scopeLogs: [{ logRecords }] }] }, {}, '/v1/logs');
const CHAT = request([span(1, { 'gen_ai.operation.name': 'chat', 'session.id': 's' })]);

describe('/v1/logs', () => {
  test('keeps GenAI records under their span, in either order, and a retry adds nothing', async () => {
    const { url } = await startServer();
    const named = log('', 'Tea?', { attributes: keyValues({ 'event.name': 'gen_ai.user.message' }) });
    expect(await postLogs(url, named, named)).toEqual({ status: 200 });
    await postTraces(url, CHAT);
    expect(await postLogs(url, named, named, log('gen_ai.choice', 'Yes.'))).toEqual({ status: 200 });
    const events = await stored(url);
    const under = (content, thread_id) => ({
      type: 'span_log',
      run_id: TRACE,
      thread_id,
      parent_event_id: events[2].id,
      metadata: { otel: { body: { content } } },
    });
    expect(events).toMatchObject([
      under('Tea?', null),
      under('Tea?', null),
      { type: 'model_request' },
      { type: 'model_response' },
      under('Yes.', 's'),
    ]);
  });

  test('says which records it did not keep', async () => {
    const { url } = await startServer();
    const answer = await postLogs(
      url,
      log('app.started', 'Hi'),
      log('gen_ai.choice', 'Lost', { spanId: '' }),
      log('gen_ai.choice', 'Yes.'),
    );
    expect(answer).toEqual({
      status: 200,
      partialSuccess: { rejectedLogRecords: '2', errorMessage: expect.stringContaining('not kept') },
    });
    expect(await stored(url)).toHaveLength(1);
  });

  test('loses only the oversized part of a body', async () => {
    const { url } = await startServer({ limits: { eventBytes: 5000 } });
    await postLogs(url, log('gen_ai.user.message', `See data:image/png;base64,${'A'.repeat(9000)}`));
    expect((await stored(url))[0].metadata.otel).toMatchObject({
      body: { content: 'See data:image/png;base64,[omitted]' },
      omitted: [{ key: 'body', bytes: 9000 }],
    });
  });

  test('reads protobuf as the same record', async () => {
    const { url } = await startServer();
    const nest = (tag, ...parts) =>
      protobuf.Writer.create()
        .uint32(tag * 8 + 2)
        .bytes(Buffer.concat(parts.map((part) => Buffer.from(part))))
        .finish();
    const record = [
      protobuf.Writer.create().uint32(9).fixed64('1751474840400000000').uint32(16).int32(9).finish(),
      nest(5, nest(6, nest(1, nest(1, 'content'), nest(2, nest(1, 'Yes.'))))),
      nest(9, Buffer.from(TRACE, 'hex')),
      nest(10, Buffer.from(spanId(1), 'hex')),
      nest(12, 'gen_ai.choice'),
    ];
    const body = nest(1, nest(2, nest(2, ...record)));
    await fetch(`${url}/v1/logs`, {
      method: 'POST',
      headers: { 'content-type': 'application/x-protobuf' },
      body,
    });
    expect(await stored(url)).toHaveLength(1);
    await postLogs(url, log('gen_ai.choice', 'Yes.'));
    expect(await stored(url)).toHaveLength(1);
  });
});

test('/v1/metrics succeeds, and says that it keeps nothing', async () => {
  const { url } = await startServer();
  expect(await postTraces(url, { resourceMetrics: [] }, {}, '/v1/metrics')).toMatchObject({
    status: 200,
    partialSuccess: { errorMessage: expect.stringContaining('not kept') },
  });
});

test.each([
  ['LangSmith', '/otel/v1/traces', (key) => ({ 'x-api-key': key })],
  ['an older LangSmith', '/v1/traces/v1/traces', (key) => ({ 'x-api-key': key })],
  ['LangSmith 0.11', '/v1/traces', (key) => ({ authorization: `Bearer%20${key}` })],
  ['Langfuse', '/api/public/otel/v1/traces', (key) => ({ authorization: `Basic ${btoa(`pk-lf-1:${key}`)}` })],
])("takes %s's path and key", async (_, path, headersOf) => {
  const { url } = await startServer({ token: 'wri:te', readToken: 'read' });
  const statuses = [];
  for (const key of ['wrong', 'read', 'wri:te'])
    statuses.push((await postTraces(url, CHAT, headersOf(key), path)).status);
  expect(statuses).toEqual([401, 403, 200]);
});

test('a full index is an outage that names its limit', async () => {
  const { url } = await startServer({ limits: { indexBytes: 1 } });
  expect(await postTraces(url, CHAT)).toMatchObject({
    status: 503,
    code: 14,
    extensions: { limit: 'indexBytes' },
  });
});

test.each([
  ['a comma too many', (text) => text.replace('}]}]}]}', '}]},]}]}')],
  ['a broken span', (text) => text.replace('"name":"span 2"', '"name":span')],
  ['text after its end', (text) => `${text} {}`],
])('a body with %s stores nothing', async (_, change) => {
  const { url } = await startServer({ limits: { batchEvents: 2 } });
  const text = JSON.stringify(request([span(1), span(2, { a: 1 })]));
  expect(await postTraces(url, change(text))).toMatchObject({ status: 400 });
  expect(await stored(url)).toEqual([]);
});
