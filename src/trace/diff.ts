// Two runs, aligned by their steps. `eventail diff`, the MCP tool `diff_runs` and the viewer all show this.
import { align, type Pair } from './align.js';
import { type Change, Changes } from './changes.js';
import { type Figure, notableFigures, totalsOf } from './diff-figures.js';
import { type Mask, maskFor } from './noise.js';
import { isRun, type TraceRow } from './read-trace.js';
import { isCall, type Step, stepRowsOf, stepsOf } from './steps.js';

export type StepDiff = Pair<Step> & {
  /** Its place in the alignment, from 0 for the runs themselves. */
  number: number;
  /** B's step, or A's if B has none. */
  step: Step;
  /** For a step that one run lacks, its content. */
  changes: Change[];
  /** Those of a model's or tool's call that have changed by much. */
  figures: Figure[];
};

export interface RunDiff {
  a: TraceRow;
  b: TraceRow;
  labels: { key: string; a: string | undefined; b: string | undefined }[];
  totals: Figure[];
  /** The first is that of the runs themselves. */
  steps: StepDiff[];
  /** Where the runs first part. Undefined if they do and say the same. */
  parting: StepDiff | undefined;
  /** Whether the runs were so long and unlike that some steps were paired by their position alone. */
  isRough: boolean;
}

/** How far apart two calls that ran at the same time are still looked for. */
const SWAP_DISTANCE = 64;
const SLICE_MS = 10;

const masked = (step: Step, field: string) => step.fields.get(field)?.masked ?? '';
const kindOf = ({ row }: Step) => (isRun(row) ? 'delegate' : row.kind);
const nameKey = (step: Step) => `${kindOf(step)} ${masked(step, 'name')}`;
const callKey = (step: Step) => `${nameKey(step)}\n${masked(step, 'arguments')}`;

/** From strict to loose. Any model stands for any other, and so does an agent, but a tool only for itself. */
const KEYS = [
  (step: Step) =>
    ['tool calls', 'answer', 'result', 'status'].reduce(
      (key, name) => `${key}\n${masked(step, name)}`,
      callKey(step),
    ),
  (step: Step) => `${step.depth} ${callKey(step)}`,
  callKey,
  nameKey,
  (step: Step) => (step.row.kind === 'agent' ? 'agent' : nameKey(step)),
];

/** Gives other work a turn whenever this has run for a while, in a server or a page alike. */
function pacer(): () => Promise<void> | undefined {
  let since = performance.now();
  const rest = async () => {
    await new Promise((resolve) => setTimeout(resolve));
    since = performance.now();
  };
  return () => (performance.now() - since > SLICE_MS ? rest() : undefined);
}

function overlap({ row: one }: Step, { row: other }: Step): boolean {
  const endOf = (row: TraceRow) => Date.parse(row.startedAt) + (row.durationMs ?? Number.POSITIVE_INFINITY);
  return Date.parse(one.startedAt) < endOf(other) && Date.parse(other.startedAt) < endOf(one);
}

/** Calls that ran at the same time may begin in any order. This pairs those that the alignment left single for that. */
function pairSwapped(pairs: Pair<Step>[]): Pair<Step>[] {
  const taken = new Set<Pair<Step>>();
  const result: Pair<Step>[] = [];
  for (const [index, pair] of pairs.entries()) {
    if (taken.has(pair)) continue;
    const [side, otherSide] = pair.a ? (['a', 'b'] as const) : (['b', 'a'] as const);
    const own = pair[side] as Step;
    const later =
      pair[otherSide] || own.row.kind !== 'tool' ? [] : pairs.slice(index + 1, index + SWAP_DISTANCE);
    const partner = later.find((each, distance) => {
      const other = each[otherSide];
      if (!other || each[side] || taken.has(each) || other.row.name !== own.row.name) return false;
      const crossed = later.slice(0, distance).flatMap(({ a, b }) => (a && b ? [{ a, b }] : []));
      return (
        crossed.length > 0 &&
        crossed.every((both) => overlap(both[side], own) || overlap(both[otherSide], other))
      );
    });
    if (partner) taken.add(partner);
    result.push({ ...pair, ...partner } as Pair<Step>);
  }
  return result;
}

function labelsOf(a: TraceRow, b: TraceRow, maskA: Mask, maskB: Mask): RunDiff['labels'] {
  const [ofA, ofB] = [new Map(Object.entries(a.labels ?? {})), new Map(Object.entries(b.labels ?? {}))];
  return [...new Set([...ofA.keys(), ...ofB.keys()])]
    .map((key) => ({ key, a: ofA.get(key), b: ofB.get(key) }))
    .filter((label) => (label.a && maskA(label.a)) !== (label.b && maskB(label.b)));
}

/** What a step gives comes after all the steps inside it, so a difference in those is the earlier one. */
function partingOf(steps: StepDiff[]): StepDiff | undefined {
  let around: StepDiff | undefined;
  for (const each of steps) {
    if (around && each.step.depth <= around.step.depth) break;
    if (!each.a || !each.b || each.changes.some(({ isInput }) => isInput)) return each;
    if (each.changes.length > 0) around = each;
  }
  return around;
}

/**
 * @param rowsA A trace with its content, as `readTrace` gives it.
 * @param exact Whether ids and readings of the clock count as differences too.
 */
export async function diffRuns(
  rowsA: readonly TraceRow[],
  rowsB: readonly TraceRow[],
  { exact = false } = {},
): Promise<RunDiff> {
  const pause = pacer();
  const maskOf = (rows: readonly TraceRow[]): Mask => (exact ? (text) => text : maskFor(rows));
  const [maskA, maskB] = [maskOf(rowsA), maskOf(rowsB)];
  const stepRows = stepRowsOf(rowsA, rowsB);
  const [runA, ...stepsA] = await stepsOf(rowsA, stepRows, maskA, pause);
  const [runB, ...stepsB] = await stepsOf(rowsB, stepRows, maskB, pause);
  if (!runA || !runB) throw new TypeError('A trace begins with its run.');
  const { pairs, isRough } = await align(stepsA, stepsB, KEYS, pause);

  const changes = new Changes(maskA, maskB);
  const steps: StepDiff[] = [];
  for (const pair of [{ a: runA, b: runB }, ...pairSwapped(pairs)]) {
    await pause();
    const { a, b } = pair;
    const figures = a && b && isCall(b.row) ? notableFigures(a.row, b.row) : [];
    steps.push({ ...pair, number: steps.length, step: b ?? (a as Step), changes: changes.of(pair), figures });
  }

  const labels = labelsOf(runA.row, runB.row, maskA, maskB);
  return {
    a: runA.row,
    b: runB.row,
    labels,
    totals: totalsOf(rowsA, rowsB),
    steps,
    parting: partingOf(steps),
    isRough,
  };
}

export function isSame({ a, b, changes, figures }: StepDiff): boolean {
  return Boolean(a && b) && changes.length + figures.length === 0;
}

/** The steps for showing: each that differs by itself, and those between them in a list that can be folded. */
export function sectionsOf({ steps }: RunDiff): (StepDiff | StepDiff[])[] {
  const sections: (StepDiff | StepDiff[])[] = [];
  for (const each of steps) {
    const last = sections.at(-1);
    if (!isSame(each)) sections.push(each);
    else if (Array.isArray(last)) last.push(each);
    else if (each.number > 0) sections.push([each]);
  }
  return sections;
}
