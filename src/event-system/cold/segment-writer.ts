import { familyOf } from '../hot/runs/delegation.js';
import { runningUntil } from '../hot/runs/run-status.js';
import { inventoryOfTables } from '../hot/table-inventory.js';
import type { Bounds } from '../part/index-part.js';
import { isSmall } from '../part/inventory.js';
import { pairsOf } from '../part/labels.js';
import { STATUSES } from '../part/status.js';
import type { Task } from '../task.js';
import type { SheetName } from './archive.js';
import { SheetWriter } from './columns/column-set.js';
import { writeEventSheet } from './columns/event-columns.js';
import { writeTotalSheet } from './columns/rollup-columns.js';
import { writeRunSheet } from './columns/run-writer.js';
import { writeSpanSheet } from './columns/span-columns.js';
import { writeStreamSheet } from './columns/stream-columns.js';
import type { SpineColumn, SpineContent, Summary } from './index-segment.js';
import { AWAITED, conflictKey, eventKey, KeysWriter, labelKey, runKey, threadKey, toolKey } from './keys.js';
import type { Content } from './segment-content.js';

const SLICE_EVENTS = 256;

/** Families for one volume, as they were when a position was the head. */
export interface Choice {
  /** `erasedAt` is the position of the last erasure that changed one, or 0. */
  families: { positions: number[]; erasedAt: number }[];
  asOf: number;
}

export function* writeSheets(content: Content): Task<Record<SheetName, Buffer>> {
  const spans = yield* writeSpanSheet(content);
  return {
    events: yield* writeEventSheet(content),
    runs: yield* writeRunSheet(content),
    spans,
    streams: yield* writeStreamSheet(content),
    totals: yield* writeTotalSheet(spans),
  };
}

const boundsOf = (values: readonly number[]): Bounds => [
  values.reduce((a, b) => Math.min(a, b)),
  values.reduce((a, b) => Math.max(a, b)),
];

function summaryOf({ tables, positions, runs }: Content, asOf: number, clock: number[]): Summary {
  const { events, indexes, prices } = tables;
  const inventory = inventoryOfTables(tables);
  const statuses = runs.map((run) => run.statusAt(Infinity));
  return {
    asOf,
    prices: prices.id ?? '',
    clock,
    positions: [positions[0] as number, positions.at(-1) as number],
    timestamps: [events.timestamp.get(indexes.byTime.first), events.timestamp.get(indexes.byTime.last)],
    startedAt: boundsOf(runs.map((run) => run.startedAt)),
    lastActivityAt: boundsOf(runs.map((run) => run.lastActivityAt)),
    firstEnd: boundsOf(runs.map((run) => run.lastHeard))[0],
    settledAt: boundsOf(runs.map(({ run }) => runningUntil(tables, run)))[1],
    statuses: STATUSES.map((status) => statuses.filter((each) => each === status).length),
    failures: indexes.failures.size,
    inventory: isSmall(inventory) ? inventory : null,
  };
}

/** Each of its events must still be in the log. */
export function* writeSpine(
  content: Content,
  { families: chosen, asOf }: Choice,
  clock: number[],
): Task<SpineContent> {
  const { tables, positions, rows, runs } = content;
  const { events, indexes } = tables;
  const first = positions[0] as number;
  const spine = new SheetWriter<SpineColumn>(['offset', 'commitRow', 'receivedAt']);
  const keys = new KeysWriter();
  /** Keys that need no family, each once. */
  const shared = new Set<number>();

  const familyOfRun = new Map<number, number>();
  for (const [family, { positions: list, erasedAt }] of chosen.entries()) {
    const members = familyOf(tables.runOf(tables.rowAt(list[0] as number)));
    for (const { root, id } of members) {
      familyOfRun.set(root, family);
      keys.add(runKey(id as string), family);
    }
    const lastOrigin = boundsOf([...members].map(({ origin }) => origin))[1] - first;
    spine.add({
      events: list.length,
      runs: members.size,
      lastOrigin,
      erasedAt,
      firstRow: Number.NaN,
      lastRow: 0,
      largestBody: 0,
    });
    if (family % SLICE_EVENTS === 0) yield;
  }
  for (const { labels } of runs) for (const [key, value] of pairsOf(labels)) shared.add(labelKey(key, value));
  for (const { conflicts } of runs) for (const [key] of conflicts) shared.add(conflictKey(key));
  for (const tool of indexes.byTool.keys()) shared.add(toolKey(events.names.text(tool) as string));

  const [firstRows, lastRows, largest] = [
    spine.column('firstRow'),
    spine.column('lastRow'),
    spine.column('largestBody'),
  ];
  const [offsets, families, times] = [
    spine.column('offset'),
    spine.column('family'),
    spine.column('receivedAt'),
  ];
  const threads = new Set<number>();
  for (const [at, row] of rows.entries()) {
    const family = familyOfRun.get(events.run.get(row)) as number;
    const [parent, receivedAt] = [events.parent.get(row), events.receivedAt.get(row)];
    offsets.push(events.position.get(row) - first);
    families.push(family);
    if (receivedAt !== times.at(-1)) spine.add({ commitRow: at, receivedAt });
    if (Number.isNaN(firstRows[family])) firstRows[family] = at;
    lastRows[family] = at;
    largest[family] = Math.max(largest[family] as number, events.bodyBytes.get(row));
    threads.add(events.threadOf(row));
    keys.add(eventKey(events.ids.get(row)), family);
    if (parent && familyOfRun.get(events.run.get(parent)) !== family)
      keys.add(eventKey(events.ids.get(parent)), family | AWAITED);
    if (at % SLICE_EVENTS === 0) yield;
  }
  for (const thread of threads) if (thread) shared.add(threadKey(events.names.text(thread) as string));
  for (const key of shared) keys.add(key);
  yield;
  return { keys: keys.finish(), spine: yield* spine.finish(summaryOf(content, asOf, clock)) };
}
