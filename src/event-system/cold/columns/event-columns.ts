import { type CompiledFilter, compileFilter } from '../../../events/filter.js';
import { FloatColumn, IntColumn } from '../../columns/column.js';
import { Order } from '../../columns/order.js';
import { RowList } from '../../columns/row-list.js';
import { scanFailures } from '../../hot/failures.js';
import { TableEvents } from '../../hot/table-events.js';
import { eachRowBody } from '../../part/event-scan.js';
import type { Failure, ScannedColumns } from '../../part/event-source.js';
import { type EventSource, headerMatcher, type Plan, type Selection } from '../../part/event-source.js';
import { ready, type Task } from '../../task.js';
import type { IndexSegment } from '../index-segment.js';
import type { SegmentSource } from '../segment-content.js';
import { ColumnSet, ColumnSetWriter } from './column-set.js';

/** These have a value for each event of the segment, after one for row 0. */
type OfEvent = 'timestamp' | 'type' | 'agent' | 'thread' | 'threadTiming' | 'tool' | 'bodyBytes';
type OfFailure = 'failure' | 'original' | 'run' | 'pattern' | 'failedAgent' | 'failedTool';
type Name = OfEvent | OfFailure;

const SLICE_EVENTS = 2048;

export function* writeEventColumns({ tables, rows }: SegmentSource): Task<Buffer> {
  const { events, indexes } = tables;
  const columns = new ColumnSetWriter<Name>(['timestamp', 'failure', 'original', 'run']);
  const [timestamp, type, agent, thread, threadTiming, tool, bodyBytes] = [
    columns.column('timestamp'),
    columns.column('type'),
    columns.column('agent'),
    columns.column('thread'),
    columns.column('threadTiming'),
    columns.column('tool'),
    columns.column('bodyBytes'),
  ];
  const numbers: number[] = [];
  const text = (name: number) => {
    numbers[name] ??= columns.text(events.names.text(name));
    return numbers[name];
  };
  // An event that has left the log has the row 0, and so no type.
  for (const row of [0, ...rows]) {
    timestamp.push(events.timestamp.get(row || indexes.all.first));
    type.push(text(events.type.get(row)));
    agent.push(text(events.agent.get(row)));
    thread.push(text(events.listedThread.get(row)));
    threadTiming.push(events.threadTiming.get(row));
    tool.push(text(indexes.toolOf(row)));
    if (bodyBytes.push(events.bodyBytes.get(row)) % SLICE_EVENTS === 0) yield;
  }
  yield* scanFailures(new TableEvents(tables), compileFilter(null), Infinity, null, (failure) =>
    columns.add({
      failure: failure.position,
      original: failure.original,
      run: failure.run,
      pattern: columns.text(failure.pattern),
      failedAgent: columns.text(failure.agentName),
      failedTool: columns.text(failure.toolName),
    }),
  );
  return yield* columns.finish();
}

/** What scans need of a segment's events. Its rows are in log order, and count from 1. */
export class EventColumns {
  readonly bytes: number;
  readonly columns: ColumnSet<Name>;
  readonly events: ScannedColumns;
  readonly tool: IntColumn;
  /** Whether some of its events had left the log when it was worked out. */
  readonly hasGaps: boolean;
  readonly inLogOrder: RowList;
  #inTimeOrder: RowList | undefined;

  constructor(
    readonly segment: IndexSegment,
    content: Buffer,
  ) {
    const columns = new ColumnSet<Name>(content);
    const ints = (name: Name) => IntColumn.of(columns.decode(name, Int32Array));
    const { offsets, first } = segment;
    const [rows, positions] = [new Int32Array(offsets.length), new Float64Array(offsets.length + 1)];
    for (let at = 0; at < offsets.length; at++) {
      rows[at] = at + 1;
      positions[at + 1] = first + (offsets[at] as number);
    }
    const [position, timestamp] = [FloatColumn.of(positions), FloatColumn.of(columns.column('timestamp'))];
    const types = columns.decode('type', Int32Array);
    this.events = {
      names: { find: (text) => columns.find(text), text: (name) => columns.texts[name] ?? null },
      position,
      timestamp,
      type: IntColumn.of(types),
      agent: ints('agent'),
      listedThread: ints('thread'),
      threadTiming: ints('threadTiming'),
      bodyBytes: ints('bodyBytes'),
      byPosition: new Order(position, null),
      byTime: new Order(position, timestamp),
    };
    this.columns = columns;
    this.bytes = columns.bytes;
    this.tool = ints('tool');
    this.hasGaps = types.includes(0, 1);
    this.inLogOrder = RowList.over(rows);
  }

