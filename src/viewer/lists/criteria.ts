import type { Ranking, RunFilter, SpanFilter, SpanKind, Status } from '../generated/graphql.js';
import { capitalized, cut } from '../ui/format.js';

// What the parameters of the route ask of a list. The overview's links are made of the same parameters.

type Params = Readonly<Record<string, string | undefined>>;

export const STATUSES: Status[] = ['SUCCEEDED', 'FAILED', 'ABANDONED', 'CANCELLED', 'PAUSED', 'RUNNING'];
export const NOT_RUNNING = STATUSES.filter((status) => status !== 'RUNNING');
/** The sets that the overview's shares and durations are of. What was abandoned has no end. */
const STATUS_SETS = new Map<string | undefined, Status[]>([
  ['NOT_RUNNING', NOT_RUNNING],
  ['ENDED', NOT_RUNNING.filter((status) => status !== 'ABANDONED')],
]);
/** A run that calls one tool this often with the same arguments is taken to be in a loop. */
const LOOP_CALLS = 3;
export const LABEL = 'label.';

/** Values are in hours. */
export const PERIODS = [
  ['', 'All time'],
  ['1', 'Last hour'],
  ['24', 'Last 24 hours'],
  ['168', 'Last 7 days'],
  ['720', 'Last 30 days'],
] as const;

const RANKINGS = new Map<string | undefined, Ranking>([
  ['slowest', 'SLOWEST'],
  ['costliest', 'COSTLIEST_IN_TOTAL'],
]);

const numberIn = (text: string | undefined) => (text && Number.isFinite(Number(text)) ? Number(text) : null);

export function sinceOf({ since, hours }: Params): string | null {
  const back = numberIn(hours);
  return since ?? (back ? new Date(Date.now() - back * 3_600_000).toJSON() : null);
}

export const rankingOf = ({ sort }: Params): Ranking => RANKINGS.get(sort) ?? 'NEWEST';

export function labelsOf(params: Params): Record<string, string> | null {
  const labels = Object.entries(params).filter(([param]) => param.startsWith(LABEL));
  if (labels.length === 0) return null;
  return Object.fromEntries(labels.map(([param, value = '']) => [param.slice(LABEL.length), value]));
}

function statusOf({ status }: Params): Status[] | null {
  const named = STATUSES.filter((each) => each === status);
  return named.length > 0 ? named : (STATUS_SETS.get(status) ?? null);
}

/** The text in the search box. The list shows a run without a title as "Run …5f16", which people paste as they see it. */
export const searchOf = ({ q = '' }: Params) => q.trim().replace(/^(?:Run )?…(?=\S+$)/, '');

export function runFilterOf(params: Params): RunFilter {
  const search = searchOf(params);
  const seconds = numberIn(params.seconds);
  const looksInside =
    Boolean(search || params.agent || params.status || params.score) && params.delegates !== 'no';
  return {
    search: search || null,
    agentName: params.agent ?? null,
    status: statusOf(params),
    hasErrors: params.status === 'ERRORS' || null,
    minRepeatedCalls: params.status === 'LOOPS' ? LOOP_CALLS : null,
    isRoot: !looksInside || null,
    labels: labelsOf(params),
    score: params.score ? { name: params.score, min: numberIn(params.min), max: numberIn(params.max) } : null,
    minCost: numberIn(params.cost),
    isPriced: params.priced ? true : null,
    minDurationMs: seconds === null ? null : seconds * 1000,
    since: sinceOf(params),
    until: params.until ?? null,
  };
}

export function spanFilterOf(params: Params): SpanFilter {
  const { kind, name = null, until = null } = params;
  return {
    kind: [kind as SpanKind],
    name,
    status: statusOf(params),
    labels: labelsOf(params),
    since: sinceOf(params),
    until,
  };
}

const moment = (time: string) =>
  new Date(time).toLocaleString('en-GB', { dateStyle: 'medium', timeStyle: 'medium' });

const WORDS = new Map<string, (value: string, params: Params) => string>(
  Object.entries({
    kind: (kind: string, { name }: Params) => `${capitalized(kind)}: ${name ?? 'any'}`,
    failure: (pattern: string) => `Error: ${pattern}`,
    agent: (agent: string) => `Agent: ${agent}`,
    hours: (hours: string) => PERIODS.find(([value]) => value === hours)?.[1] ?? `Last ${hours} hours`,
    since: (time: string) => `From ${moment(time)}`,
    until: (time: string) => `Before ${moment(time)}`,
    score: (name: string, { min, max }: Params) =>
      min || max ? [min && `${min} ≤`, name, max && `≤ ${max}`].filter(Boolean).join(' ') : `Scored: ${name}`,
    cost: (cost: string) => `Cost ≥ ${cost}`,
    seconds: (seconds: string) => `Duration ≥ ${seconds} s`,
    priced: () => 'Fully priced',
    delegates: () => 'No delegates',
  }),
);

/** Parameters that mean nothing without another, and are removed with it. */
const DEPENDENT: Record<string, object> = { kind: { name: null }, score: { min: null, max: null } };

/** Each condition that no visible control shows, in words, with the change that removes it. */
export function conditionsOf(params: Params): { text: string; removal: Record<string, null> }[] {
  return Object.entries(params).flatMap(([param, value = '']) => {
    const text = param.startsWith(LABEL)
      ? `${param.slice(LABEL.length)}: ${value}`
      : WORDS.get(param)?.(value, params);
    return text ? { text: cut(text, 200), removal: { [param]: null, ...DEPENDENT[param] } } : [];
  });
}

export const isFiltered = (params: Params) =>
  Boolean(params.q || params.status || conditionsOf(params).length);

/** A text that changes when the list asked for does. */
export function questionOf(params: Params): string {
  return JSON.stringify([
    params.q?.trim(),
    params.status,
    params.sort,
    conditionsOf(params),
    params.since,
    params.name,
    params.failure,
  ]);
}
