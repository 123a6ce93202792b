import { type Colour, excerpt, paint } from '../../render/display.js';
import { formatDuration } from '../../render/figures.js';
import { printable } from '../../render/terminal.js';
import { type Check, type Verdict, verdictOf } from './checks.js';
import {
  type Case,
  type Comparison,
  type Figure,
  type Gap,
  type Measure,
  risesBy,
  type Values,
} from './comparison.js';

/** A list that only explains is cut after this many names. */
const NAMES_SHOWN = 5;
const COLOURS: Record<Verdict, Colour> = { passed: 'green', failed: 'red', undecided: 'yellow' };

const digits = (value: number, options: Intl.NumberFormatOptions = {}) =>
  value.toLocaleString('en', { maximumSignificantDigits: 4, ...options });
const percent = (share: number, options: Intl.NumberFormatOptions = {}) =>
  digits(share, { style: 'percent', ...options });
const counted = (count: number, noun: string) =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
const nameOf = ({ kind, name }: Measure) => (kind === 'score' ? `score ${printable(name)}` : name);

function some(names: string[]): string {
  const shown = names.slice(0, NAMES_SHOWN).map((name) => excerpt(name, 60));
  return shown.join(', ') + (names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : '');
}

function valueText({ kind }: Measure, value: number, costSign = ''): string {
  if (kind === 'duration') return formatDuration(value);
  return kind === 'success' ? percent(value) : costSign + digits(value);
}

function changeText({ kind }: Measure, { before, after }: Values): string {
  if (!risesBy(before, after) && !risesBy(after, before)) return 'none';
  const signed = { signDisplay: 'always' } as const;
  if (kind === 'score') return digits(after - before, signed);
  if (kind === 'success') return `${digits((after - before) * 100, signed)} points`;
  return before === 0 ? 'from zero' : percent(after / before - 1, signed);
}

function figureLines({ sides, figures }: Comparison): string[] {
  // As elsewhere, `~$` marks a cost of which a part is estimated.
  const isEstimated = sides.some(({ trials }) => trials.some((trial) => trial.isEstimated));
  const cellsOf = ({ measure, count, means }: Figure) => {
    const text = (value: number) =>
      valueText(measure, value, measure.kind === 'cost' && isEstimated ? '~$' : '');
    const values = means ? [text(means.before), text(means.after), changeText(measure, means)] : ['', '', ''];
    return [nameOf(measure), ...values, String(count)];
  };
  const rows = [
    ['mean', ...sides.map(({ value }) => printable(value)), 'change', 'cases'],
    ...figures.map(cellsOf),
  ];
  const width = (column: number) => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows.map((row) =>
    row
      .map((cell, column) => (column === 0 ? cell.padEnd(width(0)) : cell.padStart(width(column))))
      .join('  '),
  );
}

/** It ends with the newest run of each side, as `eventail diff` takes them. */
function caseLine({ name, values, runs }: Case): string {
  const changes = [...values]
    .filter(
      ([measure, pair]) =>
        ['success', 'score'].includes(measure.kind) && changeText(measure, pair) !== 'none',
    )
    .map(
      ([measure, { before, after }]) =>
        `${nameOf(measure)} ${valueText(measure, before)} → ${valueText(measure, after)}`,
    );
  const ids = printable(`runs ${runs.before[0]} ${runs.after[0]}`);
  return `  ${printable(name)}  ${changes.join(', ')}  ${paint('dim', ids)}`;
}

function gapLines(gaps: Gap[]): string[] {
  const subjects = new Map<string, string[]>();
  for (const { subject, reason, measure } of gaps) {
    const title = `of ${measure ? nameOf(measure) : 'all'}, ${printable(reason)}`;
    if (subjects.has(title)) subjects.get(title)?.push(subject);
    else subjects.set(title, [subject]);
  }
  return [...subjects].map(([title, names]) => `  ${title}: ${some(names)}`);
}

function ruleOf({ measure, limit }: Check): string {
  if (!measure) return `at most ${counted(limit, 'case')} may get worse`;
  const amount = {
    score: digits(limit),
    success: `${digits(limit * 100)} points`,
    cost: percent(limit),
    duration: percent(limit),
  };
  return `${nameOf(measure)} may ${measure.lowerIsBetter ? 'rise' : 'drop'} by ${amount[measure.kind]}`;
}

function checkLine(check: Check, { figures }: Comparison): string {
  const { verdict, skipped, culprits } = check;
  const notes = [
    verdict === 'failed' && `see ${some(culprits)}`,
    !check.measure &&
      !figures.some(({ measure }) => measure.kind === 'score') &&
      'by success alone: no run has a score',
    skipped > 0 && `${skipped} left out`,
    verdict === 'undecided' && skipped === 0 && 'no case to compare',
  ].filter(Boolean);
  return `  ${paint(COLOURS[verdict], verdict.padEnd(9))}  ${ruleOf(check)}${notes.length > 0 ? ` (${notes.join('; ')})` : ''}`;
}

function unreadLibraries({ sides }: Comparison): string[] {
  return [...new Set(sides.flatMap(({ trials }) => trials.flatMap((trial) => trial.unreadLibraries)))];
}

export function textReport(comparison: Comparison, checks: Check[]): string[] {
  const { sides, cases, gaps } = comparison;
  const those = (change: Case['change']) => cases.filter((each) => each.change === change);
  const section = (title: string, lines: string[]) =>
    lines.length > 0 ? ['', paint('bold', title), ...lines] : [];
  const runCounts = sides.map(
    ({ value, trials }) => `${counted(trials.length, 'run')} of ${printable(value)}`,
  );
  const tally = `${those('better').length} better, ${those('worse').length} worse, ${those('same').length} the same`;
  const unread = unreadLibraries(comparison);
  return [
    `${counted(cases.length, 'case')} in ${runCounts.join(' and ')}: ${tally}, ${those(null).length} not compared.`,
    '',
    ...figureLines(comparison),
    ...(unread.length > 0
      ? [`The cost leaves out any tokens of spans that were not understood, from ${some(unread)}.`]
      : []),
    ...section('Worse', those('worse').map(caseLine)),
    ...section('Better', those('better').map(caseLine)),
    ...section('Left out', gapLines(gaps)),
    ...section(
      'Checks',
      checks.map((check) => checkLine(check, comparison)),
    ),
  ];
}

export function jsonReport(comparison: Comparison, checks: Check[]): object {
  const { sides, cases, figures, gaps } = comparison;
  const keyOf = (measure?: Measure | null) =>
    measure?.kind === 'score' ? `score:${measure.name}` : (measure?.kind ?? null);
  const none = { before: null, after: null };
  return {
    before: sides[0].value,
    after: sides[1].value,
    verdict: verdictOf(checks),
    checks: checks.map((check) => ({ ...check, measure: keyOf(check.measure) ?? 'worse' })),
    means: figures.map(({ measure, count, means }) => ({
      measure: keyOf(measure),
      count,
      ...(means ?? none),
    })),
    cases: cases.map((each) => ({
      ...each,
      values: Object.fromEntries([...each.values].map(([measure, values]) => [keyOf(measure), values])),
    })),
    gaps: gaps.map((gap) => ({ ...gap, measure: keyOf(gap.measure) })),
    unreadLibraries: unreadLibraries(comparison),
  };
}
