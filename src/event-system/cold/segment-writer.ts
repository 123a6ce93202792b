import { groupOf } from '../hot/runs/delegation.js';
import { runningUntil } from '../hot/runs/run-status.js';
import { inventoryOfTables } from '../hot/table-inventory.js';
import type { Bounds } from '../part/index-part.js';
import { isSmall } from '../part/inventory.js';
import { pairsOf } from '../part/labels.js';
import { STATUSES } from '../part/status.js';
import type { Task } from '../task.js';
import type { ColumnSetName } from './archive.js';
import { ColumnSetWriter } from './columns/column-set.js';
import { writeEventColumns } from './columns/event-columns.js';
import { writeRollupColumns } from './columns/rollup-columns.js';
import { writeRunColumns } from './columns/run-writer.js';
import { writeSpanColumns } from './columns/span-columns.js';
import { writeStreamColumns } from './columns/stream-columns.js';
import type { MetadataColumnName, MetadataContent, Summary } from './index-segment.js';
import { AWAITED, conflictKey, eventKey, KeysWriter, labelKey, runKey, threadKey, toolKey } from './keys.js';
import type { SegmentSource } from './segment-content.js';

const SLICE_EVENTS = 256;

/** Groups for one segment, as they were when a position was the head. */
export interface Choice {
  /** `erasedAt` is the position of the last erasure that changed one, or 0. */
  groups: { positions: number[]; erasedAt: number }[];
  asOf: number;
}

export function* writeColumnSets(content: SegmentSource): Task<Record<ColumnSetName, Buffer>> {
  const spans = yield* writeSpanColumns(content);
  return {
    events: yield* writeEventColumns(content),
    runs: yield* writeRunColumns(content),
    spans,
    ...(yield* writeStreamColumns(content)),
    rollups: yield* writeRollupColumns(spans),
  };
}

const boundsOf = (values: readonly number[]): Bounds => [
  values.reduce((a, b) => Math.min(a, b)),
  values.reduce((a, b) => Math.max(a, b)),
];

function summaryOf({ tables, positions, runs }: SegmentSource, asOf: number, clock: number[]): Summary {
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
export function* writeMetadata(
  content: SegmentSource,
  { groups: chosen, asOf }: Choice,
  clock: number[],
): Task<MetadataContent> {
  const { tables, positions, rows, runs } = content;
  const { events, indexes } = tables;
  const first = positions[0] as number;
  const metadata = new ColumnSetWriter<MetadataColumnName>(['offset', 'commitRow', 'receivedAt']);
  const keys = new KeysWriter();
  /** Keys that need no group, each once. */
  const shared = new Set<number>();

  const groupOfRun = new Map<number, number>();
  for (const [group, { positions: list, erasedAt }] of chosen.entries()) {
    const members = groupOf(tables.runOf(tables.rowAt(list[0] as number)));
    for (const { root, id } of members) {
      groupOfRun.set(root, group);
      keys.add(runKey(id as string), group);
    }
    const lastRunOffset = boundsOf([...members].map(({ firstPosition }) => firstPosition))[1] - first;
    metadata.add({
      events: list.length,
      runs: members.size,
      lastOrigin: lastRunOffset,
      erasedAt,
      firstRow: Number.NaN,
      lastRow: 0,
      largestBody: 0,
    });
    if (group % SLICE_EVENTS === 0) yield;
  }
  for (const { labels } of runs) for (const [key, value] of pairsOf(labels)) shared.add(labelKey(key, value));
  for (const { conflicts } of runs) for (const [key] of conflicts) shared.add(conflictKey(key));
  for (const tool of indexes.byTool.keys()) shared.add(toolKey(events.names.text(tool) as string));

  const [firstRows, lastRows, largest] = [
    metadata.column('firstRow'),
    metadata.column('lastRow'),
    metadata.column('largestBody'),
  ];
  const [offsets, groups, times] = [
    metadata.column('offset'),
    metadata.column('family'),
    metadata.column('receivedAt'),
  ];
  const threads = new Set<number>();
  for (const [at, row] of rows.entries()) {
    const group = groupOfRun.get(events.run.get(row)) as number;
    const [parent, receivedAt] = [events.parent.get(row), events.receivedAt.get(row)];
    offsets.push(events.position.get(row) - first);
    groups.push(group);
    if (receivedAt !== times.at(-1)) metadata.add({ commitRow: at, receivedAt });
    if (Number.isNaN(firstRows[group])) firstRows[group] = at;
    lastRows[group] = at;
    largest[group] = Math.max(largest[group] as number, events.bodyBytes.get(row));
    threads.add(events.threadOf(row));
    keys.add(eventKey(events.ids.get(row)), group);
    if (parent && groupOfRun.get(events.run.get(parent)) !== group)
      keys.add(eventKey(events.ids.get(parent)), group | AWAITED);
    if (at % SLICE_EVENTS === 0) yield;
  }
  for (const thread of threads) if (thread) shared.add(threadKey(events.names.text(thread) as string));
  for (const key of shared) keys.add(key);
  yield;
  return { keys: keys.finish(), metadata: yield* metadata.finish(summaryOf(content, asOf, clock)) };
}
