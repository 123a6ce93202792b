import { FloatColumn, IntColumn, Rows } from '../columns/column.js';

export const STATUSES = ['RUNNING', 'SUCCEEDED', 'FAILED', 'CANCELLED', 'ABANDONED'] as const;
export type Status = (typeof STATUSES)[number];

// The values of the status column: indexes into STATUSES.
export const RUNNING = 0;
export const SUCCEEDED = 1;
export const FAILED = 2;
export const CANCELLED = 3;
export const ABANDONED = 4;

// The slots of a run's totals. The first five count its top spans by status.
/** Top spans whose parent is sure to come. */
export const AWAITED = 5;
export const ERROR_COUNT = 6;
/** The row of its last fatal error. */
export const LAST_FATAL = 7;
/** The row of its first start whose parent is in another run. */
export const DELEGATED_START = 8;
/** The row of the event that gives its title. */
export const TITLE = 9;
export const THREAD = 10;
/** The row of the latest end of a top span. */
export const LAST_END = 11;
const TOTALS = 12;

/**
 * The spans, a row each. A start event keeps its span's row for life; all else here is derived by
 * the pass. Each run has a row without a start as the root of its tree.
 */
export class SpanTable {
  readonly rows = new Rows();
  readonly start = new IntColumn();
  readonly end = new IntColumn();
  /** The error event that failed it. */
  readonly error = new IntColumn();
  readonly status = new IntColumn();
  readonly agent = new IntColumn();
  readonly parent = new IntColumn();
  /** 1 for a top span. */
  readonly level = new IntColumn();
  readonly lastChild = new IntColumn();
  readonly previousSibling = new IntColumn();
  readonly lastEvent = new IntColumn();
  /** Four measures a row: the sum over its children, and over the `step_cost` events inside it. */
  readonly childUsage = new FloatColumn(Number.NaN);
  readonly stepUsage = new FloatColumn(Number.NaN);
  /** Read through {@link totalSlot}. */
  readonly totals = new IntColumn();
  readonly #totalsRow = new IntColumn();
  readonly #totalsRows = new Rows();

  // These four are indexed by event row.
  /** The span that the event starts, or 0. */
  readonly startedBy = new IntColumn();
  /** The span that it starts, ends or lies in, else its run's root. 0 until it has been passed. */
  readonly spanOf = new IntColumn();
  readonly previousEvent = new IntColumn();
  /** The earlier failure that it only repeats. */
  readonly repeats = new IntColumn();

  readonly #derived = [
    ...[this.end, this.error, this.status, this.agent, this.parent, this.level],
    ...[this.lastChild, this.previousSibling, this.lastEvent],
  ];

  /** Where in `totals` one of a run's totals is. */
  totalSlot(root: number, total: number): number {
    if (this.#totalsRow.get(root) === 0) this.#totalsRow.set(root, this.#totalsRows.take());
    return this.#totalsRow.get(root) * TOTALS + total;
  }

  total(root: number, total: number): number {
    return this.totals.get(this.totalSlot(root, total));
  }

  /** A span's children, in the order of their starts. */
  childrenOf(span: number): number[] {
    const children = [];
    for (let child = this.lastChild.get(span); child; child = this.previousSibling.get(child))
      children.push(child);
    return children.reverse();
  }

  /** All spans below one, depth first. */
  descendantsOf(span: number): number[] {
    const found = [];
    const stack = [span];
    for (let next = stack.pop(); next; next = stack.pop()) {
      if (next !== span) found.push(next);
      for (let child = this.lastChild.get(next); child; child = this.previousSibling.get(child))
        stack.push(child);
    }
    return found;
  }

  /** The rows of the events in a span and in those below it, span by span. */
  eventsIn(span: number): number[] {
    const rows = [];
    for (const each of [span, ...this.descendantsOf(span)]) {
      const own = [];
      for (let row = this.lastEvent.get(each); row; row = this.previousEvent.get(row)) own.push(row);
      for (const row of own.reverse()) rows.push(row);
    }
    return rows;
  }

  create(startRow: number): void {
    const span = this.rows.take();
    this.start.set(span, startRow);
    this.startedBy.set(startRow, span);
  }

  /** Clears all that the pass derived for a span or root. */
  clear(span: number): void {
    for (const column of this.#derived) column.set(span, 0);
    for (let at = span * 4; at < span * 4 + 4; at++) {
      this.childUsage.set(at, Number.NaN);
      this.stepUsage.set(at, Number.NaN);
    }
    if (this.#totalsRow.get(span) === 0) return;
    for (let total = 0; total < TOTALS; total++) this.totals.set(this.totalSlot(span, total), 0);
  }

  clearEvent(row: number): void {
    if (this.spanOf.get(row) === 0) return;
    this.spanOf.set(row, 0);
    this.repeats.set(row, 0);
    if (this.startedBy.get(row)) this.clear(this.startedBy.get(row));
  }

  removeEvent(row: number): void {
    this.clearEvent(row);
    if (this.startedBy.get(row)) this.free(this.startedBy.get(row));
    this.startedBy.set(row, 0);
  }

  free(span: number): void {
    this.clear(span);
    if (this.#totalsRow.get(span)) this.#totalsRows.free(this.#totalsRow.get(span));
    this.#totalsRow.set(span, 0);
    this.start.set(span, 0);
    this.rows.free(span);
  }
}
