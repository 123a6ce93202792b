import type { JsonObject } from '../core/json.js';
import { type Billing, MEASURES, type Measures, RATED_PARTS } from './facts.js';
import { amountOf, dig, listOf, nameOf, objectOf, type Value } from './values.js';

export const ALL_MEASURES = [...MEASURES, ...RATED_PARTS];
export type Measure = (typeof ALL_MEASURES)[number];
export type Usage = Partial<Record<Measure, number | undefined>> & {
  /** The tier that served the call, in its provider's word. */
  tier?: string | undefined;
};

/** Where the providers and frameworks keep each figure in an object of usage. A dot leads into an inner object. */
// biome-ignore format: a table reads best with one entry a line
const SPELLINGS: Record<Measure, string> = {
  input: 'input_tokens prompt_tokens inputTokens promptTokens promptTokenCount prompt_token_count',
  output: 'output_tokens completion_tokens outputTokens completionTokens candidatesTokenCount candidates_token_count',
  total: 'total_tokens totalTokens totalTokenCount total_token_count',
  cost: 'total_cost cost',
  cachedInput: 'cache_read_input_tokens input_tokens_details.cached_tokens prompt_tokens_details.cached_tokens input_token_details.cache_read input_token_details.priority_cache_read input_token_details.flex_cache_read input_token_details.cached_tokens cacheReadInputTokens cachedInputTokens cachedContentTokenCount cached_content_token_count cachedContentTokens',
  cacheWrite: 'cache_creation_input_tokens input_token_details.cache_creation prompt_tokens_details.cache_write_tokens input_tokens_details.cache_write_tokens cacheWriteInputTokens',
  reasoning: 'output_tokens_details.reasoning_tokens completion_tokens_details.reasoning_tokens output_token_details.reasoning reasoningTokens thoughtsTokenCount thoughts_token_count thoughtsTokens',
  hourCacheWrite: 'cache_creation.ephemeral_1h_input_tokens input_token_details.ephemeral_1h_input_tokens prompt_tokens_details.cache_creation_token_details.ephemeral_1h_input_tokens',
  audioInput: 'prompt_tokens_details.audio_tokens input_tokens_details.audio_tokens input_token_details.audio_tokens input_token_details.audio inputTokenDetails.audioTokens',
  cachedAudioInput: 'input_token_details.cached_tokens_details.audio_tokens inputTokenDetails.cachedTokensDetails.audioTokens',
  audioOutput: 'completion_tokens_details.audio_tokens output_tokens_details.audio_tokens output_token_details.audio_tokens output_token_details.audio',
  imageInput: 'input_tokens_details.image_tokens input_token_details.image_tokens inputTokenDetails.imageTokens',
  imageOutput: 'completion_tokens_details.image_tokens output_tokens_details.image_tokens',
};

/** The same by the first key of each path, since an object of usage has only a few of them. */
const PATHS = new Map<string, { measure: Measure; rest: string[] }[]>();
for (const measure of ALL_MEASURES) {
  for (const [key = '', ...rest] of SPELLINGS[measure].split(' ').map((path) => path.split('.')))
    PATHS.set(key, [...(PATHS.get(key) ?? []), { measure, rest }]);
}

/** Gemini and Bedrock list tokens by their kind. These are the lists, and the measure of each kind in them. */
const LISTS = new Map<string, Record<string, Measure>>(
  (
    [
      ['promptTokensDetails prompt_tokens_details', { AUDIO: 'audioInput', IMAGE: 'imageInput' }],
      ['cacheTokensDetails cache_tokens_details', { AUDIO: 'cachedAudioInput' }],
      [
        'candidatesTokensDetails candidates_tokens_details responseTokensDetails response_tokens_details',
        { AUDIO: 'audioOutput', IMAGE: 'imageOutput' },
      ],
      ['cacheDetails', { '1h': 'hourCacheWrite' }],
    ] as const
  ).flatMap(([keys, kinds]) => keys.split(' ').map((key) => [key, kinds] as const)),
);

function addListed(usage: Usage, key: string, list: Value): void {
  for (const item of listOf(list).map(objectOf)) {
    const measure = dig(LISTS.get(key), nameOf(item.modality ?? item.ttl) ?? '') as Measure | undefined;
    if (measure) usage[measure] ??= amountOf(item.tokenCount ?? item.token_count ?? item.inputTokens);
  }
}

