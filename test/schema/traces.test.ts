import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { TRACE } from '../ingest/otlp/support.js';
import { query, subscribeWs } from '../support/clients.js';
import { startServer } from '../support/servers.js';
import { AGENT, failed, MODEL, sendSpans, spansFrom, TOOL } from '../support/traces.js';

const ZERO = Date.UTC(2025, 0, 1);
const span = spansFrom(ZERO);
const own = (id, type, millis, parentEventId, details = {}, more = {}) => ({
  id,
  type,
  timestamp: ZERO + millis,
  runId: TRACE,
  parentEventId,
  details,
  ...more,
});

async function runOf(url) {
  const { run } = await query(
    url,
    `{ run(id: "${TRACE}") { status error errorCount usage { inputTokens }
      spans { nodes { id depth kind name status durationMs } } } }`,
  );
  const lines = run.spans.nodes.map(({ depth, kind, name, status }) => `${depth} ${kind} ${name} ${status}`);
  return { ...run, tokens: run.usage.inputTokens, spans: run.spans.nodes, lines };
}

async function read(spans, events = []) {
  const server = await startServer();
  await server.publish(events);
  await sendSpans(server.url, spans);
  return runOf(server.url);
}

describe('a missing parent', () => {
  test('holds nothing up once the root has ended, and its children do not fail the run', async () => {
    const now = spansFrom(Date.now());
    const run = await read([now(1, 0, [0, 9], AGENT('a')), now(3, 2, [1, 2], TOOL('t'), failed('No'))]);
    expect(run).toMatchObject({ status: 'SUCCEEDED', errorCount: 1 });
  });

  test.each([
    ['an ended agent', AGENT('a'), 31_000],
    ['no agent', TOOL('t'), 3_601_000],
  ])(
    'in a trace with %s is waited for, then given up on, and repairs the run if it comes',
    async (_, attributes, wait) => {
      vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true });
      onTestFinished(() => vi.useRealTimers());
      const server = await startServer();
      const { url } = server;
      const inbox = subscribeWs(url, 'subscription { runUpdated { status } }');
      await expect.poll(() => server.subscriptionCount).toBe(1);
      const now = spansFrom(Date.now());
      await sendSpans(url, [now(2, 1, [0, 1], attributes)]);
      await expect.poll(() => inbox.items).toEqual([{ status: 'RUNNING' }]);
      const count = async (status) =>
        (await query(url, `{ runs(filter: { status: [${status}] }) { totalCount } }`)).runs.totalCount;
      vi.setSystemTime(Date.now() + wait - 11_000);
      expect(await count('RUNNING')).toBe(1);
      vi.setSystemTime(Date.now() + 11_000);
      await expect.poll(() => inbox.items.at(-1)).toEqual({ status: 'SUCCEEDED' });
      expect([await count('RUNNING'), await count('SUCCEEDED')]).toEqual([0, 1]);
      await sendSpans(url, [now(1, 0, [0, 2], {}, failed('Late'))]);
      await expect.poll(() => inbox.items.at(-1)).toEqual({ status: 'FAILED' });
    },
  );
});

describe('a failure', () => {
  test('counts once though its ancestors repeat it or say nothing, and they tell its message', async () => {
    const run = await read([
      span(1, 0, [0, 9], {}, failed('')),
      span(2, 1, [0, 9], AGENT('a'), failed('Error: 429 Too many requests')),
      span(3, 2, [1, 9], MODEL(), failed('429 Too many requests')),
    ]);
    expect(run).toMatchObject({ status: 'FAILED', errorCount: 1, error: '429 Too many requests' });
  });

  test('counts for each attempt, and for an ancestor that fails for its own reason', async () => {
    const attempts = [3, 4].map((number) =>
      span(number, 1, [number, number + 1], MODEL(), failed('Overloaded')),
    );
    expect(await read([span(1, 0, [0, 9], AGENT('a'), failed('Out of turns')), ...attempts])).toMatchObject({
      errorCount: 3,
    });
  });
});

describe('a pause', () => {
  const paused = [
    own('a', 'agent_start', 0),
    own('t', 'tool_start', 1, 'a', { tool_name: 'pay' }),
    own('p', 'tool_complete', 2, 't', { outcome: 'paused' }),
  ];

  test('deep in a run pauses it', async () => {
    expect(await read([], [...paused, own('e', 'agent_complete', 3, 'a')])).toMatchObject({
      status: 'PAUSED',
      errorCount: 0,
    });
  });

  test('is over once the same work has been done again', async () => {
    const again = [own('u', 'tool_start', 4, 'a', { tool_name: 'pay' }), own('v', 'tool_complete', 5, 'u')];
    expect(await read([], [...paused, ...again, own('e', 'agent_complete', 6, 'a')])).toMatchObject({
      status: 'SUCCEEDED',
    });
  });

  test('holds the work inside the paused span too', async () => {
    const run = await read(
      [],
      [...paused.slice(0, 2), own('e', 'agent_complete', 3, 'a', { outcome: 'paused' })],
    );
    expect(run.lines).toEqual(['0 AGENT agent PAUSED', '1 TOOL pay PAUSED']);
  });
});

