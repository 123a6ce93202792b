import type { Params } from '../data/route.js';
import { LABEL, labelsOf, sinceOf } from '../lists/criteria.js';

/** The period and the labels that the overview is about, fixed at one moment. */
export interface Selection {
  /** Suits runs and spans alike. */
  filter: { since: string | null; until: string | null; labels: Record<string, string> | null };
  /** The same, as parameters of a list. */
  among: Params;
}

/** The parameters that choose the selection. */
export const selectingParams = (params: Record<string, string>) =>
  Object.entries(params).filter(
    ([param]) => /^(?:hours|since|until)$/.test(param) || param.startsWith(LABEL),
  );

export function selectionOf(params: Record<string, string>): Selection {
  const [since, until] = [sinceOf(params), params.until ?? null];
  return {
    filter: { since, until, labels: labelsOf(params) },
    among: { ...Object.fromEntries(selectingParams(params)), hours: null, since },
  };
}

/** The parameters of the list that run statistics count: no delegates, since those count with their callers. */
export const runsOf = ({ among }: Selection): Params => ({ delegates: 'no', ...among });

/** The part of a selection that has one value of a label. */
export function withLabel({ filter, among }: Selection, key: string, value: string): Selection {
  return {
    filter: { ...filter, labels: { ...filter.labels, [key]: value } },
    among: { ...among, [LABEL + key]: value },
  };
}
