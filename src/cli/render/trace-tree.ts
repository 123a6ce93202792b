import type { Status } from '../generated/graphql.js';
import { type Colour, excerpt, paint } from './display.js';

/** A run or a span, in a list that is in depth-first order. */
export interface TraceRow {
  depth: number;
  kind: string;
  name: string;
  status: Status;
  error: string | null;
  durationMs: number | null;
  usage: { totalTokens: number | null; cost: number | null };
}

/** Deeper rows are drawn at this depth, and say how deep they are. */
const DRAWN_DEPTH = 24;

const STATUS_COLOURS: Record<Status, Colour> = {
  RUNNING: 'cyan',
  SUCCEEDED: 'green',
  FAILED: 'red',
  CANCELLED: 'yellow',
  ABANDONED: 'yellow',
  PAUSED: 'magenta',
};

export function formatDuration(milliseconds: number): string {
  if (milliseconds < 9.995) return `${milliseconds.toFixed(2)} ms`;
  if (milliseconds < 999.5) return `${Math.round(milliseconds)} ms`;
  if (milliseconds < 59_995) return `${(milliseconds / 1000).toFixed(2)} s`;
  const seconds = Math.round(milliseconds / 1000);
  const minutes = Math.floor(seconds / 60);
  return minutes < 60
    ? `${minutes} min ${seconds % 60} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

function describe({ depth, kind, name, status, error, usage: { totalTokens, cost } }: TraceRow): string {
  return [
    paint('dim', kind) + (name === kind ? '' : ` ${paint('bold', excerpt(name, 120))}`),
    depth > DRAWN_DEPTH && paint('dim', `depth ${depth}`),
    totalTokens !== null && `${totalTokens.toLocaleString('en')} tokens`,
    cost !== null && `cost ${Number(cost.toPrecision(6))}`,
    (depth === 0 || status !== 'SUCCEEDED') && paint(STATUS_COLOURS[status], status),
    error && paint('red', excerpt(error, 200)),
  ]
    .filter(Boolean)
    .join('  ');
}

/** One line for each row: its duration, its branch and what it is. */
export function drawTree(rows: readonly TraceRow[]): string[] {
  // From the bottom up, it is known at each depth whether a sibling follows.
  const follows: boolean[] = [];
  const lines = rows.toReversed().map((row) => {
    const depth = Math.min(row.depth, DRAWN_DEPTH);
    let branch = '';
    for (let level = 1; level < depth; level++) branch += follows[level] ? '│  ' : '   ';
    if (depth > 0) branch += follows[depth] ? '├─ ' : '└─ ';
    follows.length = depth;
    follows[depth] = true;
    const duration = row.durationMs === null ? '' : formatDuration(row.durationMs);
    return `${duration.padStart(11)}  ${paint('dim', branch)}${describe(row)}`;
  });
  return lines.reverse();
}
