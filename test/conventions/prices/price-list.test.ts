import { calcPrice, waitForUpdate } from '@pydantic/genai-prices';
import { describe, expect, it } from 'vitest';
import { createPriceList } from '../../../src/conventions/prices/index.js';
import { parsePriceFile } from '../../../src/conventions/prices/price-file.js';
import { seeded } from '../../support/random.js';

const NOON = Date.UTC(2025, 11, 1, 12);
const call = (provider, model, more = {}) => ({
  provider,
  model,
  responseModel: null,
  time: NOON * 1000,
  input: 100_000,
  output: 0,
  cachedInput: 0,
  cacheWrite: 0,
  reasoning: 0,
  ...more,
});

/** What a million input tokens cost, by which a test tells whose price was taken. */
function inputRate(prices, ...args) {
  const cost = prices(call(...args));
  return cost === null ? null : Number((cost * 10).toPrecision(10));
}

it("equals the package's own calculation, for each of its models", async () => {
  const random = seeded(12);
  const prices = createPriceList();
  const differing = [];
  let compared = 0;
  // With updates never switched on, this is the bundled list.
  for (const provider of await waitForUpdate()) {
    for (const { id, prices: listed } of provider.models) {
      if (provider.id === 'openai' && id.startsWith('gpt-oss')) continue;
      const periods = Array.isArray(listed) ? listed : [];
      const edges = periods.flatMap(({ constraint: { start_date, start_time, end_time } = {} }) => {
        if (start_date) return [Date.parse(start_date)];
        return start_time ? [start_time, end_time].map((time) => Date.parse(`2026-12-01T${time}`)) : [];
      });
      const anyTime = () => Date.UTC(2024, 0) + random.below(1200) * 86_400_000 + random.below(86_400_000);
      for (const time of [anyTime(), anyTime(), ...edges.flatMap((edge) => [edge - 1, edge])]) {
        const input = random.pick([1 + random.below(5000), random.below(600_000), 128_000, 200_000, 200_001]);
        const [output, cachedInput] = [random.below(9000), random.below(input)];
        const [cacheWrite, reasoning] = [random.below(input - cachedInput), random.below(output)];
        const usage = {
          input_tokens: input,
          output_tokens: output,
          cache_read_tokens: cachedInput,
          cache_write_tokens: cacheWrite,
          output_reasoning_tokens: reasoning,
        };
        const theirs = calcPrice(usage, id, { providerId: provider.id, timestamp: new Date(time) });
        if (!theirs) continue;
        const units = Object.keys(theirs.model_price);
        const byToken = units.length === 0 || units.some((unit) => /^(input|output)_mtok$/.test(unit));
        const tokens = { input, output, cachedInput, cacheWrite, reasoning };
        const ours = prices(call(provider.id, id, { time: time * 1000, ...tokens }));
        const agrees = byToken ? ours !== null && Math.abs(ours - theirs.total_price) < 1e-10 : ours === null;
        if (!agrees) differing.push(`${provider.id} ${id}: ${ours}, not ${theirs.total_price}`);
        compared++;
      }
    }
  }
  expect(differing).toEqual([]);
  expect(compared).toBeGreaterThan(3000);
});

