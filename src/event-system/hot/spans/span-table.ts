import { type Family, SPAN_KINDS } from '../../../events/roles.js';
import { AmountsColumn } from '../../columns/amounts-column.js';
import { FloatColumn, IntColumn, Rows } from '../../columns/column.js';
import { REPORTED, WIDTH } from '../../part/amounts.js';

// The values of the status column: indexes into STATUSES.
export const [RUNNING, SUCCEEDED, FAILED, CANCELLED, ABANDONED, PAUSED] = [0, 1, 2, 3, 4, 5];

/** The values of the family column are indexes into this. */
export const FAMILIES: readonly Family[] = [...SPAN_KINDS, 'EXTERNAL'];

/** In the failure column: it repeats no other. */
export const COUNTED = -1;

// The slots of a run's totals. The first six count its top spans by status.
/** From here, six more count the top spans of a trace whose parents have not arrived. */
export const ORPHANS = 6;
/** How many of its events wait for a parent that belongs to their trace. */
export const AWAITED = 12;
/** The row of the end of its trace's root span, or of a top agent that was published directly. */
export const ROOT_END = 13;
/** 1 once any agent has ended. */
export const AGENT_ENDED = 14;
export const ERROR_COUNT = 15;
/** The row of its last fatal error. */
export const LAST_FATAL = 16;
/** The row of its first start whose parent is in another run. */
export const DELEGATED_START = 17;
/** The row of the event that gives its title. */
export const TITLE = 18;
/** The row of the last end that reports a call's usage and has no start. */
export const LAST_LOOSE_CALL = 19;
/** The row of the latest end of a span that decides its status. */
export const LAST_END = 20;
/** How many of its spans wait for a person. */
export const OPEN_PAUSES = 21;
/** The most calls of one tool with the same arguments. */
export const MOST_REPEATS = 22;
/** The span that decides its status, if that is not for all top spans to do. See deciding-span.ts. */
export const DECIDING_SPAN = 23;
/** The rows of the events that declare its request and its answer. */
export const [DECLARED_REQUEST, DECLARED_ANSWER] = [24, 25];
const TOTALS = 26;

/**
 * The spans, a row each. A start event keeps its row for life. If it only repeats another start, that row is a
 * copy: it is in no tree, and its events lie in the other's span. Each run has a row without a start as its root.
 */
export class SpanTable {
  readonly rows = new Rows();
  readonly start = new IntColumn();
  /** The event that describes it best, and its call or response id. See span-sources.ts. */
  readonly source = new IntColumn();
  readonly call = new FloatColumn();

  // All the rest is derived by the pass over a run's events.
  readonly family = new IntColumn();
  readonly end = new IntColumn();
  /** The event that holds its failure. */
  readonly error = new IntColumn();
  readonly status = new IntColumn();
  readonly agent = new IntColumn();
  readonly parent = new IntColumn();
  /** 1 for a top span. */
  readonly level = new IntColumn();
  readonly lastChild = new IntColumn();
  readonly previousSibling = new IntColumn();
  readonly lastEvent = new IntColumn();
  readonly lastCopy = new IntColumn();
  readonly previousCopy = new IntColumn();
  /** The start of the copy that it goes by, if not its own. */
  readonly shown = new IntColumn();
  /** What its starts and ends report; the sum over its children; and that over the `step_cost` events inside it. */
  readonly ownUsage = new AmountsColumn(WIDTH);
  readonly childUsage = new AmountsColumn(WIDTH);
  readonly stepUsage = new AmountsColumn(REPORTED);
  /** 1 if its own figures do not count. */
  readonly usageElsewhere = new IntColumn();
  /** Read through {@link totalSlot}. */
  readonly totals = new IntColumn();
  readonly #totalsRow = new IntColumn();
  readonly #totalsRows = new Rows();

  // These are indexed by event row.
  /** The span that the event starts, or 0. */
  readonly startedBy = new IntColumn();
  /** The span that it starts, ends or lies in, else its run's root. 0 until it has been passed. */
  readonly spanOf = new IntColumn();
  readonly previousEvent = new IntColumn();
  readonly previousLooseCall = new IntColumn();
  /** For a failure, COUNTED or the row of the one that it repeats; else 0. */
  readonly failure = new IntColumn();

  readonly #derived = [
    ...[this.end, this.error, this.status, this.agent, this.parent, this.level],
    ...[this.lastChild, this.previousSibling, this.lastEvent],
    ...[this.family, this.lastCopy, this.previousCopy, this.shown, this.usageElsewhere],
  ];

  get usageBytes(): number {
    return this.ownUsage.bytes + this.childUsage.bytes + this.stepUsage.bytes;
  }

  familyOf(span: number): Family {
    return FAMILIES[this.family.get(span)] as Family;
  }

  isCopy(span: number): boolean {
    return this.spanOf.get(this.start.get(span)) !== span;
  }

  /** The top span that a span lies in, or is. */
  topOf(span: number): number {
    let top = span;
    while (this.level.get(top) > 1) top = this.parent.get(top);
    return top;
  }

  /** The start whose id the span has. */
  shownStart(span: number): number {
    return this.shown.get(span) || this.start.get(span);
  }

  /** Its own start and those of its copies. */
  startsOf(span: number): number[] {
    const starts = [this.start.get(span)];
    for (let copy = this.lastCopy.get(span); copy; copy = this.previousCopy.get(copy))
      starts.push(this.start.get(copy));
    return starts;
  }

  /** The failure that one repeats, or else itself. */
  originalOf(failure: number): number {
    let row = failure;
    while (this.failure.get(row) > 0) row = this.failure.get(row);
    return row;
  }

  /** The rows of the events that start, end or lie directly in a span, in the order in which they were passed. */
  ownEvents(span: number): number[] {
    const rows = [];
    for (let row = this.lastEvent.get(span); row; row = this.previousEvent.get(row)) rows.push(row);
    return rows.reverse();
  }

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
      for (const row of this.ownEvents(each)) rows.push(row);
    }
    return rows;
  }

  create(startRow: number, call: number): void {
    const span = this.rows.take();
    this.start.set(span, startRow);
    this.source.set(span, startRow);
    this.call.set(span, call);
    this.startedBy.set(startRow, span);
  }

  /** Clears all that the pass derived for a span or root. */
  clear(span: number): void {
    for (const column of this.#derived) column.set(span, 0);
    for (const column of [this.ownUsage, this.childUsage, this.stepUsage]) column.clear(span);
    if (this.#totalsRow.get(span) === 0) return;
    for (let total = 0; total < TOTALS; total++) this.totals.set(this.totalSlot(span, total), 0);
  }

  clearEvent(row: number): void {
    if (this.spanOf.get(row) === 0) return;
    this.spanOf.set(row, 0);
    this.failure.set(row, 0);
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
    this.source.set(span, 0);
    this.rows.free(span);
  }
}
