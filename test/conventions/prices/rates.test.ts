import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parsePriceFile } from '../../../src/conventions/prices/price-file.js';
import { publish, query } from '../../support/clients.js';
import { startServer, tempDir } from '../../support/servers.js';
import { sendSpans, spansFrom } from '../../support/traces.js';
import { json } from '../support.js';

// Each call has 1,000 input tokens and 100 output tokens, unless it says otherwise. Costs are in millionths of a dollar.

const span = spansFrom(Date.UTC(2026, 5, 1));
const call = (model, more) => ({
  'gen_ai.operation.name': 'chat',
  'gen_ai.request.model': model,
  'gen_ai.usage.input_tokens': 1000,
  'gen_ai.usage.output_tokens': 100,
  ...more,
});

async function costOn(url) {
  const { usage, unpriced } = (await query(url, '{ runStats { unpriced usage { cost } } }')).runStats;
  expect(unpriced).toBe(usage.cost === null ? 1 : 0);
  return usage.cost === null ? null : Number((usage.cost * 1e6).toFixed(6));
}

const answered = (response) => ({ 'openinference.span.kind': 'LLM', 'output.value': json(response) });
const HOUR = {
  'gen_ai.usage.cache_write.input_tokens': 800,
  'anthropic.usage.cache_creation.ephemeral_1h_input_tokens': 500,
};
const AUDIO = { 'gen_ai.usage.audio.input_tokens': 900, 'gen_ai.usage.audio.output_tokens': 80 };
const SPOKEN = { promptTokensDetails: [{ modality: 'AUDIO', tokenCount: 400 }] };

test.each([
  ['an hour-long cache', call('claude-sonnet-4-5', HOUR), 200 * 3 + 300 * 3.75 + 500 * 6 + 100 * 15],
  ['an hour-long cache without a rate', call('gpt-4o', HOUR), null],
  ['audio', call('gpt-audio', AUDIO), 100 * 2.5 + 900 * 32 + 20 * 10 + 80 * 64],
  ['audio without a rate', call('gpt-4o', AUDIO), null],
  [
    'audio that must be among the cached tokens',
    call('gpt-realtime', { ...AUDIO, 'gen_ai.usage.input_cached_tokens': 600 }),
    600 * 0.4 + 400 * 32 + 20 * 16 + 80 * 64,
  ],
  [
    "Gemini's audio",
    call('gemini-2.5-flash', answered({ usage_metadata: SPOKEN })),
    600 * 0.3 + 400 * 1 + 100 * 2.5,
  ],
  [
    'audio at the rate of text',
    call('gemini-2.5-pro', answered({ usage_metadata: SPOKEN })),
    1000 * 1.25 + 100 * 10,
  ],
  [
    'an image',
    call('gemini-2.5-flash-image', { 'gen_ai.usage.image.output_tokens': 90 }),
    300 + 10 * 2.5 + 90 * 30,
  ],
  ['priority', call('gpt-5', { 'openai.response.service_tier': 'priority' }), 1000 * 2.5 + 100 * 20],
  [
    'flex, as asked for',
    call('gpt-5', { 'gen_ai.openai.request.service_tier': 'flex' }),
    1000 * 0.625 + 100 * 5,
  ],
  [
    'the tier that served, not the one that was asked for',
    call('gpt-5', { 'openai.request.service_tier': 'priority', ...answered({ service_tier: 'default' }) }),
    1000 * 1.25 + 100 * 10,
  ],
  ['batch', call('claude-haiku-4-5', answered({ usage: { service_tier: 'batch' } })), 1000 * 0.5 + 100 * 2.5],
  ['a tier without a rate', call('gpt-5', { 'openai.response.service_tier': 'scale' }), null],
  [
    'thinking that only the total has',
    call('gemini-2.5-pro', { 'gen_ai.usage.total_tokens': 1600 }),
    1250 + 600 * 10,
  ],
  [
    "a cache that only Logfire's raw usage has",
    call('claude-haiku-4-5', {
      'logfire.msg': 'x',
      'gen_ai.usage.raw': json({ input_tokens: 300, cache_read_input_tokens: 700 }),
    }),
    300 + 700 * 0.1 + 100 * 5,
  ],
  [
    'a Bedrock id without its maker',
    call('nova-lite-v1:0', { 'gen_ai.provider.name': 'aws.bedrock' }),
    60 + 24,
  ],
  [
    "a provider's host",
    call('llama-3.3-70b-versatile', { 'gen_ai.provider.name': 'api.groq.com' }),
    590 + 79,
  ],
])('%s', async (_name, attributes, cost) => {
  const { url } = await startServer();
  await sendSpans(url, [span(1, 0, [0, 1], attributes)]);
  expect(await costOn(url)).toBe(cost);
});

const OWN = {
  mine: { input: 1, output: 2, audioInput: 10, batch: { input: 0.5, output: 1 } },
  free: { input: 0, output: 0 },
};

test.each([
  [{ model: 'mine', service_tier: 'batch' }, 600],
  [{ model: 'mine', serviceTier: 'default', audio_input_tokens: 100 }, 900 + 1000 + 200],
  [{ model: 'mine', service_tier: 'flex' }, null],
  [{ model: 'mine', cache_write_tokens: 10, cache_write_1h_tokens: 10 }, null],
  [{ model: 'free', service_tier: 'flex', audio_output_tokens: 50 }, 0],
])("an event of one's own, by one's own prices: %j", async (fields, cost) => {
  const prices = join(tempDir(), 'prices.json');
  writeFileSync(prices, json(OWN));
  const { url } = await startServer({ prices });
  const details = { input_tokens: 1000, output_tokens: 100, ...fields };
  await publish(url, [
    { type: 'model_request', runId: 'r' },
    { type: 'model_response', runId: 'r', details },
  ]);
  expect(await costOn(url)).toBe(cost);
});

test('a tier in a price file is checked as a model is', () => {
  const parse = (batch) => () => parsePriceFile(json({ m: { input: 1, output: 1, batch } }), 'p.json');
  expect(parse({ input: 1 })).toThrow('The tier "batch" of "m" has no "output"');
  expect(parse(0.5)).toThrow('The tier "batch" of "m" needs prices');
});

test("AG-UI's usage is a sum of calls, so the rate for a long input does not apply", async () => {
  const { url } = await startServer();
  const usage = [{ model: 'claude-sonnet-4-5', inputTokens: 250_000, outputTokens: 0 }];
  const ids = { threadId: 't', runId: 'r' };
  const body = json([
    { type: 'RUN_STARTED', ...ids },
    { type: 'RUN_FINISHED', ...ids, usage },
  ]);
  await fetch(`${url}/events`, { method: 'POST', headers: { 'content-type': 'application/json' }, body });
  expect(await costOn(url)).toBe(250_000 * 3);
});
