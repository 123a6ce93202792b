import { expect, test } from 'vitest';
import { query } from '../../support/clients.js';
import { startServer } from '../../support/servers.js';
import { AGENT, MODEL, sendSpans, spansFrom, TOOL } from '../../support/traces.js';
import { json, OSLO, read, says } from '../support.js';

const span = spansFrom();
const INNER = { parent_span_id: 'p' };

test.each([
  { 'acme.model': 'gpt-4o', 'acme.promptTokens': 50, 'acme.completionTokens': 10 },
  { model_name: 'gpt-4o', 'tokens.in': '50', 'tokens.out': '10', max_tokens: 999 },
  { 'x:model:id': 'gpt-4o', 'x:usage': json({ prompt_tokens: 50, completion_tokens: 10 }) },
  {
    'x.request': json({ model: 'gpt-4o' }),
    'x.response': json({ usage: { input_tokens: 50, output_tokens: 10 } }),
  },
  { 'http.method': 'POST', 'ai.model': 'gpt-4o', 'ai.usage.input_tokens': 50, 'ai.usage.output_tokens': 10 },
  {
    ...MODEL(50),
    'gen_ai.operation.name': 'ponder',
    'gen_ai.request.model': 'gpt-4o',
    'gen_ai.usage.output_tokens': 10,
  },
  { ...MODEL(), 'gen_ai.request.model': 'gpt-4o', 'my.input_token_count': 50, 'my.output_token_count': 10 },
])('a span with a model and tokens is a model call: %j', (attributes) => {
  expect(read(attributes)).toMatchObject({
    type: 'model_request',
    name: 'gpt-4o',
    usage: { input: 50, output: 10 },
  });
});

test('parts of the tokens are told from their wholes, and a cost counts only in dollars', () => {
  const parts = { 'a.cache_read_input_tokens': 30, 'a.output_tokens.reasoning': 4, 'a.text_input_tokens': 7 };
  const wholes = { 'a.model': 'm', 'a.input_tokens': 50, 'a.output_tokens': 10 };
  expect(read({ ...parts, ...wholes, 'order.cost': 12 }).usage).toEqual({
    input: 50,
    output: 10,
    cachedInput: 30,
    reasoning: 4,
  });
  expect(read({ ...wholes, 'a.cost_usd': 0.5 }).usage.cost).toBe(0.5);
});

test.each([
  { 'car.model': 'Corsa', 'car.seats': 4 },
  { 'a.model': 'm', 'a.max_output_tokens': 100, 'a.time_to_first_token': 3 },
  { 'a.output': json({ model: 'm', usage: { input_tokens: 5 } }) },
])('this is no model call: %j', (attributes) => {
  const { type, usage } = read(attributes);
  expect([type, usage]).toEqual(['operation_start', {}]);
});

test('a tool is known by its name, and a root by what it was asked', () => {
  expect(read({ 'a.tool_name': 'weather', 'a.args': json(OSLO), 'a.result': '3' })).toMatchObject({
    type: 'tool_start',
    name: 'weather',
    arguments: OSLO,
  });
  const said = { 'app.input': 'Hi?', 'app.output': 'Hello.' };
  expect(read(said)).toMatchObject({ title: 'Hi?', answer: 'Hello.', input: [says('user', 'Hi?')] });
  expect(read(said, INNER)).toMatchObject({
    title: null,
    answer: null,
    rawInput: 'Hi?',
    rawOutput: 'Hello.',
  });
});

test("any span's recorded input and output can be read and searched", async () => {
  const { url } = await startServer();
  const chain = { 'openinference.span.kind': 'CHAIN', 'input.value': json(OSLO) };
  const step = {
    'llm.step.request': json({ sku: 'kettle' }),
    'llm.step.response': json({ stock: 'plenty' }),
  };
  await sendSpans(url, [span(1, 0, [0, 9], chain), span(2, 1, [1, 2], step)]);
  const found = (text) => `${text}: runs(filter: { text: "${text}" }) { totalCount }`;
  const data = await query(
    url,
    `{ runs { nodes { spans { nodes { arguments result } } } } ${found('kettle')} ${found('plenty')} }`,
  );
  expect(data.runs.nodes[0].spans.nodes).toEqual([
    { arguments: OSLO, result: null },
    { arguments: { sku: 'kettle' }, result: { stock: 'plenty' } },
  ]);
  expect([data.kettle, data.plenty]).toEqual([{ totalCount: 1 }, { totalCount: 1 }]);
});

