import { describe, expect, test } from 'vitest';
import { TRACE } from '../ingest/otlp/support.js';
import { query } from '../support/clients.js';
import { T0 } from '../support/samples.js';
import { startServer } from '../support/servers.js';
import { AGENT, failed, MODEL, sendSpans, spansFrom, TOOL } from '../support/traces.js';

// Work that resembles other work in its run, and must or must not be taken for it.

const span = spansFrom();
const model = (name, input, more) => MODEL(input, { 'gen_ai.request.model': name, ...more });
const says = (key, role, content) => ({ [key]: JSON.stringify([{ role, content }]) });
const asks = (text) => says('gen_ai.input.messages', 'user', text);
const answers = (text) => says('gen_ai.output.messages', 'assistant', text);

function threw(type, message, status = message) {
  const attributes = Object.entries({ 'exception.type': type, 'exception.message': message }).map(
    ([key, stringValue]) => ({ key, value: { stringValue } }),
  );
  return { ...failed(status), events: [{ name: 'exception', attributes }] };
}

async function runOf(url) {
  const { run, loops } = await query(
    url,
    `{ run(id: "${TRACE}") { status title answer errorCount labels usage { inputTokens } spans { nodes { depth name status } } }
       loops: runs(filter: { minRepeatedCalls: 2 }) { totalCount } }`,
  );
  const lines = run.spans.nodes.map(({ depth, name, status }) => `${depth} ${name} ${status}`);
  return { ...run, lines, tokens: run.usage.inputTokens, loops: loops.totalCount > 0 };
}

/** Sends each span alone and from a library of its own, in both orders, which must agree. */
async function read(...spans) {
  const results = [];
  for (const order of [spans, spans.toReversed()]) {
    const { url } = await startServer();
    for (const each of order) await sendSpans(url, [each], `library ${each.spanId}`);
    results.push(await runOf(url));
  }
  expect(results[1]).toEqual(results[0]);
  return results[0];
}

async function readOwn(...events) {
  const server = await startServer();
  await server.publish(
    events.map(([type, details], at) => ({ type, details, runId: TRACE, timestamp: T0 + at })),
  );
  return runOf(server.url);
}

describe('model calls', () => {
  test.each(['claude-sonnet-4-5', 'gpt-4o-mini'])(
    'a failed call is no copy of a parallel one to %s',
    async (other) => {
      const run = await read(
        span(1, 0, [0, 9], AGENT('a')),
        span(2, 1, [1, 4], model('gpt-4o'), failed('429')),
        span(3, 1, [2, 8], model(other, 100)),
      );
      expect(run.lines).toEqual(['0 a SUCCEEDED', '1 gpt-4o FAILED', `1 ${other} SUCCEEDED`]);
    },
  );

  test('a failed call that names no model is still a copy', async () => {
    const run = await read(
      span(1, 0, [0, 9], AGENT('a')),
      span(2, 1, [1, 5], { 'openinference.span.kind': 'LLM' }, failed('429')),
      span(3, 1, [2, 4], model('gpt-4o'), failed('429')),
    );
    expect([run.lines.length, run.errorCount]).toEqual([2, 1]);
  });

  test('a call to another model inside a call lies beside it, and both count', async () => {
    const run = await read(
      span(1, 0, [0, 9], model('gpt-4o', 100, { 'gen_ai.usage.output_tokens': 5 })),
      span(2, 1, [1, 2], model('text-embedding-3-small', 7)),
    );
    expect(run).toMatchObject({
      lines: ['0 gpt-4o SUCCEEDED', '0 text-embedding-3-small SUCCEEDED'],
      tokens: 107,
    });
  });

  test("a deployment's name around its model's is one call, though one leaves out the cache", async () => {
    const output = { 'gen_ai.usage.output_tokens': 5 };
    const run = await read(
      span(1, 0, [0, 9], model('prod', 100, output)),
      span(2, 1, [1, 8], model('gpt-4o', 6, output)),
    );
    expect([run.lines.length, run.tokens]).toEqual([1, 100]);
  });
});

describe('a failure', () => {
  const inner = span(2, 1, [1, 5], TOOL('t'), threw('openai.RateLimitError', 'Slow down', 'Tool failed'));
  test.each([
    ['only its class', { 'error.type': 'RateLimitError' }, failed(''), 1],
    ['another class', { 'error.type': 'TimeoutError' }, failed(''), 2],
    ['its message and then advice', {}, failed('Error running t: Slow down. Please try again.'), 1],
    ['its exception under another status', {}, threw('RateLimitError', 'Slow down', 'Agent failed'), 1],
    ['another message of its class', {}, threw('RateLimitError', 'No quota'), 2],
  ])('in a span that gives %s', async (_, attributes, ending, count) => {
    expect((await read(span(1, 0, [0, 9], attributes, ending), inner)).errorCount).toBe(count);
  });
});

