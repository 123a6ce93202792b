import type { Change } from '../trace/changes.js';
import { type RunDiff, type StepDiff, sectionsOf } from '../trace/diff.js';
import type { Figure } from '../trace/diff-figures.js';
import type { DiffLine } from '../trace/diff-text.js';
import { isRun, type TraceRow } from '../trace/read-trace.js';
import { samenessOf } from '../trace/sameness.js';
import { excerpt, paint } from './display.js';
import { formatCost, formatDuration, STATUS_COLOURS } from './figures.js';
import { printable } from './terminal.js';
import { describe, gapLines } from './trace-tree.js';

export interface DiffOptions {
  /** Whether long changes are written whole. */
  full?: boolean | undefined;
  /** Whether each step shows the ids of its spans. */
  ids?: boolean;
}

/** Without `full`: the lines of one side of a change, the characters of a changed piece, and the pieces of a line. */
const SHOWN = { lines: 20, characters: 400, pieces: 60 };
const INDENT = ' '.repeat(7);
const COLOURS = { '-': 'red', '+': 'green', ' ': 'dim' } as const;

const PERCENT = new Intl.NumberFormat('en', {
  style: 'percent',
  signDisplay: 'always',
  maximumSignificantDigits: 3,
});

function figureText({ name, change, ...amounts }: Figure, rowA: TraceRow, rowB: TraceRow): string {
  const show = (amount: number | null, row: TraceRow) => {
    if (amount === null) return 'none';
    if (name === 'cost') return formatCost(row.usage);
    return name === 'duration' ? formatDuration(amount) : amount.toLocaleString('en');
  };
  const verdict = change === null ? '' : paint('yellow', ` (${PERCENT.format(change)})`);
  return `${name} ${show(amounts.a, rowA)} → ${show(amounts.b, rowB)}${verdict}`;
}

function lineText({ mark, pieces }: DiffLine, full: boolean | undefined): string {
  const shown = full ? pieces : pieces.slice(0, SHOWN.pieces);
  const texts = shown.map(({ text, is }) => {
    const safe = full ? printable(text) : excerpt(text, SHOWN.characters);
    if (is === 'skipped') return paint('dim', safe);
    return paint(COLOURS[mark], is === 'changed' ? paint('bold', safe) : safe);
  });
  return `${paint(COLOURS[mark], mark)} ${texts.join('')}${shown.length < pieces.length ? '…' : ''}`;
}

function* changeLines(change: Change, full: boolean | undefined): Generator<string> {
  yield paint('cyan', `${change.field}:`);
  const counts = { '-': 0, '+': 0, ' ': 0 };
  let left = 0;
  for (const line of change.lines()) {
    if (full || ++counts[line.mark] <= SHOWN.lines) yield lineText(line, full);
    else left++;
  }
  if (left > 0) yield paint('dim', `  … ${left.toLocaleString('en')} more lines`);
}

function nameOf({ number, step: { row } }: StepDiff): string {
  if (isRun(row)) return number === 0 ? 'run' : 'delegate';
  return row.name === row.kind ? row.kind : `${row.kind} ${excerpt(row.name ?? '', 120)}`;
}

function heading(each: StepDiff, ids: boolean | undefined): string {
  const { a, b, number, figures, step } = each;
  const { status } = step.row;
  const notes =
    a && b
      ? figures.map((figure) => figureText(figure, a.row, b.row))
      : [
          a ? paint('red', 'only in A') : paint('green', 'only in B'),
          status !== 'SUCCEEDED' && paint(STATUS_COLOURS[status], status),
          step.row.usage.cost !== null && `cost ${formatCost(step.row.usage)}`,
        ];
  const spans = ids && number > 0 ? [a && `A=${printable(a.row.id)}`, b && `B=${printable(b.row.id)}`] : [];
  return [String(number || '').padStart(5), paint('bold', nameOf(each)), ...notes, ...spans]
    .filter(Boolean)
    .join('  ');
}

function verdictOf(diff: RunDiff): string {
  const { parting } = diff;
  if (!parting || parting.number === 0) return samenessOf(diff);
  const { a, b, changes, number } = parting;
  const what = a && b ? changes.map(({ field }) => field).join(', ') : `only in ${a ? 'A' : 'B'}`;
  return `They first part at step ${number}, ${nameOf(parting)}: ${what}.`;
}

/** A diff as lines of text. They are made as they are read, since a reader may want only the first. */
export function* drawDiff(diff: RunDiff, { full, ids }: DiffOptions = {}): Generator<string> {
  for (const [side, run] of [
    ['A', diff.a],
    ['B', diff.b],
  ] as const) {
    yield `${paint(side === 'A' ? 'red' : 'green', side)}  ${describe(run)}`;
    for (const line of gapLines(run)) yield `   ${line}`;
  }
  const totals = diff.totals.filter(({ a, b }) => (a ?? b) !== null);
  if (totals.length > 0) yield totals.map((figure) => figureText(figure, diff.a, diff.b)).join('  ');
  for (const { key, a = 'none', b = 'none' } of diff.labels)
    yield `label ${excerpt(key, 80)}: ${excerpt(a, 80)} → ${excerpt(b, 80)}`;
  yield '';
  yield paint('bold', verdictOf(diff));
  if (diff.isRough)
    yield 'The runs are so long and unlike that some steps are paired by their position alone.';
  yield '';
  for (const section of sectionsOf(diff)) {
    if (Array.isArray(section)) {
      const [first] = section as [StepDiff];
      const what =
        section.length === 1 ? `${nameOf(first)} is` : `${section.length.toLocaleString('en')} steps are`;
      yield paint('dim', `${String(first.number).padStart(5)}  ${what} the same`);
      continue;
    }
    yield heading(section, ids);
    for (const change of section.changes) for (const line of changeLines(change, full)) yield INDENT + line;
  }
}
