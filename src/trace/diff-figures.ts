import { isRun, type TraceRow } from './read-trace.js';

export interface Figure {
  name: 'duration' | 'tokens' | 'cost';
  a: number | null;
  b: number | null;
  /** From A to B, as a fraction of A. Null if the difference is small, or if the figures are not complete. */
  change: number | null;
}

/** A step's figure is worth a mention if one run's is so many times the other's. A run's is at any difference. */
const STEP_RATIOS = { duration: 2, tokens: 1.25, cost: 1.25 };
/** Durations differ by less than this between any two runs. */
const JITTER = { ms: 1000, ratio: 1.25 };

function figuresOf(a: TraceRow, b: TraceRow, leastRatios?: typeof STEP_RATIOS): Figure[] {
  const figure = (name: Figure['name'], ofA: number | null, ofB: number | null): Figure => {
    if (!ofA || ofB === null || ofA === ofB) return { name, a: ofA, b: ofB, change: null };
    const ratio = Math.max(ofA / ofB, ofB / ofA);
    const isJitter = name === 'duration' && (Math.abs(ofA - ofB) < JITTER.ms || ratio < JITTER.ratio);
    const isSmall = isJitter || ratio < (leastRatios?.[name] ?? 1);
    return { name, a: ofA, b: ofB, change: isSmall ? null : ofB / ofA - 1 };
  };
  return [
    figure('duration', a.durationMs, b.durationMs),
    figure('tokens', a.usage.totalTokens, b.usage.totalTokens),
    figure('cost', a.usage.cost, b.usage.cost),
  ];
}

/** A run that is under way, if only in a delegate, or whose cost leaves out calls, would look cheaper than it is. */
export function totalsOf(rowsA: readonly TraceRow[], rowsB: readonly TraceRow[]): Figure[] {
  const runs = [rowsA[0], rowsB[0]] as [TraceRow, TraceRow];
  const withDelegates = [...rowsA, ...rowsB].filter(isRun);
  const isRunning = withDelegates.some(({ status }) => status === 'RUNNING');
  const hasUnpriced = withDelegates.some(({ unpriced }) => unpriced);
  return figuresOf(...runs).map((figure) =>
    isRunning || (hasUnpriced && figure.name === 'cost') ? { ...figure, change: null } : figure,
  );
}

/** The figures of two calls that have changed by much. */
export function notableFigures(a: TraceRow, b: TraceRow): Figure[] {
  return figuresOf(a, b, STEP_RATIOS).filter(({ change }) => change !== null);
}
