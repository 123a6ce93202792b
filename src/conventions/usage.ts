import { MEASURES, type Measures } from './facts.js';
import { amountOf, dig, type Value } from './values.js';

export type Measure = (typeof MEASURES)[number];
export type Usage = Partial<Record<Measure, number | undefined>>;

/** Where the providers and frameworks keep each figure in an object of usage. A dot leads into an inner object. */
// biome-ignore format: a table reads best with one entry a line
const SPELLINGS: [Measure, string[][]][] = Object.entries({
  input: 'input_tokens prompt_tokens inputTokens promptTokens promptTokenCount prompt_token_count',
  output: 'output_tokens completion_tokens outputTokens completionTokens candidatesTokenCount candidates_token_count',
  total: 'total_tokens totalTokens totalTokenCount total_token_count',
  cost: 'total_cost cost',
  cachedInput: 'cache_read_input_tokens input_tokens_details.cached_tokens prompt_tokens_details.cached_tokens input_token_details.cache_read cacheReadInputTokens cachedInputTokens cachedContentTokenCount cached_content_token_count',
  cacheWrite: 'cache_creation_input_tokens input_token_details.cache_creation cacheWriteInputTokens',
  reasoning: 'output_tokens_details.reasoning_tokens completion_tokens_details.reasoning_tokens output_token_details.reasoning reasoningTokens thoughtsTokenCount thoughts_token_count',
}).map(([measure, paths]) => [measure as Measure, paths.split(' ').map((path) => path.split('.'))]);

/** The figures in a provider's own object of usage. */
export function providerUsage(value: Value): Usage {
  const usage: Usage = {};
  if (!value) return usage;
  for (const [measure, paths] of SPELLINGS) {
    for (const path of paths) usage[measure] ??= amountOf(dig(value, ...path));
  }
  // Anthropic's API is known by this key and by giving no total. It counts the cache apart from the input.
  const isAnthropic = dig(value, 'cache_read_input_tokens') !== undefined && usage.total === undefined;
  return isAnthropic ? withCacheAdded(usage) : usage;
}

/** For usage whose input is known to leave out the cache. */
function withCacheAdded(usage: Usage): Usage {
  const cache = (usage.cachedInput ?? 0) + (usage.cacheWrite ?? 0);
  return cache > 0 ? { ...usage, input: (usage.input ?? 0) + cache } : usage;
}

/**
 * Makes the input include the cache, and the output the reasoning. A figure leaves its part out if it is
 * smaller than the part, or if the reported total is reached only by adding the part.
 */
export function inclusive(usage: Usage): Usage {
  const { input = 0, output = 0, reasoning = 0, total } = usage;
  const cache = (usage.cachedInput ?? 0) + (usage.cacheWrite ?? 0);
  const rest = usage.input === undefined ? 0 : (total ?? 0) - input - output;
  const addsCache = input < cache || rest === cache || rest === cache + reasoning;
  const whole = addsCache ? withCacheAdded(usage) : usage;
  const addsReasoning = output < reasoning || rest === reasoning || rest === cache + reasoning;
  const all = reasoning > 0 && addsReasoning ? { ...whole, output: output + reasoning } : whole;
  return total === undefined ? all : { ...all, total: Math.max(total, (all.input ?? 0) + (all.output ?? 0)) };
}

export function toMeasures(usage: Usage): Measures | null {
  const measures = MEASURES.map((measure) => amountOf(usage[measure]) ?? null);
  while (measures.at(-1) === null) measures.pop();
  return measures.length > 0 ? measures : null;
}