/** The figures in a provider's own object of usage. */
export function providerUsage(value: Value): Usage {
  const usage: Usage = {};
  const given = objectOf(value);
  for (const key in given) {
    const inner = given[key];
    if (Array.isArray(inner)) addListed(usage, key, inner);
    for (const { measure, rest } of PATHS.get(key) ?? []) {
      const amount = amountOf(dig(inner, ...rest));
      if (amount !== undefined) usage[measure] ??= amount;
    }
  }
  const tier =
    given.speed === 'fast' ? 'fast' : (given.service_tier ?? given.trafficType ?? given.traffic_type);
  if (typeof tier === 'string') usage.tier = tier;
  // Anthropic's API is known by this key and by giving no total. It counts the cache apart from the input.
  const isAnthropic = given.cache_read_input_tokens != null && usage.total === undefined;
  return isAnthropic ? withCacheAdded(usage) : usage;
}

/** For usage whose input is known to leave out the cache. */
export function withCacheAdded(usage: Usage): Usage {
  const cache = (usage.cachedInput ?? 0) + (usage.cacheWrite ?? 0);
  return cache > 0 ? { ...usage, input: (usage.input ?? 0) + cache } : usage;
}

export function hasTokens({ input, output, total }: Usage): boolean {
  return (input ?? output ?? total) !== undefined;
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

/** Gemini and Grok count their thinking in the total and not in the output, and some producers pass on nothing else of it. */
export function withUnreportedThinking(usage: Usage, model: () => string | undefined): Usage {
  const { input, output, total = 0 } = usage;
  if (input === undefined || output === undefined || usage.reasoning || total <= input + output) return usage;
  if (!/gemini|grok/i.test(model() ?? '')) return usage;
  return { ...usage, output: total - input, reasoning: total - input - output };
}

export function toMeasures(usage: Usage): Measures | null {
  const measures = MEASURES.map((measure) => amountOf(usage[measure]) ?? null);
  while (measures.at(-1) === null) measures.pop();
  return measures.length > 0 ? measures : null;
}

/** The providers' words for the tier whose prices are the usual ones. */
const STANDARD = /^(?:|auto|default|standard(?:_only)?|normal|on_demand|\w*unspecified)$/;

/** What a call's price depends on beside its measures. Undefined for most calls. */
export function billingOf(usage: Usage): Billing | undefined {
  let billing: Billing | undefined;
  for (const part of RATED_PARTS) {
    if (amountOf(usage[part])) billing = { ...billing, [part]: usage[part] };
  }
  const tier = nameOf(usage.tier)?.slice(0, 64).toLowerCase() ?? '';
  // Vertex AI's word for flex is ON_DEMAND_FLEX.
  return STANDARD.test(tier) ? billing : { ...billing, tier: tier.replace(/^on_demand_/, '') };
}

/** The field of an event's details that holds each part with a rate of its own. */
export const PART_FIELDS = {
  hourCacheWrite: 'cache_write_1h_tokens',
  audioInput: 'audio_input_tokens',
  cachedAudioInput: 'cached_audio_input_tokens',
  audioOutput: 'audio_output_tokens',
  imageInput: 'image_input_tokens',
  imageOutput: 'image_output_tokens',
} as const;

const TOKEN_FIELDS = Object.entries({
  input: 'input_tokens',
  output: 'output_tokens',
  total: 'total_tokens',
  cachedInput: 'cached_input_tokens',
  cacheWrite: 'cache_write_tokens',
  reasoning: 'reasoning_tokens',
}) as [Measure, string][];

/** Usage as the details of a `model_response`. */
export function usageDetails(usage: Usage): JsonObject {
  const details: JsonObject = {};
  for (const [measure, field] of TOKEN_FIELDS) {
    if (Number.isSafeInteger(usage[measure])) details[field] = usage[measure] as number;
  }
  if (usage.cost !== undefined) details.cost = usage.cost;
  return Object.assign(details, billingDetails(usage));
}

/** Those of the details that say which rates apply. */
export function billingDetails(usage: Usage): JsonObject {
  const billing = billingOf(usage);
  if (!billing) return {};
  const parts = RATED_PARTS.filter((part) => Number.isSafeInteger(billing[part]));
  const details = Object.fromEntries(parts.map((part) => [PART_FIELDS[part], billing[part] as number]));
  return billing.tier ? { ...details, service_tier: billing.tier } : details;
}
