import type { Line } from './span-tree.js';

// Which lines of a waterfall are drawn. Lines come depth first.

/** The ids of the lines around one. */
export function linesAround(lines: readonly Line[], id: string | undefined): Set<string> {
  const around = new Set<string>();
  let index = id === undefined ? -1 : lines.findIndex((line) => line.id === id);
  for (let depth = lines[index]?.depth ?? 0; depth > 0; index--) {
    const line = lines[index] as Line;
    if (line.depth >= depth) continue;
    around.add(line.id);
    depth = line.depth;
  }
  return around;
}

/** An operation that went well, and is neither a top span nor a link to a delegate. */
export function isPlumbing({ span, depth, delegated }: Line): boolean {
  const ordinary = span?.status === 'SUCCEEDED' || span?.status === 'RUNNING';
  return ordinary && span.kind === 'OPERATION' && depth > 0 && !delegated && span.childRuns.length === 0;
}

/** Leaves out some lines. What was inside them moves up. */
export function without(lines: readonly Line[], hides: (line: Line) => boolean): Line[] {
  const kept: Line[] = [];
  /** For each depth, the depth at which its lines are drawn. */
  const drawnAt = [0];
  for (const line of lines) {
    const depth = drawnAt[line.depth] as number;
    const hidden = hides(line);
    drawnAt[line.depth + 1] = hidden ? depth : depth + 1;
    if (!hidden) kept.push({ ...line, depth });
  }
  for (const [index, line] of kept.entries()) line.hasChildren = (kept[index + 1]?.depth ?? 0) > line.depth;
  return kept;
}

/** Leaves out all that lies inside the folded lines. */
export function fold(lines: readonly Line[], folded: ReadonlySet<string>): Line[] {
  let deepest = Number.POSITIVE_INFINITY;
  return lines.filter(({ id, depth }) => {
    if (depth > deepest) return false;
    deepest = folded.has(id) ? depth : Number.POSITIVE_INFINITY;
    return true;
  });
}
