import { FloatColumn, IntColumn, Rows } from './columns/column.js';
import { IdTable } from './columns/id-table.js';
import { Names } from './columns/names.js';
import { Order } from './columns/order.js';
import type { Header } from './header.js';

/** A flag beside those of the facts: the name is that of the call which this result answers. */
export const BORROWED_NAME = 1 << 16;

/**
 * The events' headers, a row each. A parent that has not arrived has a row too, with position 0,
 * so its children are linked to it already when it comes.
 */
export class EventTable {
  readonly ids = new IdTable();
  readonly names = new Names();

  readonly position = new FloatColumn();
  readonly timestamp = new FloatColumn();
  readonly receivedAt = new FloatColumn();
  readonly type = new IntColumn();
  readonly agent = new IntColumn();
  readonly thread = new IntColumn();
  readonly run = new IntColumn();
  readonly bodyBytes = new IntColumn();
  readonly flags = new IntColumn();
  readonly name = new IntColumn();
  readonly call = new FloatColumn();
  readonly cause = new IntColumn();
  readonly parent = new IntColumn();
  readonly #lastChild = new IntColumn();
  readonly #previousSibling = new IntColumn();
  readonly #nextSibling = new IntColumn();
  // Few events report usage, so it has a table of its own.
  readonly #usageRow = new IntColumn();
  readonly #usageRows = new Rows();
  readonly #usage = new FloatColumn();

  readonly byPosition = new Order(this.position, null);
  readonly byTime = new Order(this.position, this.timestamp);

  /** The row of a stored event, or 0. */
  find(id: string): number {
    const row = this.ids.find(id);
    return this.isStored(row) ? row : 0;
  }

  isStored(row: number): boolean {
    return this.position.get(row) > 0;
  }

  typeOf(row: number): string {
    return this.names.text(this.type.get(row)) as string;
  }

  /** The name that the event itself gives. A borrowed one depends on the order of arrival, which spans must not. */
  ownName(row: number): number {
    return this.flags.get(row) & BORROWED_NAME ? 0 : this.name.get(row);
  }

  /** The rows of an event's children, newest first. */
  childrenOf(row: number): number[] {
    const rows = [];
    for (let child = this.#lastChild.get(row); child; child = this.#previousSibling.get(child))
      rows.push(child);
    return rows;
  }

  hasChildren(row: number): boolean {
    return this.#lastChild.get(row) !== 0;
  }

  hasUsage(row: number): boolean {
    return this.#usageRow.get(row) !== 0;
  }

  /** One of the four measures that the event reports; NaN if it does not. */
  usage(row: number, measure: number): number {
    const usageRow = this.#usageRow.get(row);
    return usageRow ? this.#usage.get(usageRow * 4 + measure) : Number.NaN;
  }

  add(header: Header, run: number): number {
    const row = this.ids.add(header.id);
    this.position.set(row, header.position);
    this.timestamp.set(row, header.timestamp);
    this.receivedAt.set(row, header.receivedAt);
    this.type.set(row, this.names.use(header.type));
    this.agent.set(row, this.names.use(header.agentName));
    this.thread.set(row, this.names.use(header.threadId));
    this.name.set(row, this.names.use(header.name));
    this.run.set(row, run);
    this.bodyBytes.set(row, header.bodyBytes);
    this.flags.set(row, header.flags);
    this.call.set(row, header.call);
    this.cause.set(row, header.cause);
    if (header.usage) {
      const usageRow = this.#usageRows.take();
      this.#usageRow.set(row, usageRow);
      for (let at = 0; at < 4; at++) this.#usage.set(usageRow * 4 + at, header.usage[at] ?? Number.NaN);
    }
    if (header.parentEventId !== null) {
      const parent = this.ids.add(header.parentEventId);
      this.parent.set(row, parent);
      this.#joinSiblings(parent, this.#lastChild.get(parent), row);
      this.#joinSiblings(parent, row, 0);
    }
    return row;
  }

  /** Forgets an event. If it still has children, it goes back to being a missing parent. */
  remove(row: number): void {
    const parent = this.parent.get(row);
    if (parent) this.#joinSiblings(parent, this.#previousSibling.get(row), this.#nextSibling.get(row));
    for (const column of [this.type, this.agent, this.thread, this.name]) this.names.release(column.get(row));
    if (this.hasUsage(row)) this.#usageRows.free(this.#usageRow.get(row));
    for (const column of [this.position, this.parent, this.run, this.call, this.#usageRow])
      column.set(row, 0);
    for (const each of parent && parent !== row ? [row, parent] : [row]) {
      if (!this.isStored(each) && !this.hasChildren(each)) this.ids.remove(each);
    }
  }

  /** Makes two of a parent's children neighbours. 0 stands for an end of the list. */
  #joinSiblings(parent: number, earlier: number, later: number): void {
    if (earlier) this.#nextSibling.set(earlier, later);
    if (later) this.#previousSibling.set(later, earlier);
    else this.#lastChild.set(parent, earlier);
  }
}
