import zlib from 'node:zlib';
import fc from 'fast-check';
import protobuf from 'protobufjs';
import { describe, expect, test, vi } from 'vitest';
import { MemoryLog } from '../../../src/log/memory-log.js';
import { runCli, startServer } from '../../support/servers.js';
import { stored, tempFile, toLines } from '../support.js';
import { keyValues, latestRun, postTraces, request, span, spanId, TRACE } from './support.js';

describe('the mapping', () => {
  const under = (parent) => ({ parentSpanId: spanId(parent) });
  const kind = (name) => ({ 'openinference.span.kind': name });

  test('reads OpenInference', async () => {
    const { url } = await startServer();
    const tokens = {
      'llm.token_count.prompt': '629',
      'llm.token_count.completion': 19,
      'llm.cost.total': 0.25,
    };
    const input = { 'input.value': '{"input": "Why?"}', 'output.value': 'Because.', 'session.id': 's1' };
    await postTraces(
      url,
      request([
        span(1, { ...kind('AGENT'), 'agent.name': 'asker', ...input }),
        span(2, kind('CHAIN'), under(1)),
        span(3, { ...kind('LLM'), 'llm.model_name': 'large', ...tokens }, under(2)),
        span(
          4,
          { ...kind('TOOL'), 'tool.name': 'add', 'tool.parameters': '{}', 'input.value': '[1, 2]' },
          under(1),
        ),
      ]),
    );
    expect(await latestRun(url)).toMatchObject({
      title: 'Why?',
      threadId: 's1',
      usage: { totalTokens: 648, cost: 0.25 },
      spans: [
        { kind: 'AGENT', name: 'asker', text: 'Because.', durationMs: 1000.001 },
        { kind: 'OPERATION', name: 'span 2' },
        { kind: 'MODEL', name: 'large', agentName: 'asker', depth: 2 },
        { kind: 'TOOL', name: 'add', depth: 1 },
      ],
    });
    expect((await stored(url))[6].details.arguments).toEqual([1, 2]);
  });

  test("takes the user's last words and the assistant's answer from GenAI messages", async () => {
    const { url } = await startServer();
    const said = (role, content, type = 'text') => ({ role, parts: [{ type, content }] });
    const attributes = {
      'gen_ai.operation.name': 'invoke_agent',
      'gen_ai.input.messages': JSON.stringify([
        said('user', 'Hi'),
        said('user', 'Tea?'),
        said('system', 'Be kind'),
      ]),
      'gen_ai.output.messages': JSON.stringify([
        said('assistant', 'Yes.'),
        said('assistant', 'Hm', 'reasoning'),
      ]),
    };
    await postTraces(url, request([span(1, attributes, { name: 'invoke_agent host' })]));
    expect(await latestRun(url)).toMatchObject({ title: 'Tea?', spans: [{ name: 'host', text: 'Yes.' }] });
  });

  test("prefers OpenInference's numbered messages to a framework's dump of them", async () => {
    const { url } = await startServer();
    const attributes = { 'input.value': `{"messages": ["content='Tea?' additional_kwargs={}"]}` };
    for (const [index, message] of ['system Be kind', 'user Tea?', 'tool 42'].entries()) {
      const [role, ...words] = message.split(' ');
      attributes[`llm.input_messages.${index}.message.role`] = role;
      attributes[`llm.input_messages.${index}.message.content`] = words.join(' ');
    }
    await postTraces(url, request([span(1, attributes)]));
    expect((await latestRun(url)).title).toBe('Tea?');
  });

  test('stores a span whose attributes fit no field, and keeps them', async () => {
    const { url } = await startServer();
    const attributes = {
      'gen_ai.operation.name': 'chat',
      'gen_ai.usage.input_tokens': 'lots',
      'gen_ai.usage.prompt_tokens': 5,
      'gen_ai.usage.output_tokens': { intValue: '9223372036854775807' },
      'gen_ai.usage.total_tokens': 1.5,
      'llm.cost.total': { doubleValue: 'NaN' },
      'gen_ai.agent.name': { kvlistValue: { values: keyValues({ bytes: { bytesValue: 'AAE=' } }) } },
      'session.id': 'x'.repeat(5000),
    };
    expect(await postTraces(url, request([span(1, attributes)]))).toEqual({ status: 200 });
    const [start, end] = await stored(url);
    expect(end.details).toEqual({ model: 'span 1', input_tokens: 5, total_tokens: 5 });
    expect(start.metadata.otel.attributes).toEqual({
      ...attributes,
      'gen_ai.usage.output_tokens': '9223372036854775807',
      'llm.cost.total': 'NaN',
      'gen_ai.agent.name': { bytes: 'AAE=' },
    });
  });

  test('an exception fails a span unless its status is OK', async () => {
    const { url } = await startServer();
    const events = [{ name: 'exception', attributes: keyValues({ 'exception.type': 'Timeout' }) }];
    const spans = [{ events }, { events, status: { code: 1 } }, { status: { code: 2 } }];
    const inTurn = (more, index) =>
      span(index + 1, {}, { ...more, startTimeUnixNano: `1751474840${index}00000000` });
    await postTraces(url, request(spans.map(inTurn)));
    expect((await latestRun(url)).spans.map(({ status, error }) => [status, error])).toEqual([
      ['FAILED', 'Timeout'],
      ['SUCCEEDED', null],
      ['FAILED', 'The span failed, and gave no message.'],
    ]);
  });

  test('runs through the middleware', async () => {
    const { url } = await startServer({ redact: true });
    const attributes = { ...kind('TOOL'), 'db.password': 'hunter2', 'input.value': '{"api_key": "hunter2"}' };
    await postTraces(url, request([span(1, attributes)]));
    const text = JSON.stringify(await stored(url));
    expect(text).toContain('[REDACTED]');
    expect(text).not.toContain('hunter2');
  });
});

