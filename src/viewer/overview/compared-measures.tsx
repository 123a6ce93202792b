import type { ComparedSideQuery, RunFiguresFragment } from '../generated/graphql.js';
import { cost } from '../ui/format.js';
import { Cost } from '../ui/parts.js';
import { MEDIAN, type Measure, meanScore, P95, SUCCESS } from './measures.js';

/** The runs of one value, and those of them that are no longer running and have a whole cost. */
export type Side = RunFiguresFragment & Pick<ComparedSideQuery, 'priced'>;

export interface ComparedMeasure extends Measure<Side> {
  rise: 'good' | 'bad';
  /** How many of the runs have the figure. */
  having(side: Side): number;
}

/** Two figures are of unlike sets if the shares of the runs that have them differ by more than this. */
const LIKE_SHARES = 0.1;

const perRun = (amount: number | null, { priced }: Side) => amount && amount / priced.count;
const ended = ({ count, running, abandoned }: Side) => count - running - abandoned;

const COST_PER_RUN: ComparedMeasure = {
  name: 'meanCost',
  title: 'Cost per run',
  params: { status: 'NOT_RUNNING', priced: 'yes', sort: 'costliest' },
  value: (side) => perRun(side.priced.usage.cost, side),
  format: cost,
  draw(side) {
    const { usage } = side.priced;
    return <Cost of={{ cost: perRun(usage.cost, side), estimatedCost: perRun(usage.estimatedCost, side) }} />;
  },
  rise: 'bad',
  having: ({ priced }) => priced.count,
};

export function comparedMeasures(sides: Side[]): ComparedMeasure[] {
  const scores = new Set(sides.flatMap(({ scores }) => scores.map(({ name }) => name)));
  return [
    { ...SUCCESS, rise: 'good', having: ({ count, running }) => count - running },
    { ...MEDIAN, rise: 'bad', having: ended },
    { ...P95, rise: 'bad', having: ended },
    COST_PER_RUN,
    ...[...scores].map(
      (name): ComparedMeasure => ({
        ...meanScore(name),
        rise: 'good',
        having: ({ scores }) => scores.find((each) => each.name === name)?.count ?? 0,
      }),
    ),
  ];
}

/** Why a measure of two sides allows no verdict, if it does not. */
export function unlikeness(measure: ComparedMeasure, a: Side, b: Side): string | null {
  if (Math.abs(measure.having(a) / a.count - measure.having(b) / b.count) > LIKE_SHARES)
    return 'One side has this figure for a much smaller share of its runs.';
  const isEstimated = ({ priced }: Side) => Boolean(priced.usage.estimatedCost);
  if (measure === COST_PER_RUN && isEstimated(a) !== isEstimated(b))
    return 'One side has reported costs, and the other estimates.';
  return null;
}
