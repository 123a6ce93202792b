import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { query } from '../support/clients.js';
import { fixture, runCli, spawnServer, startServer, tempDir } from '../support/servers.js';

const COSTS = '{ runStats { unpriced usage { cost estimatedCost } } spanStats { usage { cost } } }';

/** The makers' prices in US dollars per million tokens: input, cached input and output. */
const [MINI, SONNET, GPT_5] = [
  [0.15, 0.075, 0.6],
  [3, 0.3, 15],
  [1.25, 0.125, 10],
];
const costOf = ([input, cachedInput, output], tokens = [1000, 600, 100]) =>
  ((tokens[0] - tokens[1]) * input + tokens[1] * cachedInput + tokens[2] * output) / 1e6;
const UNCACHED = [1000, 0, 100];

it.each([
  ['ai7', 4 * costOf(MINI) + 2 * costOf(SONNET)],
  ['mastra', 4 * costOf(MINI) + 2 * costOf(SONNET)],
  ['langgraph', 4 * costOf(MINI) + 2 * costOf(SONNET)],
  ['ai7-abort', costOf(MINI)],
  ['openai-agents', 3 * costOf(MINI) + 2 * costOf(GPT_5)],
  // These two report no cached tokens. The second counts one streamed call itself, and another not at all.
  ['otel-openai', 4 * costOf(MINI, UNCACHED) + 2 * costOf(SONNET, UNCACHED)],
  ['traceloop', 2 * costOf(MINI, UNCACHED) + costOf(MINI, [71, 0, 13]) + 2 * costOf(SONNET, UNCACHED), 1],
])('the recording %s costs what its calls add up to', async (name, dollars, unpriced = 0) => {
  const { url } = await startServer();
  const requests = readFileSync(fixture(`recordings/${name}.traces.jsonl`), 'utf8');
  for (const body of requests.trim().split('\n'))
    await fetch(`${url}/v1/traces`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body,
    });
  const cost = expect.closeTo(dollars, 12);
  expect(await query(url, COSTS)).toEqual({
    runStats: { unpriced, usage: { cost, estimatedCost: cost } },
    spanStats: { usage: { cost } },
  });
});

it('prices stored runs by the list that the server starts with', async () => {
  const folder = tempDir();
  const [store, file] = [join(folder, 'events.db'), join(folder, 'prices.json')];
  writeFileSync(file, '{"mine": {"input": 1, "output": 0}}');
  const call = (model, more) => [
    { type: 'model_request', runId: 'r', details: { model } },
    { type: 'model_response', runId: 'r', details: { input_tokens: 1_000_000, ...more } },
  ];
  const first = await startServer({ store, prices: 'off' });
  await first.publish([...call('gpt-4o'), ...call('mine'), ...call('gpt-4o', { cost: 7 })]);
  expect((await query(first.url, COSTS)).runStats).toEqual({
    unpriced: 2,
    usage: { cost: 7, estimatedCost: null },
  });
  await first.close();

  const listed = await startServer({ store });
  expect((await query(listed.url, COSTS)).runStats).toEqual({
    unpriced: 1,
    usage: { cost: 9.5, estimatedCost: 2.5 },
  });
  await listed.close();

  const { url } = await spawnServer(['--store', store], { env: { EVENTAIL_PRICES: file } });
  expect((await query(url, COSTS)).runStats).toEqual({
    unpriced: 0,
    usage: { cost: 10.5, estimatedCost: 3.5 },
  });
});

it('does not start with a price file that is wrong', async () => {
  const folder = tempDir();
  const [store, file] = [join(folder, 'events.db'), join(folder, 'prices.json')];
  writeFileSync(file, '{\n"mine": {"input": "1"}\n}');
  const { code, stderr } = await runCli(['serve', '--port', '0', '--store', store, '--prices', file]);
  expect([code, stderr, existsSync(store)]).toEqual([1, expect.stringContaining('wrong on line 2'), false]);
});