async function gapsOf(...groups) {
  const { url } = await startServer();
  for (const [scope, spans] of groups) await sendSpans(url, spans, scope);
  const data = await query(url, '{ runs { nodes { unpriced unreadLibraries } } runStats { unpriced } }');
  expect(data.runStats.unpriced).toBe(data.runs.nodes[0].unpriced);
  return data.runs.nodes[0];
}

const PRICED = MODEL(10, { 'gen_ai.request.model': 'gpt-4o' });

test('a model call that ends without usage is unpriced, unless it failed', async () => {
  const calls = [
    span(2, 1, [1, 2], PRICED),
    span(3, 1, [3, 4], MODEL()),
    span(4, 1, [5, 6], MODEL(0, { 'gen_ai.usage.input_tokens': 0 })),
    span(5, 1, [7, 8], MODEL(), { status: { code: 2 } }),
    span(6, 1, [8], MODEL()),
  ];
  expect(await gapsOf(['lib', [span(1, 0, [0, 9], AGENT('a')), ...calls]])).toEqual({
    unpriced: 2,
    unreadLibraries: [],
  });
});

test('a call without usage is not unpriced if a call inside it, or a cost around it, accounts for it', async () => {
  const wrapped = [span(1, 0, [0, 9], MODEL()), span(2, 1, [1, 8], {}), span(3, 2, [2, 7], PRICED)];
  expect((await gapsOf(['lib', wrapped])).unpriced).toBe(0);
  const paid = [span(1, 0, [0, 9], { ...AGENT('a'), 'gen_ai.usage.cost': 1 }), span(2, 1, [1, 2], MODEL())];
  expect((await gapsOf(['lib', paid])).unpriced).toBe(0);
});

test('a run names the libraries that gave no model call or tool, but no wrapper and no HTTP client', async () => {
  const gaps = await gapsOf(
    ['my-app', [span(1, 0, [0, 9])]],
    ['known', [span(2, 1, [1, 2], PRICED), span(3, 1, [2, 3])]],
    ['fetch', [span(4, 1, [3, 4], { 'http.request.method': 'GET' })]],
    ['mystery', [span(5, 1, [4, 5], { 'm.n1': 500 })]],
    [undefined, [span(6, 1, [5, 6])]],
  );
  expect(gaps).toEqual({ unpriced: 0, unreadLibraries: ['(unnamed)', 'mystery'] });
});

test('a tool does not clear its library in a run that has no model call', async () => {
  const spans = [span(1, 0, [0, 9], { 'm.n1': 500 }), span(2, 1, [1, 2], TOOL('search'))];
  expect((await gapsOf(['mystery', spans])).unreadLibraries).toEqual(['mystery']);
});

test("an application's span that sums up the tokens of its agent is no call of its own", async () => {
  const { url } = await startServer();
  const document = '{ runStats { usage { inputTokens } } spanStats(filter: { kind: [MODEL] }) { count } }';
  await sendSpans(url, [span(1, 0, [0, 9], { 'app.model': 'gpt-4o', 'app.input_tokens': 20 })]);
  expect((await query(url, document)).spanStats.count).toBe(1);
  await sendSpans(url, [
    span(2, 1, [1, 8], AGENT('a')),
    span(3, 2, [2, 3], PRICED),
    span(4, 2, [4, 5], PRICED),
  ]);
  expect(await query(url, document)).toEqual({
    runStats: { usage: { inputTokens: 20 } },
    spanStats: { count: 2 },
  });
});

test.each([
  ['input_tokens.cache_read', 'cachedInput'],
  ['prompt_tokens_details.cached_tokens', 'cachedInput'],
  ['details.cache_write_tokens', 'cacheWrite'],
  ['completion_tokens_details.reasoning_tokens', 'reasoning'],
])("a known model call's gen_ai.usage.%s is read by its words", (key, measure) => {
  const call = MODEL(100, { 'gen_ai.usage.output_tokens': 50, [`gen_ai.usage.${key}`]: 20 });
  expect(read(call).usage).toEqual({ input: 100, output: 50, [measure]: 20 });
});

test("an MCP call's arguments may each be an attribute", () => {
  const call = {
    'mcp.method.name': 'tools/call',
    'mcp.tool.name': 'weather',
    'mcp.request.argument.city': '"Oslo"',
  };
  expect(read(call)).toMatchObject({ name: 'weather', arguments: OSLO });
});
