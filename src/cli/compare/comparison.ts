import type { Trial } from './sides.js';

export type Repeats = 'mean' | 'latest';

export interface Side {
  /** The value of the label that is compared. */
  value: string;
  /** The newest first. */
  trials: Trial[];
}

/** Something that is measured of each run. */
export interface Measure {
  kind: 'success' | 'score' | 'cost' | 'duration';
  /** A score's name, or else the kind. */
  name: string;
  lowerIsBetter: boolean;
}

export interface Values {
  before: number;
  after: number;
}

/** One value of the label by which runs are paired. */
export interface Case {
  name: string;
  /** The ids of its runs on each side. */
  runs: { before: string[]; after: string[] };
  /** The measures that all its runs have. */
  values: Map<Measure, Values>;
  /** By its success and scores. It is worse if any of them is, whatever the others did. */
  change: 'better' | 'worse' | 'same' | null;
}

/** What keeps a case, or a run that belongs to none, out of the figures. */
export interface Gap {
  /** The case's name, or the run's id. */
  subject: string;
  reason: string;
  /** The one figure that it is kept out of. Without it, all. */
  measure?: Measure;
}

export interface Figure {
  measure: Measure;
  /** How many cases have the measure on both sides. */
  count: number;
  /** Over those cases; null if there is none. */
  means: Values | null;
}

export interface Comparison {
  sides: [Side, Side];
  cases: Case[];
  figures: Figure[];
  gaps: Gap[];
}

export interface ComparisonOptions {
  caseKey: string;
  /** What to do with several runs of a case on one side. Without it, such a case is a gap. */
  repeats: Repeats | undefined;
  lowerIsBetter: string[];
}

/** Means that differ by less than this share differ by rounding. */
const ROUNDING = 1e-9;

const mean = (values: number[]) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** Whether the rise from one value to another is more than is allowed. */
export function risesBy(from: number, to: number, allowed = 0): boolean {
  return to - from - allowed > ROUNDING * Math.max(Math.abs(from), Math.abs(to));
}

function measuresOf(sides: Side[], { lowerIsBetter }: ComparisonOptions): Measure[] {
  const given = sides.flatMap(({ trials }) => trials.flatMap(({ scores }) => [...scores.keys()]));
  const score = (name: string): Measure => ({
    kind: 'score',
    name,
    lowerIsBetter: lowerIsBetter.includes(name),
  });
  return [
    { kind: 'success', name: 'success', lowerIsBetter: false },
    ...[...new Set(given)].sort().map(score),
    { kind: 'cost', name: 'cost', lowerIsBetter: true },
    { kind: 'duration', name: 'duration', lowerIsBetter: true },
  ];
}

/** A finished run's value, or else the words for what it has instead. */
function valueIn(trial: Trial, { kind, name }: Measure): number | string {
  switch (kind) {
    case 'success':
      // A run that was abandoned or cancelled counts as a failure, or a crash would raise the rate.
      return trial.status === 'SUCCEEDED' ? 1 : 0;
    case 'score':
      return trial.scores.get(name) ?? 'no score';
    case 'cost':
      return trial.unpriced > 0 ? 'unpriced model calls' : (trial.cost ?? 'no cost');
    case 'duration':
      return trial.durationMs ?? 'no end';
  }
}

/** Why one side's runs of a case cannot be compared at all, if that is so. */
function obstacleIn(trials: Trial[], repeats: Repeats | undefined): string | undefined {
  if (trials.length === 0) return 'no run';
  if (trials.some(({ status }) => status === 'RUNNING')) return 'still running';
  if (trials.some(({ status }) => status === 'PAUSED')) return 'paused';
  return trials.length > 1 && !repeats ? 'several runs, and no --repeats,' : undefined;
}

/** Words such as `no score for 1.4.0`, from what each side has in place of a value. Empty if neither lacks one. */
function reasonOf(sides: Side[], problems: (string | undefined)[]): string {
  if (problems[0] && problems[0] === problems[1]) return `${problems[0]} on both sides`;
  return sides
    .flatMap(({ value }, side) => (problems[side] ? `${problems[side]} for ${value}` : []))
    .join(' and ');
}

function changeIn(values: Case['values']): Case['change'] {
  let change: Case['change'] = 'same';
  for (const [{ kind, lowerIsBetter }, { before, after }] of values) {
    if (kind !== 'success' && kind !== 'score') continue;
    const [from, to] = lowerIsBetter ? [after, before] : [before, after];
    if (risesBy(to, from)) return 'worse';
    if (risesBy(from, to)) change = 'better';
  }
  return change;
}

/** Pairs two sides' runs by case. Each case weighs the same, and each figure is over the same cases on both sides. */
export function compare(sides: [Side, Side], options: ComparisonOptions): Comparison {
  const { caseKey, repeats } = options;
  const measures = measuresOf(sides, options);
  const gaps: Gap[] = [];
  const pairs = new Map<string, [Trial[], Trial[]]>();
  for (const side of [0, 1] as const) {
    for (const trial of sides[side].trials) {
      if (trial.caseName === undefined) {
        gaps.push({ subject: `run ${trial.id}`, reason: `no label ${caseKey}` });
        continue;
      }
      const pair = pairs.get(trial.caseName) ?? [[], []];
      if (repeats !== 'latest' || pair[side].length === 0) pair[side].push(trial);
      pairs.set(trial.caseName, pair);
    }
  }

  function caseOf([name, pair]: [string, [Trial[], Trial[]]]): Case {
    const runs = { before: pair[0].map(({ id }) => id), after: pair[1].map(({ id }) => id) };
    const values: Case['values'] = new Map();
    const obstacle = reasonOf(
      sides,
      pair.map((trials) => obstacleIn(trials, repeats)),
    );
    if (obstacle) {
      gaps.push({ subject: name, reason: obstacle });
      return { name, runs, values, change: null };
    }
    for (const measure of measures) {
      const read = pair.map((trials) => trials.map((trial) => valueIn(trial, measure)));
      const reason = reasonOf(
        sides,
        read.map((side) => side.find((value) => typeof value === 'string')),
      );
      if (reason) gaps.push({ subject: name, reason, measure });
      else values.set(measure, { before: mean(read[0] as number[]), after: mean(read[1] as number[]) });
    }
    return { name, runs, values, change: changeIn(values) };
  }

  const byName = new Intl.Collator('en', { numeric: true }).compare;
  const cases = [...pairs].sort(([a], [b]) => byName(a, b)).map(caseOf);
  const figures = measures.map((measure) => {
    const all = cases.flatMap(({ values }) => values.get(measure) ?? []);
    const means = {
      before: mean(all.map(({ before }) => before)),
      after: mean(all.map(({ after }) => after)),
    };
    return { measure, count: all.length, means: all.length > 0 ? means : null };
  });
  return { sides, cases, figures, gaps };
}
