import type { WorkVisitor } from '../../part/work.js';
import type { Task } from '../../task.js';
import type { HotSnapshot } from '../hot-snapshot.js';
import type { TableRun } from '../runs/table-run.js';
import type { Tables } from '../tables.js';
import { TableWork } from './table-work.js';

const SLICE_SPANS = 256;

/**
 * Visits the work of some runs.
 * @param snapshot Of a scan that goes on to their chunks.
 */
export function* scanWorkOf(
  tables: Tables,
  runs: Iterable<TableRun>,
  visit: WorkVisitor,
  snapshot: HotSnapshot | null = null,
): Task<void> {
  const chosen: number[] = [];
  let looked = 0;
  for (const { run } of runs) {
    yield* tables.updater.updateInSlices(run);
    if (!run.isDropped)
      for (const span of [run.root, ...tables.spans.descendantsOf(run.root)]) chosen.push(span);
    if (++looked % SLICE_SPANS === 0) yield;
  }
  yield* scanSpans(tables, chosen, snapshot, visit);
}

/** Visits the work of all runs that a snapshot takes from the hot index. */
export function scanAllWork(tables: Tables, snapshot: HotSnapshot, visit: WorkVisitor): Task<void> {
  return scanSpans(tables, null, snapshot, visit);
}

/** @param chosen The rows of spans and roots; null for all. */
function* scanSpans(
  tables: Tables,
  chosen: readonly number[] | null,
  snapshot: HotSnapshot | null,
  visit: WorkVisitor,
): Task<void> {
  const { spans, updater } = tables;
  const count = chosen ? chosen.length : spans.rows.highest;
  const work = new TableWork(tables);
  const sees = (row: number) => !snapshot || snapshot.seesAll || snapshot.seesEvent(row);
  // A span keeps its row for life, so counting through the rows meets each once, whatever changes meanwhile.
  for (let index = 0; index < count; index++) {
    if (index % SLICE_SPANS === SLICE_SPANS - 1) yield;
    const span = chosen ? (chosen[index] as number) : index + 1;
    let run = tables.runOfSpan(span);
    for (; run && !run.upToDate; run = tables.runOfSpan(span)) yield* updater.updateInSlices(run);
    if (!run || snapshot?.sees(run) === false) continue;
    if (run.root === span) {
      for (const piece of work.looseUsageOf(run)) if (piece > 0 || sees(-piece)) visit(work, piece);
    } else if (!spans.isCopy(span) && sees(spans.start.get(span))) visit(work, span);
  }
}