describe('a pause', () => {
  const pay = (id) => TOOL('pay', { 'gen_ai.tool.call.id': id });
  const waits = [
    span(1, 0, [0, 9], AGENT('a')),
    span(2, 1, [1, 2], pay('c1'), threw('ApprovalRequired', 'x')),
  ];

  test('outlasts another call of its tool, unless the model has asked anew', async () => {
    const other = span(3, 1, [5, 6], pay('c2'));
    expect((await read(...waits, other)).status).toBe('PAUSED');
    expect((await read(...waits, other, span(4, 1, [3, 4], MODEL(1)))).status).toBe('SUCCEEDED');
  });

  test.each([9, 5, 4])('is passed on by spans that end at %i with a bare ERROR', async (end) => {
    const around = [span(1, 0, [0, end], {}, failed()), span(2, 1, [1, end], AGENT('a'), failed())];
    const run = await read(...around, span(3, 2, [2, 5], pay('c1'), threw('ApprovalRequired', 'x')));
    expect(run).toMatchObject({ status: 'PAUSED', errorCount: 0 });
    expect(run.lines.map((line) => line.split(' ').at(-1))).toEqual(['PAUSED', 'PAUSED', 'PAUSED']);
  });

  test('does not excuse an error with a message, or one after the work went on', async () => {
    const failing = (message) => span(1, 0, [0, 9], AGENT('a'), failed(message));
    const hasFailed = { status: 'FAILED', errorCount: 1 };
    expect(await read(failing('Cannot save the state'), waits[1])).toMatchObject(hasFailed);
    expect(await read(failing(), waits[1], span(3, 1, [3, 4], MODEL(1)))).toMatchObject(hasFailed);
    expect(await read(failing(), waits[1], span(3, 1, [3, 4], TOOL('t'), failed('No')))).toMatchObject(
      hasFailed,
    );
  });

  test('outlasts bookkeeping beside it, and not a new agent', async () => {
    const spans = [span(2, 1, [0, 3], AGENT('a'), threw('GraphInterrupt', 'x')), span(3, 1, [4, 7])];
    expect((await read(...spans)).status).toBe('PAUSED');
    expect((await read(...spans, span(4, 3, [5, 6], AGENT('b')))).status).toBe('SUCCEEDED');
  });
});

describe('a loop', () => {
  test('is not made of calls whose arguments were hidden', async () => {
    const calls = (given) => [2, 3].map((n) => span(n, 1, [n, n + 1], TOOL('t', { 'input.value': given })));
    expect((await read(...calls('__REDACTED__'))).loops).toBe(false);
    expect((await read(...calls('same'))).loops).toBe(true);
  });

  test('counts a call once, whichever of its starts has the arguments', async () => {
    const call = (call_id, announced) => [
      ['tool_call', { tool_name: 't', call_id, arguments: announced }],
      ['tool_start', { tool_name: 't', call_id, arguments: { a: 1 } }],
    ];
    expect((await readOwn(...call('c1', { a: 1 }))).loops).toBe(false);
    expect((await readOwn(...call('c1'), ...call('c2'))).loops).toBe(true);
  });
});

describe('what a run says', () => {
  test("is its root's, where a span inside begins and ends with it", async () => {
    const run = await read(
      span(1, 0, [0, 9], { ...AGENT('a'), ...asks('Hi'), ...answers('Hello'), 'user.id': 'alice' }),
      span(2, 1, [0, 9], MODEL(1, { ...asks('Is it safe?'), ...answers('SAFE'), 'user.id': 'guard' })),
    );
    expect(run).toMatchObject({ title: 'Hi', answer: 'Hello', labels: { user: 'alice' } });
  });

  test('is not a document that it embedded', async () => {
    const run = await read(
      span(1, 0, [0, 9]),
      span(2, 1, [1, 2], model('text-embedding-3-small', 3, asks('Chapter 1'))),
      span(3, 1, [3, 8], MODEL(1, asks('Hi'))),
    );
    expect(run.title).toBe('Hi');
  });

  test('is neither base64 nor thinking, in its own events too', async () => {
    const run = await readOwn(
      ['agent_start', { message: 'data:image/png;base64,iVBORw0KGgo=' }],
      ['agent_complete', { response: '<think>Hm</think>A cat.' }],
    );
    expect(run).toMatchObject({ title: null, answer: 'A cat.' });
  });

  test('leaves out what it streamed before its last tool', async () => {
    const delta = (content) => ['text_delta', { content }];
    const tool = [['tool_start', {}], delta('Searching'), ['tool_complete', {}]];
    const run = await readOwn(
      ['agent_start', {}],
      delta('Let me look.'),
      ...tool,
      delta('It is '),
      delta('3.'),
    );
    expect(run.answer).toBe('It is 3.');
  });
});

test("a delegate's failure that its caller passes on counts once where both are counted", async () => {
  const server = await startServer();
  await server.publish(
    [
      { runId: 'a', type: 'tool_start', id: 'call', threadId: 't' },
      { runId: 'b', type: 'agent_start', parentEventId: 'call' },
      { runId: 'b', type: 'agent_complete', details: { success: false, error: 'No quota' } },
      { runId: 'a', type: 'tool_error', details: { error: 'Delegate failed: No quota' } },
    ].map((event, at) => ({ ...event, timestamp: T0 + at })),
  );
  const document = `{ run(id: "a") { errorCount totalErrorCount } thread(id: "t") { errorCount }
    errorPatterns { pattern count } own: errorPatterns(filter: { runId: "a" }) { pattern } }`;
  expect(await query(server.url, document)).toEqual({
    run: { errorCount: 1, totalErrorCount: 1 },
    thread: { errorCount: 1 },
    errorPatterns: [{ pattern: 'No quota', count: 1 }],
    own: [{ pattern: 'Delegate failed: No quota' }],
  });
});
