import type { Billing } from './facts.js';

/** One call to a model, as far as its price depends on it. */
export interface PricedCall {
  /** The model that was asked for, and the one that answered, as their producer spells them. */
  model: string | null;
  responseModel: string | null;
  provider: string | null;
  /** In microseconds since 1970. */
  time: number;
  /** Tokens. `input` includes the two cache figures, and `output` the reasoning. */
  input: number;
  output: number;
  cachedInput: number;
  cacheWrite: number;
  reasoning: number;
  billing?: Billing | undefined;
}

export interface PriceList {
  /** What a call costs in US dollars; null if its model, or a rate that it needs, is unknown. */
  (call: PricedCall): number | null;
  /** Changes whenever a price may, so that costs which were saved are known to be stale. None if it prices nothing. */
  id?: string;
}
