import type { PricedCall } from '../price-list.js';

/** US dollars per million tokens. A call whose input passes a tier's `start` pays that tier's price for every token. */
export type Rate = number | { base: number; tiers: { start: number; price: number }[] };

/** What one model charges. See {@link charge} for the tokens of a kind that has no rate. */
export interface Rates {
  input?: Rate | undefined;
  output?: Rate | undefined;
  cachedInput?: Rate | undefined;
  cacheWrite?: Rate | undefined;
  hourCacheWrite?: Rate | undefined;
  reasoning?: Rate | undefined;
  audioInput?: Rate | undefined;
  cachedAudioInput?: Rate | undefined;
  audioOutput?: Rate | undefined;
  imageInput?: Rate | undefined;
  imageOutput?: Rate | undefined;
  /** US dollars for each call. */
  call?: number | undefined;
}

/**
 * A model's rates at a time, in microseconds since 1970, and in a service tier other than the standard one.
 * Null if they are not known, or if it is not charged by the token then.
 */
export type Tariff = (time: number, tier?: string) => Rates | null;

function perMillion(rate: Rate, input: number): number {
  if (typeof rate !== 'object') return rate;
  let [price, from] = [rate.base, -1];
  for (const tier of rate.tiers) {
    if (input > tier.start && tier.start > from) [price, from] = [tier.price, tier.start];
  }
  return price;
}

/** Hands out the parts of a whole. A part that is reported as larger than what is left counts as what is left. */
function partsOf(whole: number): (part?: number) => number {
  let left = whole;
  return (part = 0) => {
    const taken = Math.min(part, left);
    left -= taken;
    return taken;
  };
}

const REST = Number.POSITIVE_INFINITY;

/**
 * In US dollars. Cached tokens, reasoning and images without a rate of their own are charged as input or output.
 * Audio and hour-long caches cost several times that, so a call that has them without a rate gives null.
 */
export function charge(rates: Rates, call: PricedCall): number | null {
  const { input = 0, output = 0 } = rates;
  const billing = call.billing ?? {};
  const [ofInput, ofOutput] = [partsOf(call.input), partsOf(call.output)];
  const cached = ofInput(call.cachedInput);
  const ofWritten = partsOf(ofInput(Math.max(call.cacheWrite, billing.hourCacheWrite ?? 0)));
  const audio = billing.audioInput ?? 0;
  // Audio that does not fit beside the cached tokens must be among them.
  const cachedAudio = Math.min(
    cached,
    audio,
    billing.cachedAudioInput ?? Math.max(0, audio + cached - call.input),
  );
  const items: [tokens: number, rate: Rate | undefined][] = [
    [cachedAudio, rates.cachedAudioInput ?? rates.audioInput],
    [cached - cachedAudio, rates.cachedInput ?? input],
    [ofWritten(billing.hourCacheWrite), rates.hourCacheWrite],
    [ofWritten(REST), rates.cacheWrite ?? input],
    [ofInput(audio - cachedAudio), rates.audioInput],
    [ofInput(billing.imageInput), rates.imageInput ?? input],
    [ofInput(REST), input],
    [ofOutput(billing.audioOutput), rates.audioOutput],
    [ofOutput(billing.imageOutput), rates.imageOutput ?? output],
    [ofOutput(call.reasoning), rates.reasoning ?? output],
    [ofOutput(REST), output],
  ];
  // The higher rates for a long input go by one call's input, which a sum does not tell.
  const length = billing.isSum ? 0 : call.input;
  const isFree = input === 0 && output === 0;
  let millionths = 0;
  for (const [tokens, rate] of items) {
    if (tokens > 0 && rate === undefined && !isFree) return null;
    millionths += tokens * perMillion(rate ?? 0, length);
  }
  return millionths / 1e6 + (rates.call ?? 0);
}