describe('one call is one span', () => {
  test('a model call alone in another is that call, and several make the outer one an operation', async () => {
    const nested = [span(1, 0, [0, 9], MODEL(10)), span(2, 1, [1, 4], MODEL(10))];
    expect(await read(nested)).toMatchObject({
      lines: ['0 MODEL m SUCCEEDED'],
      tokens: 10,
      spans: [{ durationMs: 9 }],
    });
    const run = await read([...nested, span(3, 1, [5, 8], MODEL(7))]);
    expect([run.spans.map(({ kind }) => kind), run.tokens]).toEqual([['OPERATION', 'MODEL', 'MODEL'], 17]);
  });

  test('calls that only share an id stay apart', async () => {
    const call = (number, times, input) =>
      span(number, 1, times, MODEL(input, { 'gen_ai.response.id': 'always' }));
    const run = await read([
      span(1, 0, [0, 9]),
      call(2, [1, 3], 10),
      call(3, [2, 4], 20),
      call(4, [5, 6], 20),
    ]);
    expect([run.spans.length, run.tokens]).toEqual([4, 50]);
  });

  test('a framework and the client library below it trace the same calls, under different parents', async () => {
    const { url } = await startServer();
    const calls = [span(2, 1, [10, 90], MODEL(10)), span(3, 1, [11, 90], MODEL(20))];
    await sendSpans(url, [span(1, 0, [0, 300]), ...calls], 'framework');
    const dated = { 'gen_ai.request.model': 'm-2025' };
    const below = [span(5, 1, [13, 89], MODEL(20, dated)), span(4, 1, [14, 89], MODEL(10, dated))];
    await sendSpans(url, [...below, span(6, 1, [80, 200], MODEL(10, dated))], 'client');
    const run = await runOf(url);
    expect([run.spans.length, run.tokens]).toEqual([4, 40]);
  });

  const live = [
    own('a', 'agent_start', 1, null, {}, { agentName: 'planner' }),
    own('m', 'model_request', 2, 'a', { model: 'm' }),
    own('m2', 'model_response', 20, 'm', { input_tokens: 10 }),
    ...['x', 'y'].flatMap((id) => [
      own(id, 'tool_start', 30, 'a', { tool_name: 't', call_id: id }),
      own(`${id}2`, id === 'x' ? 'tool_error' : 'tool_complete', 40, id, id === 'x' ? { error: 'No' } : {}),
    ]),
    own('a2', 'agent_complete', 50, 'a'),
  ];
  const traced = [
    span(1, 0, [0, 51], AGENT('planner')),
    span(2, 1, [3, 45], { 'gen_ai.usage.input_tokens': 10 }),
    span(3, 2, [3, 21], MODEL(10, { 'gen_ai.request.model': 'm-2025' })),
    span(4, 2, [31, 41], TOOL('t'), failed('Tool failed')),
    span(5, 2, [32, 41], TOOL('t')),
  ];

  test('work that is published and traced counts once, and keeps the ids that subscribers saw first', async () => {
    const run = await read(traced, live);
    expect(run).toMatchObject({ status: 'SUCCEEDED', errorCount: 1, tokens: 10 });
    expect(run.spans.filter(({ kind }) => kind !== 'OPERATION').map(({ id }) => id)).toEqual([
      'a',
      'm',
      'x',
      'y',
    ]);
  });

  test('a subscriber is told when a span that it has turns out to be a copy', async () => {
    const server = await startServer();
    await sendSpans(server.url, traced);
    const inbox = subscribeWs(
      server.url,
      `subscription { spanUpdated(runId: "${TRACE}") { id mergedInto } }`,
    );
    await expect.poll(() => inbox.items.length).toBe(5);
    await server.publish(live);
    const shown = () => {
      const ids = new Set();
      for (const { id, mergedInto } of inbox.items) mergedInto ? ids.delete(id) : ids.add(id);
      return ids;
    };
    await expect.poll(shown).toEqual(new Set((await runOf(server.url)).spans.map(({ id }) => id)));
  });

  test('an open span runs, and takes its kind, name and usage from its end', async () => {
    const { url } = await startServer();
    await sendSpans(url, [span(1, 0, [0])]);
    expect((await runOf(url)).lines).toEqual(['0 OPERATION span 1 RUNNING']);
    await sendSpans(url, [span(1, 0, [0, 5], MODEL(10))]);
    expect(await runOf(url)).toMatchObject({ lines: ['0 MODEL m SUCCEEDED'], tokens: 10 });
  });
});

test('a response without a request counts under its model, once', async () => {
  const server = await startServer();
  const response = (id, millis) => own(id, 'model_response', millis, null, { model: 'm', input_tokens: 10 });
  await server.publish([response('outside', 0), own('a', 'agent_start', 1), response('inside', 2)]);
  const tokens = 'count usage { inputTokens }';
  expect(
    await query(
      server.url,
      `{ spanStats { ${tokens} } spanStatsBy(groupBy: [NAME], filter: { kind: [MODEL] }) { name stats { ${tokens} } } }`,
    ),
  ).toEqual({
    spanStats: { count: 1, usage: { inputTokens: 20 } },
    spanStatsBy: [{ name: 'm', stats: { count: 0, usage: { inputTokens: 20 } } }],
  });
});
