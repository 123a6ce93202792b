import type { TraceRow } from '../trace/read-trace.js';
import { excerpt, paint } from './display.js';
import { formatCost, formatDuration, STATUS_COLOURS } from './figures.js';
import { contentLines } from './span-content.js';

/** Deeper rows are drawn at this depth, and say how deep they are. */
const DRAWN_DEPTH = 24;
const DURATION_WIDTH = 11;

function describe({ depth, kind, id, name, status, error, usage, labels }: TraceRow, full: boolean): string {
  // A span can be of the kind "run" too, but only a run has labels.
  const heading = labels ? [id, name].filter(Boolean).join(': ') : (name ?? kind);
  return [
    paint('dim', kind) + (heading === kind ? '' : ` ${paint('bold', excerpt(heading, 120))}`),
    depth > DRAWN_DEPTH && paint('dim', `depth ${depth}`),
    usage.totalTokens !== null && `${usage.totalTokens.toLocaleString('en')} tokens`,
    usage.cost !== null && `cost ${formatCost(usage)}`,
    (depth === 0 || status !== 'SUCCEEDED') && paint(STATUS_COLOURS[status], status),
    error && paint('red', excerpt(error, full ? Number.POSITIVE_INFINITY : 200)),
  ]
    .filter(Boolean)
    .join('  ');
}

/** What a run's figures leave out. */
function gapLines({ unpriced, unreadLibraries = [] }: TraceRow): string[] {
  const calls = unpriced === 1 ? '1 model call' : `${unpriced} model calls`;
  const libraries = unreadLibraries.map((name) => excerpt(name, 120)).join(', ');
  return [
    unpriced && `The cost leaves out ${calls} with no usage or no price.`,
    libraries && `No model call or tool was recognised in the spans of ${libraries}.`,
  ].flatMap((text) => (text ? paint('yellow', text) : []));
}

/** One line for each row: its duration, its branch and what it is. With `full`, its content follows. */
export function drawTree(rows: readonly TraceRow[], full: boolean): string[] {
  // From the bottom up, it is known at each depth whether a sibling follows.
  const follows: boolean[] = [];
  const blocks = rows.toReversed().map((row) => {
    const depth = Math.min(row.depth, DRAWN_DEPTH);
    const rails = Array.from({ length: depth + 1 }, (_, level) => (follows[level + 1] ? '│  ' : '   '));
    const branch = depth === 0 ? '' : rails.slice(0, depth - 1).join('') + (follows[depth] ? '├─ ' : '└─ ');
    follows.length = depth;
    follows[depth] = true;
    const line = (duration: string, drawing: string, text: string) =>
      `${duration.padStart(DURATION_WIDTH)}  ${paint('dim', drawing)}${text}`;
    return [
      line(row.durationMs === null ? '' : formatDuration(row.durationMs), branch, describe(row, full)),
      ...[...gapLines(row), ...(full ? contentLines(row) : [])].map((text) => line('', rails.join(''), text)),
    ];
  });
  return blocks.reverse().flat();
}