describe('whose price holds', () => {
  const prices = createPriceList();
  const SONNET = 'claude-sonnet-4-5-20250929';

  it.each([
    [null, 'gpt-4o', 2.5],
    [null, ' GPT-4o ', 2.5],
    [null, 'openai/gpt-4o', 2.5],
    [null, 'openai:gpt-4o', 2.5],
    ['openai.chat', 'gpt-4o-mini', 0.15],
    ['openai.responses', 'gpt-4o-mini-2024-07-18', 0.15],
    ['openai.embedding', 'text-embedding-3-small', 0.02],
    ['az.ai.openai', 'gpt-4o', 2.5],
    ['azure.ai.openai', 'phi-4', 0.07],
    ['crewai', 'gpt-4o', 2.5],
    ['litellm', 'groq/llama-3.3-70b-versatile', 0.59],
    ['groq.chat', 'llama-3.3-70b-versatile', 0.59],
    ['groq', 'openai/gpt-oss-120b', 0.15],
    ['gateway', `anthropic/${SONNET}`, 3],
    ['openrouter.chat', 'openai/gpt-4o', 2.5],
    [null, 'openrouter/openai/gpt-4o', 2.5],
    [null, 'models/gemini-2.5-flash', 0.3],
    ['gcp.gen_ai', 'models/gemini-2.5-flash', 0.3],
    ['google.generative-ai', 'gemini-2.5-flash', 0.3],
    ['gcp.vertex_ai', 'projects/p/locations/eu/publishers/google/models/gemini-2.5-flash', 0.3],
    [null, 'vertex_ai/gemini-2.5-flash', 0.3],
    ['vertex.anthropic.messages', 'claude-sonnet-4-5@20250929', 3],
    ['openai', 'gemini-2.5-flash', 0.3],
    ['x_ai', 'grok-3', 3],
    ['aws.bedrock', `global.anthropic.${SONNET}-v1:0`, 3],
    ['aws.bedrock', `eu.anthropic.${SONNET}-v1:0`, 3.3],
    ['anthropic', `us.anthropic.${SONNET}-v1:0`, 3.3],
    [null, `bedrock/converse/apac.anthropic.${SONNET}-v1:0`, 3.3],
    [null, `arn:aws:bedrock:us-east-1:123456789012:inference-profile/us.anthropic.${SONNET}-v1:0`, 3.3],
    ['amazon-bedrock', 'arn:aws:bedrock:us-east-1::foundation-model/amazon.nova-pro-v1:0', 0.8],
    [null, 'us.amazon.nova-pro-v1:0', 0.8],
  ])('%s, %s: $%d', (provider, model, rate) => {
    expect(inputRate(prices, provider, model)).toBe(rate);
  });

  it.each([
    [null, null],
    [null, 'my-model'],
    ['openai', 'gpt-4o-of-my-own'],
    ['ollama', 'gpt-4o'],
    ['ollama.chat', 'deepseek-r1'],
    ['lmstudio.chat', 'google/gemma-3-12b'],
    [null, 'ollama_chat/deepseek-chat'],
    [null, 'hosted_vllm/mistral-small-latest'],
    [null, 'deepseek-r1'],
    [null, 'mistral-nemo'],
    ['openai', 'deepseek-r1:7b'],
    ['openai', 'gpt-oss-20b'],
    ['openai', 'openai/gpt-oss-120b'],
    ['openai', 'deepseek-ai/DeepSeek-R1-Distill-Qwen-7B'],
    ['some-host', 'deepseek/deepseek-r1'],
    ['groq', 'gpt-4o'],
    ['aws.bedrock', 'arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/a1b2c3'],
    ['openai', 'whisper-1'],
  ])('%s, %s: unpriced', (provider, model) => {
    expect(inputRate(prices, provider, model)).toBeNull();
  });

  it.each([
    ['azure', 'my-deployment', 'gpt-4o-2024-08-06', 2.5],
    ['openai', 'gpt-4o', 'gpt-4o-mini', 0.15],
    ['openai', 'gpt-4o', 'a-name-of-the-proxy', 2.5],
    [null, 'groq/llama-3.3-70b-versatile', 'llama-3.3-70b-versatile', 0.59],
    [null, 'ollama/gpt-4o', 'gpt-4o', null],
    ['anthropic', `global.anthropic.${SONNET}-v1:0`, SONNET, 3],
    ['anthropic', `us.anthropic.${SONNET}-v1:0`, SONNET, 3.3],
  ])('%s, %s answered by %s: $%s', (provider, model, responseModel, rate) => {
    expect(inputRate(prices, provider, model, { responseModel })).toBe(rate);
  });

  it('charges no more cached tokens than there is input', () => {
    const cost = prices(call('openai', 'gpt-4o', { input: 1000, cachedInput: 5000, cacheWrite: 5000 }));
    expect(cost).toBeCloseTo((1000 * 1.25) / 1e6, 12);
  });
});

describe('own prices', () => {
  const rate = (input) => ({ input, output: 0 });
  const file = {
    'GPT-4o': rate(1),
    'azure/gpt-4o': rate(2),
    'ollama/llama3:8b': rate(3),
    'my-deployment': rate(4),
    full: { input: 2, output: 10, cachedInput: 0.5, cacheWrite: 3 },
    plain: { input: 2, output: 10 },
  };
  const prices = createPriceList(parsePriceFile(JSON.stringify(file), 'prices.json'));

  it.each([
    ['openai', 'gpt-4o', null, 1],
    [null, 'openai/gpt-4o', null, 1],
    ['openai', null, 'gpt-4o-2024-08-06', 1],
    ['az.ai.openai', 'gpt-4o', 'gpt-4o-2024-08-06', 2],
    ['ollama.chat', 'llama3:8b', null, 3],
    [null, 'ollama/llama3:8b', null, 3],
    ['openai', 'llama3:8b', null, null],
    ['azure', 'my-deployment', 'gpt-4o-mini', 4],
    ['openai', 'gpt-4o-mini', null, 0.15],
  ])('%s, %s answered by %s: $%s', (provider, model, responseModel, expected) => {
    expect(inputRate(prices, provider, model, { responseModel })).toBe(expected);
  });

  it('charges the cache as input unless it has a price', () => {
    const tokens = { input: 1000, cachedInput: 600, cacheWrite: 100, output: 50, reasoning: 20 };
    expect(prices(call(null, 'full', tokens))).toBeCloseTo((300 * 2 + 600 * 0.5 + 100 * 3 + 500) / 1e6, 12);
    expect(prices(call(null, 'plain', tokens))).toBeCloseTo((1000 * 2 + 500) / 1e6, 12);
  });
});