  get inTimeOrder(): RowList {
    this.#inTimeOrder ??= RowList.over(
      Int32Array.from(this.inLogOrder.toArray().sort(this.events.byTime.compare)),
    );
    return this.#inTimeOrder;
  }

  /** With the groups that were present at an epoch of the cold index. */
  at(epoch: number): ColdEvents {
    return new ColdEvents(this, epoch);
  }
}

export class ColdEvents implements EventSource {
  readonly events: ScannedColumns;

  constructor(
    private readonly of: EventColumns,
    private readonly epoch: number,
  ) {
    this.events = of.events;
  }

  toolOf(row: number): number {
    return this.of.tool.get(row);
  }

  record(): null {
    return null;
  }

  shows(row: number): boolean {
    const { segment } = this.of;
    return this.events.type.get(row) !== 0 && segment.has(segment.groupOfRow[row - 1] as number, this.epoch);
  }

  /** A selection of one whole run, or of one event's relatives, is answered by that group and never comes here. */
  plan({ filter, head, order: wanted, within, timing }: Selection): Task<Plan> {
    const { of, events } = this;
    const order = wanted === 'TIMESTAMP' ? events.byTime : events.byPosition;
    const rows =
      within && 'positions' in within && within.positions.map((position) => of.segment.rowAt(position) + 1);
    const all = () => (wanted === 'TIMESTAMP' ? of.inTimeOrder : of.inLogOrder);
    const list = rows ? RowList.of(rows.filter(Boolean).sort(order.compare)) : all();
    const matches = this.#matcher(filter, head, timing);
    return ready({ order, lists: [list], exact: false, matches, isCurrent: () => true });
  }

  /** @param runs The first positions of the only runs to look at. */
  *scanFailures(
    filter: CompiledFilter,
    head: number,
    runs: ReadonlySet<number> | null,
    visit: (failure: Failure) => void,
  ): Task<void> {
    const { columns, segment } = this.of;
    const { timestamp, type, names } = this.events;
    const matches = this.#matcher(filter, head);
    const found = new Map<number, Failure>();
    for (const [at, position] of columns.column('failure').entries()) {
      const number = (name: Name) => columns.column(name)[at] as number;
      const row = segment.rowAt(position) + 1;
      if (!matches(row) || runs?.has(number('run')) === false) continue;
      found.set(row, {
        position,
        original: number('original'),
        run: number('run'),
        timestamp: timestamp.get(row),
        pattern: names.text(number('pattern')) as string,
        agentName: names.text(number('failedAgent')),
        toolName: names.text(number('failedTool')),
      });
    }
    const { matchesBody } = filter;
    if (matchesBody) {
      yield* eachRowBody(this, [...found.keys()], (row, body) => {
        if (matchesBody(body, names.text(type.get(row)) as string)) visit(found.get(row) as Failure);
      });
    } else for (const failure of found.values()) visit(failure);
  }

  #matcher(filter: CompiledFilter, head: number, timing?: Selection['timing']): (row: number) => boolean {
    const { groupOfRow, summary } = this.of.segment;
    const matches = headerMatcher(this, filter, head, timing);
    const { chunks } = summary;
    if (filter.runId === null || !chunks) return matches;
    return (row) => matches(row) && chunks[groupOfRow[row - 1] as number]?.runId === filter.runId;
  }
}
