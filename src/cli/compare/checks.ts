import { type Comparison, type Figure, type Measure, risesBy, type Values } from './comparison.js';

/** Shares are fractions, so 0.2 is 20%. */
export interface Thresholds {
  maxScoreDrop?: Map<string, number> | undefined;
  maxScoreRise?: Map<string, number> | undefined;
  maxSuccessDrop?: number | undefined;
  maxCostRise?: number | undefined;
  maxDurationRise?: number | undefined;
  maxWorse?: number | undefined;
}

/** A check is undecided if it would have to leave out too many cases, and those could change its result. */
export type Verdict = 'passed' | 'failed' | 'undecided';

export interface Check {
  /** Null for the check on how many cases got worse. */
  measure: Measure | null;
  limit: number;
  verdict: Verdict;
  /** How many cases and stray runs it leaves out. */
  skipped: number;
  /** The cases that go past the limit by themselves. */
  culprits: string[];
}

function limitOf({ kind, name }: Measure, thresholds: Thresholds): number | undefined {
  switch (kind) {
    case 'success':
      // Always checked, since a release that fails at once is cheap and quick.
      return thresholds.maxSuccessDrop ?? 0;
    case 'score':
      return thresholds.maxScoreDrop?.get(name) ?? thresholds.maxScoreRise?.get(name);
    case 'cost':
      return thresholds.maxCostRise;
    case 'duration':
      return thresholds.maxDurationRise;
  }
}

function exceeds({ kind, lowerIsBetter }: Measure, { before, after }: Values, limit: number): boolean {
  if (kind === 'cost' || kind === 'duration') return risesBy(before, after, before * limit);
  return lowerIsBetter ? risesBy(before, after, limit) : risesBy(after, before, limit);
}

/** There are no checks unless a threshold is given. Each score that they name must be one that some run has. */
export function runChecks(
  { cases, figures, gaps }: Comparison,
  thresholds: Thresholds,
  maxSkipped: number,
): Check[] {
  if (Object.values(thresholds).every((limit) => limit === undefined)) return [];

  /** A check on these figures is decided only if each has some cases, and few enough are left out of them. */
  function verdictOn(used: Figure[], hasFailed: boolean): Pick<Check, 'verdict' | 'skipped'> {
    const relevant = gaps.filter(
      (gap) => !gap.measure || used.some(({ measure }) => measure === gap.measure),
    );
    const skipped = new Set(relevant.map(({ subject }) => subject)).size;
    if (skipped > maxSkipped || used.some(({ count }) => count === 0))
      return { verdict: 'undecided', skipped };
    return { verdict: hasFailed ? 'failed' : 'passed', skipped };
  }

  const checks = figures.flatMap((figure): Check | [] => {
    const { measure, means } = figure;
    const limit = limitOf(measure, thresholds);
    if (limit === undefined) return [];
    const isPast = (values?: Values | null) => values != null && exceeds(measure, values, limit);
    const culprits = cases.filter(({ values }) => isPast(values.get(measure))).map(({ name }) => name);
    return { measure, limit, ...verdictOn([figure], isPast(means)), culprits };
  });

  const { maxWorse: limit } = thresholds;
  if (limit === undefined) return checks;
  const culprits = cases.filter(({ change }) => change === 'worse').map(({ name }) => name);
  const used = figures.filter(({ measure }) => measure.kind === 'success' || measure.kind === 'score');
  const { verdict, skipped } = verdictOn(used, false);
  // Unlike a mean, this count cannot be mended by the cases that are left out.
  return [
    ...checks,
    { measure: null, limit, verdict: culprits.length > limit ? 'failed' : verdict, skipped, culprits },
  ];
}

/** Null if there are no checks. */
export function verdictOf(checks: Check[]): Verdict | null {
  const bySeverity: Verdict[] = ['failed', 'undecided', 'passed'];
  return bySeverity.find((verdict) => checks.some((check) => check.verdict === verdict)) ?? null;
}
