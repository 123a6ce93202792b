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
import type { Volume } from '../index-segment.js';
import type { Content } from '../segment-content.js';
import { Sheet, SheetWriter } from './column-set.js';

/** These have a value for each event of the spine, after one for row 0. */
type OfEvent = 'timestamp' | 'type' | 'agent' | 'thread' | 'threadTiming' | 'tool' | 'bodyBytes';
type OfFailure = 'failure' | 'original' | 'run' | 'pattern' | 'failedAgent' | 'failedTool';
type Name = OfEvent | OfFailure;

const SLICE_EVENTS = 2048;

export function* writeEventSheet({ tables, rows }: Content): Task<Buffer> {
  const { events, indexes } = tables;
  const sheet = new SheetWriter<Name>(['timestamp', 'failure', 'original', 'run']);
  const [timestamp, type, agent, thread, threadTiming, tool, bodyBytes] = [
    sheet.column('timestamp'),
    sheet.column('type'),
    sheet.column('agent'),
    sheet.column('thread'),
    sheet.column('threadTiming'),
    sheet.column('tool'),
    sheet.column('bodyBytes'),
  ];
  const numbers: number[] = [];
  const text = (name: number) => {
    numbers[name] ??= sheet.text(events.names.text(name));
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
    sheet.add({
      failure: failure.position,
      original: failure.original,
      run: failure.run,
      pattern: sheet.text(failure.pattern),
      failedAgent: sheet.text(failure.agentName),
      failedTool: sheet.text(failure.toolName),
    }),
  );
  return yield* sheet.finish();
}

/** What scans need of a volume's events. Its rows are in log order, and count from 1. */
export class EventSheet {
  readonly bytes: number;
  readonly sheet: Sheet<Name>;
  readonly events: ScannedColumns;
  readonly tool: IntColumn;
  /** Whether some of its events had left the log when it was worked out. */
  readonly hasGaps: boolean;
  readonly inLogOrder: RowList;
  #inTimeOrder: RowList | undefined;

  constructor(
    readonly volume: Volume,
    content: Buffer,
  ) {
    const sheet = new Sheet<Name>(content);
    const ints = (name: Name) => IntColumn.of(sheet.decode(name, Int32Array));
    const { offsets, first } = volume;
    const [rows, positions] = [new Int32Array(offsets.length), new Float64Array(offsets.length + 1)];
    for (let at = 0; at < offsets.length; at++) {
      rows[at] = at + 1;
      positions[at + 1] = first + (offsets[at] as number);
    }
    const [position, timestamp] = [FloatColumn.of(positions), FloatColumn.of(sheet.column('timestamp'))];
    const types = sheet.decode('type', Int32Array);
    this.events = {
      names: { find: (text) => sheet.find(text), text: (name) => sheet.texts[name] ?? null },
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
    this.sheet = sheet;
    this.bytes = sheet.bytes;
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

  /** With the families that were present at an epoch of the shelf. */
  at(epoch: number): SheetEvents {
    return new SheetEvents(this, epoch);
  }
}

export class SheetEvents implements EventSource {
  readonly events: ScannedColumns;

  constructor(
    private readonly of: EventSheet,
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
    const { volume } = this.of;
    return this.events.type.get(row) !== 0 && volume.has(volume.familyOfRow[row - 1] as number, this.epoch);
  }

  /** A selection of one run, or of one event's relatives, is answered by that family and never comes here. */
  plan({ filter, head, order: wanted, within, timing }: Selection): Task<Plan> {
    const { of, events } = this;
    const order = wanted === 'TIMESTAMP' ? events.byTime : events.byPosition;
    const rows =
      within && 'positions' in within && within.positions.map((position) => of.volume.rowAt(position) + 1);
    const all = () => (wanted === 'TIMESTAMP' ? of.inTimeOrder : of.inLogOrder);
    const list = rows ? RowList.of(rows.filter(Boolean).sort(order.compare)) : all();
    const matches = headerMatcher(this, filter, head, timing);
    return ready({ order, lists: [list], exact: false, matches, isCurrent: () => true });
  }

  /** @param runs The origins of the only runs to look at. */
  *scanFailures(
    filter: CompiledFilter,
    head: number,
    runs: ReadonlySet<number> | null,
    visit: (failure: Failure) => void,
  ): Task<void> {
    const { sheet, volume } = this.of;
    const { timestamp, type, names } = this.events;
    const matches = headerMatcher(this, filter, head);
    const found = new Map<number, Failure>();
    for (const [at, position] of sheet.column('failure').entries()) {
      const number = (name: Name) => sheet.column(name)[at] as number;
      const row = volume.rowAt(position) + 1;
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
}
