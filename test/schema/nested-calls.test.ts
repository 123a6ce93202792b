import { expect, test } from 'vitest';
import { query } from '../support/clients.js';
import { startServer } from '../support/servers.js';
import { AGENT, failed, MODEL, sendSpans, spansFrom, TOOL } from '../support/traces.js';

const span = spansFrom();
const RUN = `{ runs { nodes { errorCount spans { nodes { kind name status durationMs error } } } }
  loops: runs(filter: { minRepeatedCalls: 2 }) { totalCount } errorPatterns { pattern } }`;

/** Sends each library's spans, in this order and in the opposite one, which must give the same. */
async function readOf(...groups) {
  const answers = [];
  for (const order of [groups, groups.toReversed()]) {
    const { url } = await startServer();
    for (const [scope, spans] of order) {
      await sendSpans(url, spans, scope);
      await query(url, RUN);
    }
    answers.push(await query(url, RUN));
  }
  expect(answers[1]).toEqual(answers[0]);
  const [{ runs, ...rest }] = answers;
  const [{ errorCount, spans }] = runs.nodes;
  return { ...rest, errorCount, of: (kind) => spans.nodes.filter((each) => each.kind === kind) };
}

const given = (text) => ({ 'gen_ai.tool.call.arguments': text });
const MCP = { 'mcp.method.name': 'tools/call' };

test('an MCP call that its framework, client and server each trace is one tool call, and no loop', async () => {
  const run = await readOf(
    [
      'framework',
      [span(1, 0, [0, 20], AGENT('a')), span(2, 1, [1, 11], TOOL('shop_hours', given('{"d":1}')))],
    ],
    [
      'client',
      [span(3, 2, [2, 10], MCP, { name: 'tools/call hours' }), span(4, 3, [3, 9], { 'http.method': 'POST' })],
    ],
    ['server', [span(5, 4, [4, 8], TOOL('hours', { ...MCP, ...given('{"d":1}') }), failed('Closed'))]],
  );
  expect(run.of('TOOL')).toMatchObject([{ status: 'FAILED', error: 'Closed', durationMs: 10 }]);
  expect([run.errorCount, run.loops.totalCount]).toEqual([1, 0]);
});

test('a tool that calls another, or itself with other arguments, is two calls', async () => {
  const spans = [
    span(1, 0, [0, 9], TOOL('research', given('a'))),
    span(2, 1, [1, 8], TOOL('search', given('a'))),
    span(3, 2, [2, 7], TOOL('search', given('b'))),
  ];
  expect((await readOf(['lib', spans])).of('TOOL')).toHaveLength(3);
});

test('a model call whose wrapper stays open over a tool takes only its own time', async () => {
  const run = await readOf(
    ['kit', [span(1, 0, [0, 900], MODEL(10))]],
    ['kit', [span(2, 1, [5, 105], MODEL(10))]],
    ['kit', [span(3, 1, [110, 890], TOOL('slow'))]],
  );
  expect(run.of('MODEL')).toMatchObject([{ durationMs: 100 }]);
});

test('a failed request without a message is described by its status, unless it passes on a failure', async () => {
  const request = (code) => ({ 'http.response.status_code': code });
  const alone = await readOf(['http', [span(1, 0, [0, 9], request(429), failed())]]);
  expect(alone.errorPatterns).toEqual([{ pattern: 'HTTP 429' }]);
  const around = await readOf([
    'http',
    [span(1, 0, [0, 9], request(500), failed()), span(2, 1, [1, 8], TOOL('t'), failed('Down'))],
  ]);
  expect([around.errorCount, around.errorPatterns]).toEqual([1, [{ pattern: 'Down' }]]);
});
