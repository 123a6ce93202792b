import { badInput } from '../../core/errors.js';
import { firstIndex } from '../../core/first-index.js';
import type { Parts } from '../cold/parts.js';
import type { Run } from '../hot/run.js';
import { type SpanView, spanRow, viewSpanOf } from '../hot/spans/span-view.js';
import { TableWork } from '../hot/spans/table-work.js';
import type { Work } from '../part/work.js';
import type { Meter, Task } from '../task.js';
import { type SpanFilter, type SpanMatcher, scanWorkOfRuns } from './span-search.js';

export interface SpanPageRequest {
  filter: SpanFilter | null;
  size: number;
  /** The position of the start of the span after which the page begins. */
  after: number | null;
  meter?: Meter | undefined;
}

export interface SpanPage {
  spans: SpanView[];
  /** How many matches come before the page. */
  before: number;
  total: number;
}

export const foreignCursor = () => badInput('"after" must be a cursor from an earlier page of this list.');

const METERED_SPANS = 4096;

/** The time and position of the start of each span from the top down to one. Depth first is the order of these. */
type Path = number[];

function pathOf(work: Work, piece: number): Path {
  const path: Path = [];
  for (let span = piece; span !== 0; span = work.around(span))
    path.push(work.position(span), work.startedAt(span));
  return path.reverse();
}

function comparePaths(a: Path, b: Path): number {
  for (let at = 0; at < a.length && at < b.length; at++)
    if (a[at] !== b[at]) return (a[at] as number) - (b[at] as number);
  return a.length - b.length;
}

function* pathAt(parts: Parts, run: Run, position: number): Task<Path> {
  const { tables } = yield* parts.at(position);
  const row = tables.rowAt(position);
  const span = row && tables.runOf(row).id === run.id ? yield* spanRow(tables, tables.record(row)) : 0;
  if (tables.spans.start.get(span) === 0) throw foreignCursor();
  return pathOf(new TableWork(tables), span);
}

/**
 * A page of the spans of a run that is cut into chunks, depth first. It scans their columns, and loads only the chunks
 * on the page.
 * @param parent Only the spans directly inside the one that starts at this position.
 */
export function* pageAcrossChunks(
  parts: Parts,
  run: Run,
  { size, after, meter }: SpanPageRequest,
  { matcher, parent }: { matcher?: SpanMatcher | null; parent?: number },
): Task<SpanPage> {
  const from = after === null ? null : yield* pathAt(parts, run, after);
  const page: Path[] = [];
  let [before, total, looked] = [0, 0, 0];
  yield* scanWorkOfRuns(parts, [run], (work, piece) => {
    if (++looked % METERED_SPANS === 0) meter?.(METERED_SPANS);
    if (work.status(piece, matcher?.at ?? 0) === null || matcher?.matches(work, piece) === false) return;
    if (parent !== undefined && (work.around(piece) === 0 || work.position(work.around(piece)) !== parent))
      return;
    total++;
    const path = pathOf(work, piece);
    if (from && comparePaths(path, from) <= 0) before++;
    else if (page.length < size || (size > 0 && comparePaths(path, page.at(-1) as Path) < 0)) {
      page.splice(
        firstIndex(page.length, (at) => comparePaths(page[at] as Path, path) > 0),
        0,
        path,
      );
      if (page.length > size) page.pop();
    }
  });
  const spans: SpanView[] = [];
  for (const position of page.map((path) => path.at(-1) as number)) {
    const { tables } = yield* parts.at(position);
    const view = yield* viewSpanOf(tables, tables.rowAt(position));
    if (view) spans.push(view);
  }
  return { spans, before, total };
}
