import { HOLDERS_SCORE } from '../../../conventions/index.js';
import type { ScoreValue } from '../../part/listed-run.js';
import type { Run } from '../run.js';
import type { Tables } from '../tables.js';

/**
 * The rows of a run's latest score of each name, by name. A scoped token's user is not trusted, so that user's score
 * counts only under a name that nobody else has scored the run by.
 */
export function latestScores({ events }: Tables, run: Run, byTokensOnly = false): number[] {
  const latest = new Map<string, number>();
  const rows = run.scores?.toSorted(events.byTime.compare) ?? [];
  const others = byTokensOnly ? [] : rows.filter((row) => !events.is(row, HOLDERS_SCORE));
  for (const row of [...rows.filter((each) => events.is(each, HOLDERS_SCORE)), ...others])
    latest.set(events.names.text(events.name.get(row)) as string, row);
  return [...latest.keys()].sort().map((name) => latest.get(name) as number);
}

export function scoreValues({ events }: Tables, rows: readonly number[]): ScoreValue[] {
  return rows.map((row) => ({
    name: events.names.text(events.name.get(row)) as string,
    value: events.score.get(row),
    position: events.position.get(row),
  }));
}
