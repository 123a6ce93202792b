import type { PricedCall } from '../price-list.js';

/** US dollars per million tokens. A call whose input passes a tier's `start` pays that tier's price for every token. */
export type Rate = number | { base: number; tiers: { start: number; price: number }[] };

/** What one model charges. Tokens of a kind without a rate of its own are charged as input, or as output. */
export interface Rates {
  input?: Rate | undefined;
  output?: Rate | undefined;
  cachedInput?: Rate | undefined;
  cacheWrite?: Rate | undefined;
  reasoning?: Rate | undefined;
  /** US dollars for each call. */
  call?: number | undefined;
}

/** A model's rates at a time, in microseconds since 1970. Null if it is not charged by the token then. */
export type Tariff = (time: number) => Rates | null;

function perMillion(rate: Rate | undefined, input: number): number {
  if (typeof rate !== 'object') return rate ?? 0;
  let [price, from] = [rate.base, -1];
  for (const tier of rate.tiers) {
    if (input > tier.start && tier.start > from) [price, from] = [tier.price, tier.start];
  }
  return price;
}

/** In US dollars. A part that is reported as larger than its whole counts as the whole. */
export function charge(rates: Rates, call: PricedCall): number {
  const { input, output } = call;
  const cached = Math.min(call.cachedInput, input);
  const written = Math.min(call.cacheWrite, input - cached);
  const reasoning = Math.min(call.reasoning, output);
  const millionths =
    (input - cached - written) * perMillion(rates.input, input) +
    cached * perMillion(rates.cachedInput ?? rates.input, input) +
    written * perMillion(rates.cacheWrite ?? rates.input, input) +
    (output - reasoning) * perMillion(rates.output, input) +
    reasoning * perMillion(rates.reasoning ?? rates.output, input);
  return millionths / 1e6 + (rates.call ?? 0);
}
