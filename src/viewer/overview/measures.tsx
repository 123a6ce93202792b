import type { ComponentChildren } from 'preact';
import { href, type Params } from '../data/route.js';
import type { CallGroupFragment, GroupOrder, RunFiguresFragment } from '../generated/graphql.js';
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
  /** How the server ranks groups by it. */
  order?: GroupOrder;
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

export const FAILED: Measure = { ...outcome('failed'), order: 'FAILED' };
export const ABANDONED: Measure = { ...outcome('abandoned'), order: 'ABANDONED' };

const percentile = (name: 'p50' | 'p95', title: string): Measure => ({
  name,
  title,
  params: { status: 'ENDED', sort: 'slowest' },
  value: ({ durationMs }) => durationMs?.[name] ?? null,
  format: duration,
  order: name === 'p50' ? 'P50' : 'P95',
});

export const count = (title: string): Measure => ({
  name: 'count',
  title,
  params: {},
  value: (stats) => stats.count,
  format: whole,
  order: 'COUNT',
});

export const MEDIAN = percentile('p50', 'Median');
export const P95 = percentile('p95', '95th pct.');

export const TOKENS: Measure = {
  name: 'tokens',
  title: 'Tokens',
  params: { sort: 'costliest' },
  value: ({ usage }) => usage.totalTokens,
  format: compact,
  order: 'TOKENS',
};

export const COST: Measure = {
  name: 'cost',
  title: 'Cost',
  params: { sort: 'costliest' },
  value: ({ usage }) => usage.cost,
  format: cost,
  draw: ({ usage }) => <Cost of={usage} />,
  order: 'COST',
};

/** Of all that are no longer running. An abandoned run is no success, so it lowers this. */
export const SUCCESS: RunMeasure = {
  name: 'success',
  title: 'Succeeded',
  params: { status: 'NOT_RUNNING' },
  value: ({ count, running, succeeded }) => (count > running ? succeeded / (count - running) : null),
  format: percent,
  order: 'SUCCEEDED_SHARE',
};

export const meanScore = (name: string): RunMeasure => ({
  name: 'score',
  title: `Mean ${name}`,
  params: { score: name },
  value: ({ scores }) => scores.find((each) => each.name === name)?.mean ?? null,
  format: score,
});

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
