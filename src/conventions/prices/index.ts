// This folder is not exported by ../index.ts: the price list is a megabyte of code that only a server needs.
import { LRUCache } from 'lru-cache';
import { hashJson } from '../../core/hash.js';
import type { PricedCall, PriceList } from '../price-list.js';
import { listedTariff, listVersion } from './listed-tariff.js';
import { type OwnPrices, ownTier } from './price-file.js';
import {
  isBedrockId,
  providerOf,
  type ServedModel,
  sellersOf,
  servedModel,
  withMaker,
} from './served-model.js';
import { charge, type Tariff } from './tariff.js';

export { readPriceFile } from './price-file.js';

/** Raise it whenever the same lists give another cost for some call. */
const RULES_VERSION = 2;
const REMEMBERED_MODELS = 2000;
const DATE_SUFFIX = /[-@]20\d\d-?\d\d-?\d\d$/;
const UNKNOWN: Tariff = () => null;

/** A call's model under one of its names, and that name as the producer wrote it. */
type Candidate = ServedModel & { written: string };

function normal(name: string | null): string {
  return name?.trim().toLowerCase() ?? '';
}

/** The model that answered, then the one that was asked for. */
function candidatesOf(call: PricedCall): Candidate[] {
  const read = (provider: string | null, written: string) => ({ ...servedModel(provider, written), written });
  const asked = read(providerOf(normal(call.provider)), normal(call.model));
  // An answer seldom repeats the prefix that says where the request went.
  const answered = read(asked.provider, normal(call.responseModel));
  // Bedrock's prices differ by the region in its id, which the name in an answer lacks.
  const askedFirst = isBedrockId(asked.model) && !isBedrockId(answered.model);
  return (askedFirst ? [asked, answered] : [answered, asked]).filter(({ model }) => model !== '');
}

/** The names under which a price file may have a model, the most exact first. */
function ownNames({ provider, model, written }: Candidate, call: PricedCall): string[] {
  const spelled = normal(call.provider).split('.')[0];
  const names = [`${spelled}/${model}`, `${provider ?? spelled}/${model}`, written, model];
  return names.flatMap((name) => [name, name.replace(DATE_SUFFIX, '')]);
}

function tariffOf(call: PricedCall, own: OwnPrices): Tariff {
  const candidates = candidatesOf(call);
  for (const name of candidates.flatMap((candidate) => ownNames(candidate, call))) {
    const rates = own.get(name);
    if (rates) return (_time, tier) => (tier ? ownTier(rates, tier) : rates);
  }
  for (const candidate of candidates) {
    for (const seller of sellersOf(candidate)) {
      // A prefix may belong to the name, as in `openrouter/auto`.
      const tariff =
        listedTariff(seller, candidate.written) ??
        listedTariff(seller, candidate.model) ??
        (seller === 'aws' ? listedTariff(seller, withMaker(candidate.model)) : undefined);
      if (tariff) return tariff;
    }
  }
  return UNKNOWN;
}

/** List prices, with the user's own before them. */
export function createPriceList(own: OwnPrices = new Map()): PriceList {
  const tariffs = new LRUCache<string, Tariff>({ max: REMEMBERED_MODELS });
  const prices: PriceList = (call) => {
    const key = JSON.stringify([call.provider, call.model, call.responseModel]);
    let tariff = tariffs.get(key);
    if (!tariff) {
      tariff = tariffOf(call, own);
      tariffs.set(key, tariff);
    }
    const rates = tariff(call.time, call.billing?.tier);
    return rates && charge(rates, call);
  };
  prices.id = `${RULES_VERSION} ${listVersion()} ${hashJson(JSON.stringify([...own]))}`;
  return prices;
}
