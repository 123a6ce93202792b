import { groupOf } from '../hot/runs/delegation.js';
import { runningUntil } from '../hot/runs/run-status.js';
import { isContext } from '../hot/spans/span-view.js';
import { TableEvents } from '../hot/table-events.js';
import { inventoryOfTables } from '../hot/table-inventory.js';
import type { Chunk } from '../part/chunk.js';
import type { Bounds } from '../part/index-part.js';
import { type Inventory, isSmall, takeInventory } from '../part/inventory.js';
import { pairsOf } from '../part/labels.js';
import { STATUSES } from '../part/status.js';
import type { Task } from '../task.js';
import type { ColumnSetName } from './archive.js';
import { keysOfSpan } from './chunks/unended-keys.js';
import { ColumnSetWriter } from './columns/column-set.js';
import { writeEventColumns } from './columns/event-columns.js';
import { writeRollupColumns } from './columns/rollup-columns.js';
import { writeRunColumns } from './columns/run-writer.js';
import { writeSpanColumns } from './columns/span-columns.js';
import { writeStreamColumns } from './columns/stream-columns.js';
import { type KnownTexts, writeSummaryColumns } from './columns/summary-columns.js';
import type { MetadataColumnName, MetadataContent, Summary } from './index-segment.js';
import { AWAITED, conflictKey, eventKey, KeysWriter, labelKey, runKey, threadKey, toolKey } from './keys.js';
import type { SegmentSource } from './segment-content.js';

const SLICE_EVENTS = 256;

/** Groups for one segment, as they were when a position was the head. */
export interface Choice {
  /** `erasedAt` is the position of the last erasure that changed one, or 0. */
  groups: { positions: number[]; erasedAt: number; chunk?: Chunk | undefined }[];
  asOf: number;
}

export function* writeColumnSets(
  content: SegmentSource,
  known?: KnownTexts,
): Task<Record<ColumnSetName, Buffer>> {
  const spans = yield* writeSpanColumns(content);
  return {
    events: yield* writeEventColumns(content),
    runs: yield* writeRunColumns(content),
    spans,
    ...(yield* writeStreamColumns(content)),
    summaries: yield* writeSummaryColumns(content, known),
    rollups: yield* writeRollupColumns(spans),
  };
}

/** Both are 0 if there are no values. */
const boundsOf = (values: readonly number[]): Bounds => [
  values.reduce((a, b) => Math.min(a, b), values[0] ?? 0),
  values.reduce((a, b) => Math.max(a, b), values[0] ?? 0),
];

function* inventoryOf({ tables }: SegmentSource): Task<Inventory> {
  if (!tables.cutFrom) return inventoryOfTables(tables);
  const own = { seesAll: false, sees: () => true, seesEvent: (row: number) => !isContext(tables, row) };
  return yield* takeInventory(new TableEvents(tables, own));
}

function* summaryOf(content: SegmentSource, { groups, asOf }: Choice, clock: number[]): Task<Summary> {
  const { tables, positions, rows, runs } = content;
  const { events, indexes, prices } = tables;
  const inventory = yield* inventoryOf(content);
  const statuses = runs.map((run) => run.statusAt(Infinity));
  return {
    asOf,
    prices: prices.id ?? '',
    clock,
    positions: [positions[0] as number, positions.at(-1) as number],
    timestamps: boundsOf(rows.map((row) => events.timestamp.get(row))),
    startedAt: boundsOf(runs.map((run) => run.startedAt)),
    lastActivityAt: boundsOf(runs.map((run) => run.lastActivityAt)),
    firstEnd: boundsOf(runs.map((run) => run.lastHeard))[0] || Number.MAX_SAFE_INTEGER,
    settledAt: boundsOf(runs.map(({ run }) => runningUntil(tables, run)))[1],
    statuses: STATUSES.map((status) => statuses.filter((each) => each === status).length),
    failures: indexes.failures.size,
    inventory: isSmall(inventory) ? inventory : null,
    chunks: tables.cutFrom && groups.map(({ chunk }) => chunk as Chunk),
  };
}

/** Each of its events must still be in the log. */
export function* writeMetadata(
  content: SegmentSource,
  choice: Choice,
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
  const chunkOfEvent = new Map<number, number>();
  for (const [group, { positions: list, erasedAt, chunk }] of choice.groups.entries()) {
    const members = chunk ? new Set<never>() : groupOf(tables.runOf(tables.rowAt(list[0] as number)));
    for (const { root, id } of members) {
      groupOfRun.set(root, group);
      keys.add(runKey(id as string), group);
    }
    for (const position of chunk ? list : []) chunkOfEvent.set(position, group);
    const lastRunOffset = Math.max(
      0,
      boundsOf([...members].map(({ firstPosition }) => firstPosition))[1] - first,
    );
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
  const groupOfRow = (row: number) =>
    tables.cutFrom ? chunkOfEvent.get(events.position.get(row)) : groupOfRun.get(events.run.get(row));
  /** Many of a chunk's events have the same of these keys. */
  const tagged = new Map<number, Set<number>>();
  const addOnce = (key: number, tag: number) => {
    const known = tagged.get(tag) ?? new Set();
    if (!known.has(key)) keys.add(key, tag);
    tagged.set(tag, known.add(key));
  };
  for (const [at, row] of rows.entries()) {
    const group = groupOfRow(row) as number;
    const [parent, receivedAt] = [events.parent.get(row), events.receivedAt.get(row)];
    offsets.push(events.position.get(row) - first);
    groups.push(group);
    if (receivedAt !== times.at(-1)) metadata.add({ commitRow: at, receivedAt });
    if (Number.isNaN(firstRows[group])) firstRows[group] = at;
    lastRows[group] = at;
    largest[group] = Math.max(largest[group] as number, events.bodyBytes.get(row));
    keys.add(eventKey(events.ids.get(row)), group);
    if (parent && groupOfRow(parent) !== group) addOnce(eventKey(events.ids.get(parent)), group | AWAITED);
    const chunk = choice.groups[group]?.chunk;
    if (chunk && tables.spans.startedBy.get(row))
      for (const key of keysOfSpan(tables, chunk.run, tables.spans.spanOf.get(row))) addOnce(key, group);
    if (at % SLICE_EVENTS === 0) yield;
  }
  for (const thread of indexes.byThread.keys()) shared.add(threadKey(events.names.text(thread) as string));
  for (const key of shared) keys.add(key);
  yield;
  return { keys: keys.finish(), metadata: yield* metadata.finish(yield* summaryOf(content, choice, clock)) };
}
