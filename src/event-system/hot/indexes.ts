import { FAILURE, namesTool } from '../../conventions/index.js';
import { RowList } from '../columns/row-list.js';
import { TimeRanges } from '../columns/time-ranges.js';
import { EARLY, type EventTable, NAMES_LATE } from './event-table.js';
import type { Run } from './run.js';

/** Rows in log order, by the number of a name. */
export type NameIndex = Map<number, RowList>;

/** The lists that queries start from. All but `byTime` are in log order. */
export class Indexes {
  readonly all = new RowList();
  readonly byTime = new RowList();
  /** A table that holds only a few runs goes without. */
  readonly timeRanges: TimeRanges | null;
  readonly failures = new RowList();
  readonly byType: NameIndex = new Map();
  readonly byAgent: NameIndex = new Map();
  readonly byThread: NameIndex = new Map();
  readonly byTool: NameIndex = new Map();
  /** Each agent's latest timestamp. Erasing drops it, and it is worked out again when asked for. */
  readonly #lastSeen = new Map<number, number>();
  readonly #events: EventTable;

  constructor(events: EventTable, isSmall: boolean) {
    this.timeRanges = isSmall ? null : new TimeRanges();
    this.#events = events;
  }

  /** The tool that an event concerns, or 0. */
  toolOf(row: number): number {
    const name = this.#events.name.get(row);
    return name && namesTool(this.#events.typeOf(row)) ? name : 0;
  }

  lastSeen(agent: number): number {
    let latest = this.#lastSeen.get(agent);
    if (latest === undefined) {
      const rows = this.byAgent.get(agent)?.toArray() ?? [];
      latest = rows.reduce((time, row) => Math.max(time, this.#events.timestamp.get(row)), -Infinity);
      this.#lastSeen.set(agent, latest);
    }
    return latest;
  }

  add(row: number): void {
    const events = this.#events;
    const agent = events.agent.get(row);
    this.all.insert(row, events.byPosition);
    this.byTime.insert(row, events.byTime);
    this.timeRanges?.add(events.position.get(row), events.timestamp.get(row));
    if (events.flags.get(row) & FAILURE) this.failures.insert(row, events.byPosition);
    this.#push(this.byType, events.type.get(row), row);
    this.#push(this.byAgent, agent, row);
    this.#push(this.byTool, this.toolOf(row), row);
    const seen = this.#lastSeen.get(agent) ?? (this.byAgent.get(agent)?.size === 1 ? -Infinity : Infinity);
    if (events.timestamp.get(row) > seen) this.#lastSeen.set(agent, events.timestamp.get(row));
  }

  /** Lists a run's new event under a thread. If it is the first to name one, the run's earlier events follow. */
  addToThread(run: Run, row: number): void {
    const events = this.#events;
    const ofRun = events.threadOf(run.firstThreadRow);
    this.#listUnder(events.threadOf(row) || ofRun, row);
    if (row !== run.firstThreadRow) return;
    for (const earlier of run.byPosition.toArray()) {
      if (events.listedThread.get(earlier)) continue;
      this.#listUnder(ofRun, earlier);
      events.threadTiming.set(earlier, EARLY);
      events.threadTiming.set(row, NAMES_LATE);
    }
  }

  /** @param rows In log order. */
  removeAll(rows: readonly number[]): void {
    const events = this.#events;
    this.all.removeAll(rows, events.byPosition);
    this.byTime.removeAll(rows.toSorted(events.byTime.compare), events.byTime);
    this.failures.removeAll(
      rows.filter((row) => events.is(row, FAILURE)),
      events.byPosition,
    );
    this.#pullAll(this.byType, rows, (row) => events.type.get(row));
    this.#pullAll(this.byAgent, rows, (row) => events.agent.get(row));
    this.#pullAll(this.byThread, rows, (row) => events.listedThread.get(row));
    this.#pullAll(this.byTool, rows, (row) => this.toolOf(row));
    for (const row of rows) {
      const agent = events.agent.get(row);
      events.listedThread.set(row, 0);
      if (this.#lastSeen.get(agent) === events.timestamp.get(row)) this.#lastSeen.delete(agent);
    }
  }

  #pullAll(index: NameIndex, rows: readonly number[], nameOf: (row: number) => number): void {
    const byName = new Map<number, number[]>();
    for (const row of rows) {
      const name = nameOf(row);
      if (name !== 0 && !byName.get(name)?.push(row)) byName.set(name, [row]);
    }
    for (const [name, own] of byName) {
      const list = index.get(name) as RowList;
      if (list.size === own.length) index.delete(name);
      list.removeAll(own, this.#events.byPosition);
    }
  }

  /** A row is listed under one thread for good. */
  #listUnder(thread: number, row: number): void {
    this.#events.listedThread.set(row, thread);
    this.#push(this.byThread, thread, row);
  }

  #push(index: NameIndex, name: number, row: number): void {
    if (name === 0) return;
    let list = index.get(name);
    if (!list) {
      list = new RowList();
      index.set(name, list);
    }
    list.insert(row, this.#events.byPosition);
  }
}
