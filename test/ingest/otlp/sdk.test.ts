import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { OTLPTraceExporter as JsonExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { OTLPTraceExporter as ProtobufExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { resourceFromAttributes } from '@opentelemetry/resources';
import {
  BasicTracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} from '@opentelemetry/sdk-trace-base';
import { expect, test } from 'vitest';
import { subscribeWs } from '../../support/clients.js';
import { startServer } from '../../support/servers.js';
import { stored } from '../support.js';
import { latestRun } from './support.js';

// An old trace would settle at once, without waiting for its root.
const SECOND = Math.floor(Date.now() / 1000);
const LINKED = { traceId: 'ab'.repeat(16), spanId: 'cd'.repeat(8), traceFlags: 1 };

/** An agent's spans from the real SDK, in the order in which they end. */
async function record() {
  const finished = new InMemorySpanExporter();
  const provider = new BasicTracerProvider({
    resource: resourceFromAttributes({ 'service.name': 'shop' }),
    spanProcessors: [new SimpleSpanProcessor(finished)],
  });
  const tracer = provider.getTracer('agents', '1.2');
  const start = (name, parent, second, attributes, options = {}) => {
    const context = parent ? trace.setSpan(ROOT_CONTEXT, parent) : ROOT_CONTEXT;
    return tracer.startSpan(name, { startTime: [SECOND + second, 1], attributes, ...options }, context);
  };
  const usage = (input, output) => ({
    'gen_ai.usage.input_tokens': input,
    'gen_ai.usage.output_tokens': output,
  });
  const chat = { 'gen_ai.operation.name': 'chat', 'gen_ai.request.model': 'small' };
  const search = { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': 'search' };
  const agent = start('invoke_agent buyer', null, 0, {
    'gen_ai.operation.name': 'invoke_agent',
    'gen_ai.agent.name': 'buyer',
    'gen_ai.conversation.id': 'talk',
    ...usage(250, 50),
  });
  start('chat small', agent, 0, { ...chat, ...usage(80, 20) }).end([SECOND + 1, 500_001]);
  const good = start('execute_tool search', agent, 2, {
    ...search,
    'gen_ai.tool.call.arguments': '{"q":"tea"}',
  });
  const bad = start('execute_tool search', agent, 3, search);
  const attributes = { list: [1, 2], ratio: -0.5, below: -7, zero: 0, off: false, empty: '', text: 'a\0é😀' };
  const fetching = start('GET /tea', bad, 3, attributes, {
    kind: SpanKind.CLIENT,
    links: [{ context: LINKED, attributes: { why: 'retry' } }],
  });
  good.end([SECOND + 4, 1]);
  fetching.recordException(new Error('socket hang up'), [SECOND + 5, 7]);
  fetching.end([SECOND + 6, 1]);
  bad.setStatus({ code: SpanStatusCode.ERROR, message: 'The shop is closed' }).end([SECOND + 7, 1]);
  start('chat small', agent, 7, { ...chat, ...usage(170, 30) }).end([SECOND + 8, 1]);
  agent.end([SECOND + 9, 1]);
  await provider.forceFlush();
  return finished.getFinishedSpans();
}

const EXPORTERS = {
  protobuf: (url, more) => new ProtobufExporter({ url, ...more }),
  'protobuf with gzip': (url) => new ProtobufExporter({ url, compression: 'gzip' }),
  JSON: (url) => new JsonExporter({ url }),
  'JSON with gzip': (url) => new JsonExporter({ url, compression: 'gzip' }),
};

async function send(name, url, spans, more = {}) {
  const exporter = EXPORTERS[name](`${url}/v1/traces`, more);
  const { error } = await new Promise((resolve) => exporter.export(spans, resolve));
  await exporter.shutdown();
  if (error) throw error;
}

test.each(Object.keys(EXPORTERS))(
  '%s, children first, gives the tree with tokens counted once',
  async (name) => {
    const server = await startServer();
    const { url } = server;
    const live = subscribeWs(url, 'subscription { events(filter: { types: ["tool_error"] }) { details } }');
    await expect.poll(() => server.subscriptionCount).toBe(1);
    const spans = await record();
    for (const child of spans.slice(0, -1)) {
      await send(name, url, [child]);
      expect((await latestRun(url)).status).toBe('RUNNING');
    }
    await send(name, url, spans.slice(-1));
    const run = await latestRun(url);
    expect(run).toMatchObject({
      id: spans[0].spanContext().traceId,
      status: 'SUCCEEDED',
      threadId: 'talk',
      usage: { inputTokens: 250, outputTokens: 50, totalTokens: 300 },
    });
    expect(
      run.spans.map((s) => [s.depth, s.kind, s.name, s.agentName, s.status, s.durationMs, s.error]),
    ).toEqual([
      [0, 'AGENT', 'buyer', 'buyer', 'SUCCEEDED', 9000, null],
      [1, 'MODEL', 'small', 'buyer', 'SUCCEEDED', 1000.5, null],
      [1, 'TOOL', 'search', 'buyer', 'SUCCEEDED', 2000, null],
      [1, 'TOOL', 'search', 'buyer', 'FAILED', 4000, 'The shop is closed'],
      [2, 'OPERATION', 'GET /tea', 'buyer', 'FAILED', 3000, 'socket hang up'],
      [1, 'MODEL', 'small', 'buyer', 'SUCCEEDED', 1000, null],
    ]);
    await expect.poll(() => live.items).toMatchObject([{ details: { error: 'The shop is closed' } }]);
  },
);

test('keeps attributes, events and links, the same in every encoding, so that a retry adds nothing', async () => {
  const spans = await record();
  const [{ url }, other] = [await startServer(), await startServer()];
  await send('protobuf', url, spans);
  await send('JSON', other.url, spans);
  const events = await stored(url);
  expect(await stored(other.url)).toEqual(events);
  await send('JSON', url, spans.toReversed());
  expect(await stored(url)).toEqual(events);

  const [start, end] = events.filter(({ details }) => details.operation === 'GET /tea');
  expect(start.metadata.otel).toMatchObject({
    kind: 'CLIENT',
    time_unix_nano: `${SECOND + 3}000000001`,
    attributes: { list: [1, 2], ratio: -0.5, below: -7, zero: 0, off: false, empty: '', text: 'a\0é😀' },
    links: [{ trace_id: LINKED.traceId, span_id: LINKED.spanId, attributes: { why: 'retry' } }],
    resource: { attributes: { 'service.name': 'shop' } },
    scope: { name: 'agents', version: '1.2' },
  });
  expect(end.parent_event_id).toBe(start.id);
  expect(end.metadata.otel.events).toMatchObject([
    {
      name: 'exception',
      time_unix_nano: `${SECOND + 5}000000007`,
      attributes: { 'exception.type': 'Error' },
    },
  ]);
  expect(events.find(({ type }) => type === 'tool_start').details.arguments).toEqual({ q: 'tea' });
});

test('an exporter needs the token', async () => {
  const { url } = await startServer({ token: 'secret' });
  const spans = await record();
  await expect(send('protobuf', url, spans)).rejects.toMatchObject({ code: 401 });
  await send('protobuf', url, spans, { headers: { authorization: 'Bearer secret' } });
});

test('an agent of the Vercel AI SDK 6 appears as an agent with two model calls and a tool', async () => {
  const { url } = await startServer();
  await promisify(execFile)(process.execPath, ['--import', 'tsx', 'test/ingest/otlp/ai-sdk-agent.ts'], {
    cwd: fileURLToPath(new URL('../../..', import.meta.url)),
    env: { ...process.env, OTEL_EXPORTER_OTLP_ENDPOINT: url },
  });
  const run = await latestRun(url);
  expect(run).toMatchObject({
    title: 'What is the weather in Lisbon?',
    status: 'SUCCEEDED',
    threadId: 'example',
    usage: { inputTokens: 100, outputTokens: 20, totalTokens: 120 },
  });
  expect(run.spans[0]).toMatchObject({ kind: 'AGENT', text: 'It is 18 °C and sunny in Lisbon.' });
  // The SDK's start times are whole milliseconds, so siblings may tie.
  expect(
    run.spans.map((s) => `${s.depth} ${s.kind} ${s.name} ${s.agentName} ${s.usage.totalTokens}`).sort(),
  ).toEqual([
    '0 AGENT forecaster forecaster 120',
    '1 MODEL mock-model forecaster 48',
    '1 MODEL mock-model forecaster 72',
    '1 TOOL weather forecaster null',
  ]);
  expect((await stored(url)).find(({ type }) => type === 'tool_complete').details).toEqual({
    tool_name: 'weather',
    call_id: 'call-1',
    result: { city: 'Lisbon', celsius: 18, sky: 'sunny' },
  });
});
