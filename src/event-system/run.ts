import { RowList } from './columns/row-list.js';
import type { EventTable } from './event-table.js';
import type { SpanPass } from './spans/span-pass.js';

/** A run that has received nothing for this many microseconds is taken to have stopped. */
export const SILENCE = 3600 * 1e6;

/** The events that share a run id. Those without one form a run too, with the id null, which no query lists. */
export class Run {
  readonly byTime = new RowList();
  /** The position at which it, or a link to its parent, last changed. */
  changedAt = 0;
  /** When its monotonic clock read zero. */
  clockZero: number | null = null;
  /** Runs that have an event whose parent is here. Each has only one of its `delegators` as its parent run. */
  delegates: Set<Run> | null = null;
  /** The runs that have this one among their `delegates`. */
  delegators: Run[] | null = null;
  /** The rows of tool calls that have no result yet, by call. */
  unanswered: Map<number, number[]> | null = null;
  erased = false;

  /** Whether its spans take account of all its events. */
  upToDate = false;
  /** How far its spans have been worked out; null if that must begin afresh. */
  pass: SpanPass | null = null;
  /** Its agents, in order of appearance. Valid while it is up to date. */
  agents: number[] = [];

  /** Needed only once an event has come out of time order. */
  #byPosition: RowList | null = null;

  /** @param root The row in the span table that holds its top spans and totals. It also identifies the run. */
  constructor(
    readonly id: string | null,
    readonly root: number,
  ) {}

  /** Until an event comes out of time order, this is `byTime` itself. Whoever keeps it must check that it still is. */
  get byPosition(): RowList {
    return this.#byPosition ?? this.byTime;
  }

  add(row: number, events: EventTable): void {
    if (!this.#byPosition && this.byTime.size > 0 && events.byTime.compare(this.byTime.last, row) > 0) {
      this.#byPosition = RowList.of(this.byTime.toArray());
    }
    this.#byPosition?.push(row);
    this.byTime.insert(row, events.byTime);
  }

  remove(row: number, events: EventTable): void {
    this.#byPosition?.remove(row, events.byPosition);
    this.byTime.remove(row, events.byTime);
  }
}
