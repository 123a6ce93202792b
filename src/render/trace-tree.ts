import { isRun, type TraceRow } from '../trace/read-trace.js';
import { excerpt, paint } from './display.js';
import { formatCost, formatDuration, STATUS_COLOURS } from './figures.js';
import { printable } from './terminal.js';

/** Deeper rows are drawn at this depth, and say how deep they are. */
const DRAWN_DEPTH = 24;
const DURATION_WIDTH = 11;

/** Stands in the place of rows that are left out. */
export interface Fold {
  depth: number;
  note: string;
}

export interface TreeOptions {
  /** The lines to write under a row. */
  content?: ((row: TraceRow) => string[]) | undefined;
  /** Whether each span shows its id. A run always does. */
  ids?: boolean;
  /** Errors are cut to this many characters. Default: 200, and with `content` no limit. */
  errorLength?: number;
}

/** What a run or a span is, and how it went, on one line. */
export function describe(row: TraceRow, { content, ids, errorLength }: TreeOptions = {}): string {
  const { depth, kind, id, name, status, error, usage } = row;
  const heading = isRun(row)
    ? [printable(id), name && excerpt(name, 120)].filter(Boolean).join(': ')
    : excerpt(name ?? kind, 120);
  return [
    paint('dim', kind) + (heading === kind ? '' : ` ${paint('bold', heading)}`),
    ids && !isRun(row) && paint('dim', `id=${printable(id)}`),
    depth > DRAWN_DEPTH && paint('dim', `depth ${depth}`),
    usage.totalTokens !== null && `${usage.totalTokens.toLocaleString('en')} tokens`,
    usage.cost !== null && `cost ${formatCost(usage)}`,
    (depth === 0 || status !== 'SUCCEEDED') && paint(STATUS_COLOURS[status], status),
    error && paint('red', excerpt(error, errorLength ?? (content ? Number.POSITIVE_INFINITY : 200))),
  ]
    .filter(Boolean)
    .join('  ');
}

/** What a run's figures leave out. */
export function gapLines({ unpriced, unreadLibraries = [] }: TraceRow): string[] {
  const calls = unpriced === 1 ? '1 model call' : `${unpriced} model calls`;
  const libraries = unreadLibraries.map((name) => excerpt(name, 120)).join(', ');
  return [
    unpriced && `The cost leaves out ${calls} with no usage or no price.`,
    libraries && `No model call or tool was recognised in the spans of ${libraries}.`,
  ].flatMap((text) => (text ? paint('yellow', text) : []));
}

/** One line for each row: its duration, its branch and what it is. */
export function drawTree(rows: readonly (TraceRow | Fold)[], options: TreeOptions = {}): string[] {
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
    if ('note' in row) return [line('', branch, paint('dim', row.note))];
    return [
      line(row.durationMs === null ? '' : formatDuration(row.durationMs), branch, describe(row, options)),
      ...[...gapLines(row), ...(options.content?.(row) ?? [])].map((text) => line('', rails.join(''), text)),
    ];
  });
  return blocks.reverse().flat();
}