describe('the protocol', () => {
  test('rejects bad spans whole, and stores the others', async () => {
    const { url } = await startServer({ limits: { eventBytes: 2000 } });
    const answer = await postTraces(
      url,
      request([
        span(1, {}, { traceId: 'abc' }),
        span(2, {}, { endTimeUnixNano: 'soon' }),
        span(3, {}, { startTimeUnixNano: undefined }),
        span(4, { 'input.value': 'x'.repeat(1500) }),
        span(0),
      ]),
    );
    expect(answer).toMatchObject({ status: 200, partialSuccess: { rejectedSpans: '4' } });
    expect(answer.partialSuccess.errorMessage).toMatch(
      /"traceId".*Span 2.*"endTimeUnixNano".*"startTimeUnixNano".*1 more/,
    );
    expect((await stored(url)).map(({ details }) => details)).toEqual(Array(2).fill({ operation: 'span 4' }));
  });

  test('takes more spans than one batch holds, up to ten times as many', async () => {
    const { url } = await startServer({ limits: { batchEvents: 5 } });
    const spans = Array.from({ length: 51 }, (_, index) => span(index + 1));
    expect(await postTraces(url, request(spans))).toMatchObject({ status: 413, code: 8 });
    expect(await postTraces(url, request(spans.slice(1)))).toEqual({ status: 200 });
    expect(await stored(url)).toHaveLength(100);
  });

  const many = Array.from({ length: 30 }, (_, index) => span(index + 1));
  test.each([
    ['an empty request', '{}', {}, 200, undefined],
    ['broken JSON', '{"resourceSpans": [', {}, 400, 'not valid JSON'],
    ['a wrong outline', '{"resourceSpans": 3}', {}, 400, '"resourceSpans" must be an array'],
    ['broken gzip', '{}', { 'content-encoding': 'gzip' }, 400, 'gzip'],
    ['broken deflate', '{}', { 'content-encoding': 'deflate' }, 400, 'not valid deflate'],
    ['an unknown encoding', '{}', { 'content-encoding': 'snappy' }, 400, 'gzip, deflate'],
    [
      'a request that inflates too far',
      zlib.deflateSync(' '.repeat(20_001)),
      { 'content-encoding': 'deflate' },
      413,
      '"otlpBytes"',
    ],
    ['another type', '{}', { 'content-type': 'text/plain' }, 415, 'application/x-protobuf'],
    ['a large request', ' '.repeat(20_001), {}, 413, '"otlpBytes"'],
    [
      'a large resource over many spans',
      request(many, { large: 'x'.repeat(5000) }),
      {},
      413,
      'with each span',
    ],
  ])('answers %s', async (_, body, headers, status, message) => {
    const { url } = await startServer({ limits: { requestBytes: 20_000 } });
    expect(await postTraces(url, body, headers)).toMatchObject({
      status,
      ...(message && { message: expect.stringContaining(message) }),
    });
    expect(await stored(url)).toEqual([]);
  });

  test.for([
    ['gzip', zlib.gzipSync],
    ['deflate', zlib.deflateSync],
    ['zlib', zlib.deflateSync],
    ['zstd', zlib.zstdCompressSync],
  ])('stores a request that is compressed as %s', async ([encoding, compress], { skip }) => {
    skip(!compress, 'This Node has no zstd.');
    const { url } = await startServer();
    const body = compress(JSON.stringify(request([span(1)])));
    expect(await postTraces(url, body, { 'content-encoding': encoding })).toEqual({ status: 200 });
    expect(await stored(url)).toHaveLength(2);
  });

  test('says 503 while the store is down', async () => {
    const { url } = await startServer();
    vi.spyOn(MemoryLog.prototype, 'append').mockRejectedValueOnce(new Error('disk full'));
    expect(await postTraces(url, request([span(1)]))).toMatchObject({ status: 503, code: 14 });
    expect(await postTraces(url, request([span(1)]))).toEqual({ status: 200 });
  });

  test('survives any value in any field', async () => {
    const { url } = await startServer();
    const key = fc.constantFrom(...Object.keys(span(1)), 'parentSpanId', 'status', 'events', 'links', 'kind');
    const holder = fc.constantFrom('stringValue', 'intValue', 'doubleValue', 'arrayValue', 'kvlistValue');
    let number = 0;
    await fc.assert(
      fc.asyncProperty(key, holder, fc.jsonValue({ maxDepth: 2 }), async (name, type, value) => {
        const odd = [
          span(++number, {}, { [name]: value }),
          span(++number, { 'input.value': { [type]: value } }),
        ];
        expect((await postTraces(url, request(odd))).status).toBe(200);
      }),
      { seed: 6, numRuns: 200 },
    );
  });
});

