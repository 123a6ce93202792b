import type { ComponentChildren } from 'preact';
import type { Params } from '../data/route.js';
import type { RunFiguresFragment } from '../generated/graphql.js';
import { plural } from '../ui/format.js';
import {
  COST,
  count,
  Figure,
  MEDIAN,
  type Measure,
  OUTCOMES,
  outcome,
  P95,
  SUCCESS,
  TOKENS,
} from './measures.js';

export function Tiles({ stats, among }: { stats: RunFiguresFragment; among: Params }) {
  const figure = (measure: Measure<RunFiguresFragment>) => (
    <Figure measure={measure} of={stats} among={among} />
  );
  const tile = (label: string, measure: Measure<RunFiguresFragment>, note: ComponentChildren) => (
    <section class="card tile" aria-label={label}>
      <h2>{label}</h2>
      <strong>{figure(measure)}</strong>
      <p>{note}</p>
    </section>
  );
  const outcomes = (names: typeof OUTCOMES) =>
    names
      .filter((name) => stats[name] > 0)
      .map((name, index) => [index > 0 && ', ', figure(outcome(name)), ` ${name}`]);
  const unended = stats.running + stats.abandoned;
  return (
    <div class="tiles">
      {tile('Runs', count('Runs'), [
        stats.running > 0 && [outcomes(['running']), '. '],
        'A delegate counts with its caller.',
      ])}
      {tile('Succeeded', SUCCESS, [
        outcomes(OUTCOMES.filter((name) => name !== 'running')),
        stats.count === stats.running ? 'No run has ended.' : '.',
        stats.running > 0 && ' Leaves out the running.',
      ])}
      {tile('Median duration', MEDIAN, [
        stats.durationMs && ['95% took at most ', figure(P95), '. '],
        unended > 0 && `Leaves out ${plural(unended, 'run')} with no end.`,
      ])}
      {tile('Cost', COST, [
        stats.usage.totalTokens === null ? 'No tokens were reported. ' : [figure(TOKENS), ' tokens. '],
        stats.usage.estimatedCost ? '≈ marks estimates, in US dollars. ' : '',
        stats.unpriced > 0 && `Leaves out ${plural(stats.unpriced, 'model call')} with no price.`,
      ])}
    </div>
  );
}
