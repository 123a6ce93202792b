import type { ComponentChildren } from 'preact';
import { href, type Params } from '../data/route.js';
import type { CallGroupFragment, RunFiguresFragment } from '../generated/graphql.js';
import { compact, cost, duration, percent, score, whole } from '../ui/format.js';
import { Cost } from '../ui/parts.js';

// Each figure of the overview is a measure of some runs or calls, and a link to the list of just those.

type Stats = CallGroupFragment['stats'];

export interface Measure<Of = Stats> {
  /** Names the measure in its link's `data-measure`. */
  name: string;
  title: string;
  /** What narrows or orders the list, beyond what says which runs or calls are measured. */
  params: Params;
  value(stats: Of): number | null;
  format(value: number): string;
  draw?(stats: Of): ComponentChildren;
  /** Whether a rise is good or bad, where that is clear. */
  rise?: 'good' | 'bad';
}

type RunMeasure = Measure<RunFiguresFragment>;
type Outcome = 'succeeded' | 'failed' | 'abandoned' | 'cancelled' | 'paused' | 'running';

export const OUTCOMES: Outcome[] = ['succeeded', 'failed', 'abandoned', 'cancelled', 'paused', 'running'];

export function outcome<Name extends Outcome>(name: Name): Measure<Record<Name, number>> {
  const title = name.charAt(0).toUpperCase() + name.slice(1);
  return {
    name,
    title,
    params: { status: name.toUpperCase() },
    value: (stats) => stats[name],
    format: whole,
  };
}

const percentile = (name: 'p50' | 'p95', title: string): Measure => ({
  name,
  title,
  params: { sort: 'slowest' },
  value: ({ durationMs }) => durationMs?.[name] ?? null,
  format: duration,
  rise: 'bad',
});

export const count = (title: string): Measure => ({
  name: 'count',
  title,
  params: {},
  value: (stats) => stats.count,
  format: whole,
});

export const MEDIAN = percentile('p50', 'Median');
export const P95 = percentile('p95', '95th pct.');

export const TOKENS: Measure = {
  name: 'tokens',
  title: 'Tokens',
  params: { sort: 'costliest' },
  value: ({ usage }) => usage.totalTokens,
  format: compact,
};

export const COST: Measure = {
  name: 'cost',
  title: 'Cost',
  params: { sort: 'costliest' },
  value: ({ usage }) => usage.cost,
  format: cost,
  draw: ({ usage }) => <Cost of={usage} />,
};

export const COST_PER_RUN: Measure = {
  ...COST,
  name: 'meanCost',
  title: 'Cost per run',
  value: ({ usage, count }) => usage.cost && usage.cost / count,
  draw: ({ usage: { cost, estimatedCost }, count }) => (
    <Cost of={{ cost: cost && cost / count, estimatedCost: estimatedCost && estimatedCost / count }} />
  ),
  rise: 'bad',
};

/** Of all that are no longer running. An abandoned run is no success, so it lowers this. */
export const SUCCESS: RunMeasure = {
  name: 'success',
  title: 'Succeeded',
  params: {},
  value: ({ count, running, succeeded }) => (count > running ? succeeded / (count - running) : null),
  format: percent,
  rise: 'good',
};

export const meanScore = (name: string): RunMeasure => ({
  name: 'score',
  title: `Mean ${name}`,
  params: { score: name },
  value: ({ scores }) => scores.find((each) => each.name === name)?.mean ?? null,
  format: score,
});

/** The parameters of the list that run statistics count: no delegates, since those count with their callers. */
export const runsSince = (since: string | null): Params => ({ delegates: 'no', since });

export const linkTo = (measure: { params: Params }, among: Params) =>
  href('runs', { ...among, ...measure.params });

export function Figure<Of>({ measure, of, among }: { measure: Measure<Of>; of: Of; among: Params }) {
  const value = measure.value(of);
  if (value === null) return <span class="nothing">–</span>;
  return (
    <a class={value === 0 ? 'zero' : ''} data-measure={measure.name} href={linkTo(measure, among)}>
      {measure.draw?.(of) ?? measure.format(value)}
    </a>
  );
}
