import type { PriceList } from '../../conventions/index.js';
import type { Header } from '../header.js';
import type { TableRun } from '../hot/runs/table-run.js';
import { listed } from '../hot/runs/table-run.js';
import { Tables } from '../hot/tables.js';
import type { Task } from '../task.js';
import { waitFor } from '../task.js';
import type { Archive } from './archive.js';
import type { ChunkContext } from './chunks/chunk-context.js';

const SLICE_EVENTS = 256;
const FETCH_EVENTS = 2000;

/** What a segment is written from. Its groups are read from the log anew, so nothing changes under the writing. */
export interface SegmentSource {
  tables: Tables;
  /** For each event in log order, its position, and its row in the tables or 0 if it has left the log. */
  positions: Float64Array;
  rows: number[];
  /** In the order of their starts. A segment of chunks has none. */
  runs: TableRun[];
}

function* addAll(tables: Tables, headers: readonly (Header | null)[]): Task<void> {
  for (const [index, header] of headers.entries()) {
    if (header) tables.add(header);
    if (index % SLICE_EVENTS === SLICE_EVENTS - 1) yield;
  }
}

/** Tables of these events alone, with their spans and labels up to date. */
export function* tablesOf(
  headers: readonly Header[],
  prices: PriceList,
  context?: ChunkContext,
): Task<Tables> {
  const tables = new Tables(prices, true);
  yield* addAll(tables, headers);
  yield* bringUpToDate(tables, context);
  return tables;
}

function* bringUpToDate(tables: Tables, context: ChunkContext | undefined): Task<void> {
  context?.applyTo(tables);
  yield* context ? tables.updater.updateAll() : tables.runIndex.refresh();
}

/** @param context If the groups are chunks. */
export function* readGroups(
  archive: Archive,
  unsorted: readonly number[],
  prices: PriceList,
  context?: ChunkContext,
): Task<SegmentSource> {
  const positions = Float64Array.from(context?.around(unsorted) ?? unsorted).sort();
  const tables = new Tables(prices, true);
  tables.sizes = archive.sizes;
  const rows: number[] = [];
  for (let from = 0; from < positions.length; from += FETCH_EVENTS) {
    const headers = yield* waitFor(() =>
      archive.headers(Array.from(positions.subarray(from, from + FETCH_EVENTS))),
    );
    yield* addAll(tables, headers);
    const added = tables.indexes.all.slice(
      { time: 0, position: (positions[from] as number) - 1 },
      tables.events.byPosition,
      Infinity,
    );
    let next = 0;
    for (const header of headers) rows.push(header ? (added[next++] as number) : 0);
  }
  yield* bringUpToDate(tables, context);
  if (context) {
    const isOwn = (_: number, at: number) => !context.positions.has(positions[at] as number);
    return { tables, positions: positions.filter(isOwn), rows: rows.filter(isOwn), runs: [] };
  }
  const { runIndex } = tables;
  const runs = runIndex.all.toArray().map((row) => listed(tables, runIndex.runAt(row)));
  return { tables, positions, rows, runs };
}
