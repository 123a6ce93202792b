import { context, propagation, ROOT_CONTEXT, trace } from '@opentelemetry/api';
import { logs } from '@opentelemetry/api-logs';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { JsonLogsSerializer } from '@opentelemetry/otlp-transformer';
import { LoggerProvider } from '@opentelemetry/sdk-logs';
import { BatchSpanProcessor, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { describe, expect, onTestFinished, test } from 'vitest';
import { withRun } from '../../../src/adapters/core/index.js';
import { adoptTraceSpan } from '../../../src/adapters/core/scope.js';
import { scopes } from '../../../src/adapters/core/span.js';
import { EventailSpanProcessor } from '../../../src/adapters/otel/index.js';
import { query } from '../../support/clients.js';
import { AGENT, nextTurn, startRecording } from './support.js';

const PROCESSORS = {
  'an exporter': (url) => new BatchSpanProcessor(new OTLPTraceExporter({ url: `${url}/v1/traces` })),
  'the span processor': (url) => new EventailSpanProcessor({ url }),
};

describe.each(Object.keys(PROCESSORS))('with %s', (name) => {
  async function startTracing() {
    const { url, recorder, runs } = await startRecording();
    const ended = [];
    const watcher = {
      onStart() {},
      onEnd: (span) => ended.push(span),
      async forceFlush() {},
      async shutdown() {},
    };
    const provider = new NodeTracerProvider({ spanProcessors: [PROCESSORS[name](url), watcher] });
    provider.register();
    onTestFinished(async () => {
      await provider.shutdown();
      for (const api of [trace, context, propagation, logs]) api.disable();
    });
    const tracer = provider.getTracer('app');
    const inSpan = (name, work, attributes = {}) =>
      tracer.startActiveSpan(name, { attributes }, (span) => work(span).finally(() => span.end()));
    /** A call that both the adapter and OpenTelemetry record. */
    async function call(text, name = 'planner') {
      const agent = recorder.start({ ...AGENT, name });
      await nextTurn();
      const attributes = { 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.name': name, text };
      await inSpan('invoke_agent', nextTurn, attributes);
      agent.end();
    }
    const stored = () =>
      runs()
        .then(() => provider.forceFlush())
        .then(runs);
    return { url, tracer, inSpan, call, ended, stored };
  }

  const textsOf = (run) => [...new Set(JSON.stringify(run).match(/\w+'s \w+/g))];

  test("two users in one trace have a run each, and the application's trace stays whole", async () => {
    const { url, inSpan, call, ended, stored } = await startTracing();
    const job = await inSpan('job', async (span) => {
      const serve = (user) => withRun({ labels: { user } }, () => call(`${user}'s text`));
      await Promise.all(['ann', 'bob'].map(serve));
      return span.spanContext();
    });
    const runs = await stored();
    expect(runs).toHaveLength(3);
    for (const user of ['ann', 'bob']) {
      const run = runs.find(({ labels }) => labels.user === user);
      expect(run).toMatchObject({ status: 'SUCCEEDED', parentRun: null });
      expect(run.spans.map(({ kind, depth }) => `${kind} ${depth}`)).toEqual(['RUN 0', 'AGENT 1']);
      expect(textsOf(run)).toEqual([`${user}'s text`]);
    }
    expect(runs.find(({ id }) => id === job.traceId)).toMatchObject({ labels: {}, spans: [{ name: 'job' }] });
    const names = new Map(ended.map((span) => [span.spanContext().spanId, span.name]));
    const tree = ended.map((span) => `${names.get(span.parentSpanContext?.spanId)} > ${span.name}`);
    expect(new Set(tree)).toEqual(new Set(['undefined > job', 'job > run', 'run > invoke_agent']));

    await query(url, 'mutation { eraseRuns(filter: { labels: { user: "bob" } }) { runs } }');
    expect(textsOf(await stored())).toEqual(["ann's text"]);
  });

  test('a withRun that begins the trace has its id, and keeps what is put on its span', async () => {
    const { call, stored } = await startTracing();
    const id = await withRun({}, async (id) => {
      expect(trace.getActiveSpan().setAttribute('user.id', 'ann').spanContext().traceId).toBe(id);
      await call('text');
      return id;
    });
    expect(await stored()).toMatchObject([{ id, status: 'SUCCEEDED', labels: { user: 'ann' } }]);
  });

  test('the copies of an internal call are internal, and no others', async () => {
    const { inSpan, call, stored } = await startTracing();
    await withRun({}, async (_, run) => {
      await inSpan('step', () => run.internal(() => call('verdict', 'guard')));
      await call('reply');
    });
    const [{ events }] = await stored();
    const starts = events.filter(({ type, metadata }) => metadata.otel && type.endsWith('_start'));
    const internal = starts.map(({ metadata: { otel }, details }) => [
      otel.attributes?.text ?? otel.name,
      details.internal,
    ]);
    expect(Object.fromEntries(internal)).toEqual({ step: undefined, verdict: true, reply: undefined });
  });

  test('in another process of the trace, a withRun is a run of its own, and a bare call is internal to the first', async () => {
    const { call, stored } = await startTracing();
    const elsewhere = (work) => {
      const headers = {};
      propagation.inject(context.active(), headers);
      return scopes.run({}, () => context.with(propagation.extract(ROOT_CONTEXT, headers), work));
    };
    await withRun({ labels: { user: 'ann' } }, async () => {
      await elsewhere(() => withRun({ labels: { user: 'bob' } }, () => call("bob's text")));
      await elsewhere(() => call("ann's text"));
    });
    const runs = await stored();
    expect(runs.map(textsOf)).toEqual([["ann's text"], ["bob's text"]]);
    expect(runs).toMatchObject([{ parentRun: null }, { parentRun: null }]);
    expect(runs[0].events.find(({ type }) => type === 'agent_start').details.internal).toBe(true);
  });

  test("a caller's trace headers cannot put a withRun into another run, or crowd out its mark", async () => {
    const { call, stored } = await startTracing();
    const headers = {};
    await withRun({}, () => call("ann's text").then(() => propagation.inject(context.active(), headers)));
    const others = Array.from({ length: 31 }, (_, index) => `k${index}=${'v'.repeat(8)}`).join();
    for (const tracestate of [headers.tracestate, others, 'eventail=p:nonsense']) {
      const sent = propagation.extract(ROOT_CONTEXT, { ...headers, tracestate });
      await context.with(sent, () => withRun({}, () => call("eve's text")));
    }
    expect((await stored()).map(textsOf)).toEqual([["ann's text"], ...Array(3).fill(["eve's text"])]);
  });

  test('a span with a parent of its own can be adopted, with all below it', async () => {
    const { tracer, call, stored } = await startTracing();
    const workflow = tracer.startSpan('workflow');
    await withRun({}, async () => {
      const turn = tracer.startSpan('turn', {}, trace.setSpan(ROOT_CONTEXT, workflow));
      adoptTraceSpan(turn);
      tracer.startSpan("ann's step", {}, trace.setSpan(ROOT_CONTEXT, turn)).end();
      turn.end();
      await call('text');
    });
    workflow.end();
    const run = (await stored()).find(({ spans }) => spans[0].kind === 'RUN');
    expect(run.spans).toContainEqual(expect.objectContaining({ name: "ann's step", depth: 2 }));
    expect(run.parentRun).toBeNull();
  });

  test('a log record that comes before its span lands in the run of that span', async () => {
    const { url, inSpan, stored } = await startTracing();
    const records = [];
    const processor = {
      onEmit: (record) => records.push(record),
      async forceFlush() {},
      async shutdown() {},
    };
    logs.setGlobalLoggerProvider(new LoggerProvider({ processors: [processor] }));
    const chat = async () => {
      logs.getLogger('openai').emit({ eventName: 'gen_ai.user.message', body: { content: "ann's text" } });
      const body = JsonLogsSerializer.serializeRequest(records);
      await fetch(`${url}/v1/logs`, {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body,
      });
    };
    await inSpan('job', () => withRun({ labels: { user: 'ann' } }, () => inSpan('chat', chat)));
    expect((await stored()).filter((run) => textsOf(run).length > 0)).toMatchObject([
      { labels: { user: 'ann' } },
    ]);
  });
});