describe('protobuf', () => {
  const { root } = protobuf.parse(`syntax = "proto3";
    message Status { int32 code = 1; string message = 2; }
    message Response { Partial partial = 1; }
    message Partial { int64 rejected = 1; string message = 2; }`);
  const nest = (tag, ...parts) =>
    protobuf.Writer.create()
      .uint32(tag * 8 + 2)
      .bytes(Buffer.concat(parts))
      .finish();
  const spans = (...bodies) => nest(1, nest(2, ...bodies.map((body) => nest(2, body))));

  async function post(url, body) {
    const headers = { 'content-type': 'application/x-protobuf' };
    const response = await fetch(`${url}/v1/traces`, { method: 'POST', headers, body });
    expect(response.headers.get('content-type')).toBe('application/x-protobuf');
    const type = root.lookupType(response.ok ? 'Response' : 'Status');
    const answer = type.toObject(type.decode(Buffer.from(await response.arrayBuffer())), { longs: Number });
    return { status: response.status, ...answer };
  }

  test('is answered in protobuf', async () => {
    const { url } = await startServer({ limits: { requestBytes: 8000 } });
    const empty = Buffer.alloc(0);
    expect(await post(url, empty)).toEqual({ status: 200 });
    expect(await post(url, spans(empty))).toMatchObject({ status: 200, partial: { rejected: 1 } });
    expect(await post(url, Buffer.from('\n\x7fshort'))).toMatchObject({ status: 400, code: 3 });
    expect(await post(url, spans(...Array(2000).fill(empty)))).toMatchObject({
      status: 413,
      message: expect.stringContaining('once decoded'),
    });
  });

  test('keeps a span whose text is cut in the middle of a character', async () => {
    const { url } = await startServer();
    const times = protobuf.Writer.create().uint32(57).fixed64(1e9).uint32(65).fixed64(2e9).finish();
    const ids = [nest(1, Buffer.from(TRACE, 'hex')), nest(2, Buffer.alloc(8, 1))];
    await post(url, spans(Buffer.concat([...ids, nest(5, Buffer.from('café').subarray(0, -1)), times])));
    expect((await stored(url))[0]).toMatchObject({
      timestamp: '1970-01-01T00:00:01.000000Z',
      details: { operation: 'caf\uFFFD' },
    });
  });

  test('is never a fault of the server, whatever the bytes', async () => {
    const { url } = await startServer();
    await fc.assert(
      fc.asyncProperty(fc.uint8Array({ maxLength: 12 }), fc.boolean(), async (bytes, inSpan) => {
        expect([200, 400]).toContain((await post(url, inSpan ? spans(bytes) : bytes)).status);
      }),
      { seed: 7, numRuns: 200 },
    );
  });
});

test('import reads the forms in which people save traces as the same events', async () => {
  const { url } = await startServer();
  const spans = [span(1), span(2, {}, { parentSpanId: spanId(1), kind: 3, status: { code: 2 } })];
  const text = JSON.stringify(request(spans), null, 2);
  const forms = [
    text,
    JSON.stringify(spans.map((each) => request([each]))),
    toLines(spans.map((each) => request([each]))),
    text.replace(/"(\d{19})"/g, '$1').replace(TRACE, TRACE.toUpperCase()),
    text
      .replace(/(?<=Id": ")\w+/g, (hex) => Buffer.from(hex, 'hex').toString('base64'))
      .replace('"kind": 3', '"kind": "SPAN_KIND_CLIENT"')
      .replace('"code": 2', '"code": "STATUS_CODE_ERROR"'),
    text.replace('resourceSpans', 'batches').replace('scopeSpans', 'instrumentationLibrarySpans'),
    text.replace(/"\w+":/g, (key) => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)),
    `{"trace": ${text}}`,
  ];
  await postTraces(url, text);
  const bad = tempFile(toLines([request(spans), request([span(0)])]));
  const { stdout, stderr } = await runCli([
    'import',
    '--url',
    url,
    ...forms.map((form) => tempFile(form)),
    bad,
  ]);
  expect(stdout.match(/: 0 stored, 4 duplicates, 0 dropped, 0 rejected/g)).toHaveLength(forms.length);
  expect(stderr).toBe(`${bad}:2: Span 1 ("span 0"): "spanId" is missing or zero.\n`);
  expect((await stored(url)).slice(0, 2)).toMatchObject([
    {
      timestamp: '2025-07-02T16:47:20.301046Z',
      metadata: { otel: { time_unix_nano: '1751474840301046017' } },
    },
    {
      timestamp: '2025-07-02T16:47:21.301047Z',
      metadata: { otel: { time_unix_nano: '1751474841301047999' } },
    },
  ]);
});
