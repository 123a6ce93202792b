import { createRequire } from 'node:module';
import { join } from 'node:path';
import { type ConditionalPrice, calcPrice, type ModelPrice } from '@pydantic/genai-prices';
import type { Rates, Tariff } from './tariff.js';

const DAY_MS = 86_400_000;

function ratesOf(prices: ModelPrice): Rates | null {
  const { input_mtok: input, output_mtok: output, requests_kcount: perThousandCalls } = prices;
  // The list gives a free model no prices. One with only other prices is charged by the hour, page or letter.
  if (input === undefined && output === undefined && Object.keys(prices).length > 0) return null;
  return {
    input,
    output,
    cachedInput: prices.cache_read_mtok,
    cacheWrite: prices.cache_write_mtok,
    reasoning: prices.output_reasoning_mtok,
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
  const prices = calcPrice({}, model, provider === null ? {} : { providerId: provider })?.model.prices;
  if (!prices) return undefined;
  const periods = (Array.isArray(prices) ? prices : [{ prices }]).map((period) => ({
    holds: conditionOf(period),
    rates: ratesOf(period.prices),
  }));
  return (time) => (periods.findLast(({ holds }) => holds(time / 1000)) ?? periods[0])?.rates ?? null;
}

/** The package's version. It does not export its package.json, which lies above the folder of its code. */
export function listVersion(): string {
  const require = createRequire(import.meta.url);
  return require(join(require.resolve('@pydantic/genai-prices'), '../../package.json')).version;
}
