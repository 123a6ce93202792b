import { createRequire } from 'node:module';
import { join } from 'node:path';
import { type ConditionalPrice, calcPrice, type ModelPrice } from '@pydantic/genai-prices';
import type { Rates, Tariff } from './tariff.js';

const DAY_MS = 86_400_000;

/** @param hasOneRate Whether audio costs what text does, unless the list has a rate for it. */
function ratesOf(prices: ModelPrice, hasOneRate: boolean): Rates | null {
  const { input_mtok: input, output_mtok: output, requests_kcount: perThousandCalls } = prices;
  // The list gives a free model no prices. One with only other prices is charged by the hour, page or letter.
  if (input === undefined && output === undefined && Object.keys(prices).length > 0) return null;
  const isAsText = hasOneRate && prices.input_audio_mtok === undefined;
  return {
    input,
    output,
    cachedInput: prices.cache_read_mtok,
    cacheWrite: prices.cache_write_mtok,
    hourCacheWrite: prices.cache_write_1h_mtok,
    reasoning: prices.output_reasoning_mtok,
    audioInput: isAsText ? input : prices.input_audio_mtok,
    cachedAudioInput: isAsText ? prices.cache_read_mtok : prices.cache_audio_read_mtok,
    audioOutput: prices.output_audio_mtok ?? (hasOneRate ? output : undefined),
    imageInput: prices.input_image_mtok,
    imageOutput: prices.output_image_mtok,
    call: typeof perThousandCalls === 'number' ? perThousandCalls / 1000 : undefined,
  };
}

function withinDay(milliseconds: number): number {
  return ((milliseconds % DAY_MS) + DAY_MS) % DAY_MS;
}

/** A test of whether a price holds at a time, in milliseconds since 1970. */
function conditionOf({ constraint }: ConditionalPrice): (time: number) => boolean {
  if (!constraint) return () => true;
  if (constraint.type === 'start_date') {
    const start = Date.parse(constraint.start_date);
    return (time) => time >= start;
  }
  const start = Date.parse(`1970-01-01T${constraint.start_time}`);
  const length = withinDay(Date.parse(`1970-01-01T${constraint.end_time}`) - start);
  return (time) => withinDay(time - start) < length;
}

/**
 * A model's tariff in the list that @pydantic/genai-prices bundles. The package only finds the model:
 * it takes too long to be asked about each call.
 */
export function listedTariff(provider: string | null, model: string): Tariff | undefined {
  const found = calcPrice({}, model, provider === null ? {} : { providerId: provider });
  if (!found) return undefined;
  const { prices, price_variants: variants = [] } = found.model;
  const hasOneRate = found.provider.id === 'google' || /-tts/.test(found.model.id);
  const periods = (Array.isArray(prices) ? prices : [{ prices }]).map((period) => ({
    holds: conditionOf(period),
    prices: period.prices,
    rates: ratesOf(period.prices, hasOneRate),
  }));
  const periodAt = (time: number) => periods.findLast(({ holds }) => holds(time)) ?? periods[0];

  /** The list dates a tier's prices from when it learned them. They also hold before, as far back as the standard ones. */
  const variantAt = (time: number, tier: string) => {
    const ofTier = variants.filter(({ when }) => Object.values(when).join() === tier);
    const sharesPeriod = ({ constraint }: ConditionalPrice) =>
      constraint?.type === 'start_date' && periodAt(Date.parse(constraint.start_date)) === periodAt(time);
    return ofTier.find((variant) => conditionOf(variant)(time)) ?? ofTier.findLast(sharesPeriod);
  };

  return (time, tier) => {
    const period = periodAt(time / 1000);
    if (!tier || !period) return period?.rates ?? null;
    const variant = variantAt(time / 1000, tier);
    return variant ? ratesOf({ ...period.prices, ...variant.prices }, hasOneRate) : null;
  };
}

/** The package's version. It does not export its package.json, which lies above the folder of its code. */
export function listVersion(): string {
  const require = createRequire(import.meta.url);
  return require(join(require.resolve('@pydantic/genai-prices'), '../../package.json')).version;
}
