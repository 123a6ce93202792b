import { context, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { EventailSpanProcessor } from 'eventail/otel';
import { expect, onTestFinished, test, vi } from 'vitest';
import { query, subscribeWs } from '../test/support/clients.js';
import { expectTwoTurns } from '../test/support/two-turns.js';
import * as stack from './stacks/ai-sdk-7.mjs';
import { twoTurns } from './support/adapter-suite.js';
import { exporterTo, ofKind, runNode, runsOn, startBoth, startProxy, startTracing } from './support/rig.js';

async function storedOn(url) {
  const { events } = await query(
    url,
    '{ events(first: 1000) { nodes { id type timestamp details metadata } } }',
  );
  return events.nodes.sort((a, b) => a.id.localeCompare(b.id));
}

/** The AI SDK's agent, traced by its own telemetry and not by the adapter. */
async function startTraced(processorsFor, options) {
  const both = await startBoth();
  const provider = startTracing(both.url, await processorsFor(both.url));
  await stack.trace();
  onTestFinished(() => globalThis.AI_SDK_TELEMETRY_INTEGRATIONS.splice(0));
  return { ...both, provider, ask: stack.createAgent(both.model.url, options) };
}

test("a subscriber has the tool's start while the tool is blocked", async () => {
  const { promise, resolve } = Promise.withResolvers();
  const { url, server, ask } = await startTraced((url) => [new EventailSpanProcessor({ url })], {
    wait: () => promise,
  });
  const inbox = subscribeWs(url, 'subscription { events(filter: { types: ["tool_start"] }) { details } }');
  await expect.poll(() => server.subscriptionCount).toBe(1);
  const asked = ask('Wait.');
  await expect.poll(() => inbox.items).toMatchObject([{ details: { tool_name: 'wait' } }]);
  expect(await runsOn(url)).toMatchObject([{ title: 'Wait.', status: 'RUNNING' }]);
  resolve('at last');
  await asked;
  await expect.poll(() => runsOn(url)).toMatchObject([{ status: 'SUCCEEDED', answer: 'Waited: Wait.' }]);
  expect(ofKind((await runsOn(url))[0], 'TOOL')).toMatchObject([{ result: 'at last' }]);
});

test.each([
  ['alone', (url) => [new EventailSpanProcessor({ url })]],
  ['beside an exporter', (url) => [new EventailSpanProcessor({ url }), exporterTo(url)]],
])('two turns read as their recording does, %s', async (_, processors) => {
  const { url, ask, model, provider } = await startTraced(processors);
  // Each streamed call then lasts long enough to be sent twice.
  model.beforeWord = (index) => index === 0 && new Promise((resolve) => setTimeout(resolve, 60));
  await twoTurns(ask);
  await provider.forceFlush();
  expect((await storedOn(url)).some(({ metadata }) => metadata.otel.open)).toBe(true);
  await expectTwoTurns(url);
});

test('a span is stored exactly as an exporter would have it', async () => {
  const [ours, theirs] = await Promise.all([startBoth(), startBoth()]);
  const provider = startTracing(ours.url, [
    new EventailSpanProcessor({ url: ours.url }),
    exporterTo(theirs.url),
  ]);
  const remote = { traceId: 'a'.repeat(32), spanId: 'b'.repeat(16), traceFlags: 1, isRemote: true };
  const attributes = { text: 'é\0', whole: 7, real: 0.5, yes: true, list: ['a', null], none: [] };
  const span = provider
    .getTracer('scope', '1.2', { schemaUrl: 'urn:schema' })
    .startSpan(
      'work',
      { kind: SpanKind.CLIENT, attributes, links: [{ context: remote, attributes }] },
      trace.setSpanContext(context.active(), remote),
    );
  span.addEvent('happened', attributes).setStatus({ code: SpanStatusCode.ERROR, message: 'broke' }).end();
  await provider.forceFlush();
  expect(await storedOn(theirs.url)).toHaveLength(2);
  expect(await storedOn(ours.url)).toEqual(await storedOn(theirs.url));
});

test('its own requests are not traced', async () => {
  const { url } = await startBoth();
  const provider = startTracing(url, [new EventailSpanProcessor({ url })]);
  const tracer = provider.getTracer('http');
  const original = fetch;
  const traced = vi.spyOn(globalThis, 'fetch').mockImplementation((...request) => {
    tracer.startSpan('POST').end();
    return original(...request);
  });
  tracer.startSpan('work').end();
  await provider.forceFlush();
  expect(traced).toHaveBeenCalledTimes(1);
  traced.mockRestore();
  expect(await storedOn(url)).toHaveLength(2);
});

test('a script that ends during an outage delivers its spans once', async () => {
  const { url } = await startBoth();
  const proxy = await startProxy(url, 'mute');
  const script = `import { NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
    import { EventailSpanProcessor } from 'eventail/otel';
    const tracer = new NodeTracerProvider({ spanProcessors: [new EventailSpanProcessor()] }).getTracer('app');
    for (const name of ['first', 'second']) {
      tracer.startSpan(name).end();
      await new Promise((resolve) => setImmediate(resolve));
    }
    process.once('beforeExit', () => console.log('idle'));`;
  const running = runNode(['--input-type=module', '--eval', script], { EVENTAIL_URL: proxy.url });
  running.child.stdout.once('data', () => Object.assign(proxy, { state: 'up' }));
  await running;
  expect(proxy.cut).toBeGreaterThan(0);
  expect(await storedOn(url)).toHaveLength(4);
});
