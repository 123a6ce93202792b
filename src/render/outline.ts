// Chooses which rows of a long run to show, and folds the others.
import { failureKey, hasGoneWrong } from '../trace/failures.js';
import { isRun, type TraceRow } from '../trace/read-trace.js';
import { excerpt } from './display.js';
import type { Fold } from './trace-tree.js';

/** A loop has at most so many rows in a round, and is folded from so many rounds on. */
const LOOP = { rows: 24, rounds: 5 };
/** Of failures with the same name and error, the first few come before any row that went well. */
const LIKE_FAILURES = 3;
/** A row brings so many of the rows around it along. */
const ANCESTORS = 8;
const ROWS_AT_ENDS = 20;
const KINDS_IN_NOTE = 3;

/** A delegate's name is its request, which differs in each round. */
const shapeOf = (row: TraceRow) => (isRun(row) ? 'run' : `${row.kind} ${row.name}`);

/** Which rows lie in a loop, other than in its first and last round. */
function repeatsIn(rows: readonly TraceRow[]): boolean[] {
  const shapes = rows.map((row) => `${row.depth} ${shapeOf(row)}`);
  const repeats = rows.map(() => false);
  for (let period = 1; period <= LOOP.rows; period++) {
    let start = 0;
    for (let at = period; at <= rows.length; at++) {
      if (shapes[at] === shapes[at - period]) continue;
      if (at - start >= LOOP.rounds * period) repeats.fill(true, start + period, at - period);
      start = at - period + 1;
    }
  }
  return repeats;
}

/** The first, the last, the second, the last but one, and so on. */
function fromBothEnds(positions: number[]): number[] {
  return positions.map((_, index) => positions.at(index % 2 === 0 ? index / 2 : -(index + 1) / 2) as number);
}

/**
 * The positions of the rows that are worth showing, the most telling first: the two ends of the run, each kind of failure,
 * the other rows outside loops from both ends inwards, and last the failures that only repeat.
 */
export function byImportance(rows: readonly TraceRow[]): number[] {
  const repeats = repeatsIn(rows);
  const parents: number[] = [];
  const lastAtDepth: number[] = [];
  const counts = new Map<string, number>();
  const failures: number[][] = Array.from({ length: LIKE_FAILURES + 1 }, () => []);
  const plain: number[] = [];
  for (const [position, row] of rows.entries()) {
    parents.push(lastAtDepth[row.depth - 1] ?? 0);
    lastAtDepth[row.depth] = position;
    if (hasGoneWrong(row)) {
      const earlier = counts.get(failureKey(row)) ?? 0;
      counts.set(failureKey(row), earlier + 1);
      failures[Math.min(earlier, LIKE_FAILURES)]?.push(position);
    } else if (!repeats[position] || row.status !== 'SUCCEEDED') plain.push(position);
  }
  const repeated = failures.pop() as number[];
  const far = fromBothEnds(plain);
  const near = far.splice(0, ROWS_AT_ENDS);
  const ordered = new Set([0]);
  for (const position of [...near, ...failures.flatMap(fromBothEnds), ...far, ...fromBothEnds(repeated)]) {
    for (let at = position, count = 0; !ordered.has(at) && count <= ANCESTORS; count++) {
      ordered.add(at);
      at = parents[at] as number;
    }
  }
  return [...ordered];
}

function foldOf(rows: readonly TraceRow[], from: number, to: number): Fold {
  const counts = new Map<string, number>();
  let [failed, depth] = [0, Number.POSITIVE_INFINITY];
  for (const row of rows.slice(from, to)) {
    const what = shapeOf(row);
    counts.set(what, (counts.get(what) ?? 0) + 1);
    if (hasGoneWrong(row)) failed++;
    depth = Math.min(depth, row.depth);
  }
  const kinds = [...counts].sort(([, a], [, b]) => b - a);
  const parts = kinds.slice(0, KINDS_IN_NOTE).map(([what, count]) => `${count} × ${excerpt(what, 40)}`);
  if (kinds.length > KINDS_IN_NOTE) parts.push('and others');
  const range = to - from === 1 ? `row ${from}` : `rows ${from} to ${to - 1}`;
  return { depth, note: `… ${range}: ${parts.join(', ')}${failed > 0 ? `; ${failed} of them failed` : ''}` };
}

/** The rows at some positions, and a fold for each stretch of the others. */
export function foldedTo(rows: readonly TraceRow[], positions: readonly number[]): (TraceRow | Fold)[] {
  const folded: (TraceRow | Fold)[] = [];
  let next = 0;
  for (const position of [...positions.toSorted((a, b) => a - b), rows.length]) {
    if (position > next) folded.push(foldOf(rows, next, position));
    if (position < rows.length) folded.push(rows[position] as TraceRow);
    next = position + 1;
  }
  return folded;
}
