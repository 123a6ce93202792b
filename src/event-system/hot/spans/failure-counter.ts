import { CANCELS, FAILURE, PAUSES, TRACED } from '../../../conventions/index.js';
import { spanRole } from '../../../events/roles.js';
import type { EventTable } from '../event-table.js';
import { describerOf, outcomeOf } from './span-sources.js';
import { CANCELLED, COUNTED, ERROR_COUNT, PAUSED, type SpanTable } from './span-table.js';
import type { UndoLog } from './undo-log.js';

/** How many failures back an error may lie from the failed result that it repeats. */
const RECENT_FAILURES = 8;
/** How many levels up a span may lie from a failure that it repeats, with no other repeat in between. */
const LEVELS = 32;

/** Counts a run's failures, each once however many events and spans repeat it. */
export class FailureCounter {
  /** Recent failures that nothing has repeated yet. */
  unpaired: readonly number[] = [];
  /** For each failure that was paired with an earlier one, the row of that. */
  readonly pairedWith = new Map<number, number>();
  /** For each span, the failures inside it. */
  readonly #inside = new Map<number, number[]>();

  constructor(
    private readonly events: EventTable,
    private readonly spans: SpanTable,
    private readonly root: number,
    private readonly undoLog: UndoLog,
    /** The positions of failures that events of a chunk have pushed out of `unpaired`. */
    private readonly lone?: ReadonlySet<number>,
  ) {}

  /** Takes the next event, once it has its span. `ends` says whether it is an end of that span. */
  add(row: number, ends: boolean): void {
    const { spans, undoLog } = this;
    const span = spans.spanOf.get(row);
    const isTracedPause = ends && spans.status.get(span) === PAUSED && this.events.is(row, TRACED);
    // The spans around it that have ended already may turn out to have passed on this pause, and no failure.
    for (let outer = spans.parent.get(span); isTracedPause && spans.status.get(outer) === PAUSED; ) {
      if (this.events.is(spans.error.get(outer), TRACED)) this.#mark(spans.error.get(outer), 0);
      outer = spans.parent.get(outer);
    }
    if (ends && spans.lastCopy.get(span) && [PAUSED, CANCELLED].includes(spans.status.get(span))) {
      // One copy took for a failure what another knows to be a pause or a cancellation.
      this.#mark(spans.error.get(span), 0);
      return;
    }
    const failure = isTracedPause ? 0 : this.#failureOf(row, ends);
    if (failure === 0 || spans.failure.get(failure) !== 0) return;
    const earlier = ends ? spans.error.get(span) : 0;
    const failsSpan = ends || spans.error.get(span) === row;
    const original =
      (spans.failure.get(earlier) && earlier) ||
      this.#pair(failure) ||
      (failsSpan && this.#inside.get(span)?.findLast((inner) => this.#repeats(failure, inner)));
    this.#mark(failure, original ? spans.originalOf(original) : COUNTED);
    if (ends && earlier === 0) undoLog.set(spans.error, span, failure);
    this.#tellAround(failsSpan ? spans.parent.get(span) : span, failure);
    // Each copy of a span may lie in other spans, and those repeat its failure too.
    for (const start of failsSpan ? spans.startsOf(span).slice(1) : []) {
      const parent = this.events.parent.get(start);
      if (this.events.run.get(parent) === this.root) this.#tellAround(spans.spanOf.get(parent), failure);
    }
  }

  /** The event that holds the failure which a row reports, or 0. A traced span may hold it in its start. */
  #failureOf(row: number, ends: boolean): number {
    const { events, spans } = this;
    if (!ends) return events.is(row, FAILURE) && !spanRole(events.typeOf(row))?.starts ? row : 0;
    if (outcomeOf(events, spans, row) & (PAUSES | CANCELS)) return 0;
    const rows = [row, describerOf(events, spans, row)].filter((each) => events.is(each, FAILURE));
    return rows.find((each) => events.cause.get(each)) ?? rows[0] ?? 0;
  }

  /**
   * A failed span of a trace that gives no message of its own has only passed on what failed inside it.
   * One that gives only its error's class matches any message of that class.
   */
  #repeats(outer: number, inner: number): boolean {
    const { events, spans } = this;
    const [cause, innerCause] = [events.cause.get(outer), events.cause.get(inner)];
    if (cause === 0) return events.is(outer, TRACED);
    const classOf = (row: number) =>
      events.errorClass.get(row) || events.errorClass.get(describerOf(events, spans, row));
    return (
      cause === innerCause || cause === classOf(inner) || (innerCause > 0 && innerCause === classOf(outer))
    );
  }

  /** Pairs a failed result with an `error` that says the same, in either order. */
  #pair(row: number): number {
    const { events } = this;
    if (this.lone?.has(events.position.get(row))) return 0;
    const isError = (failure: number) => events.typeOf(failure) === 'error';
    const cause = events.cause.get(row);
    const other = this.unpaired.findLast(
      (each) => cause && events.cause.get(each) === cause && isError(each) !== isError(row),
    );
    const unpaired = other ? this.unpaired.filter((each) => each !== other) : [...this.unpaired, row];
    this.undoLog.assign(this as FailureCounter, 'unpaired', unpaired.slice(-RECENT_FAILURES));
    if (other) this.undoLog.put(this.pairedWith, row, other);
    return other ?? 0;
  }

  #tellAround(first: number, failure: number): void {
    const { spans } = this;
    let span = first;
    for (let level = 0; level < LEVELS && spans.start.get(span); level++, span = spans.parent.get(span)) {
      this.undoLog.addTo(this.#inside, span, failure);
      // A span's end can tie with an end inside it, or by a skewed clock come before it.
      const outer = spans.error.get(span);
      const original = spans.originalOf(failure);
      if (spans.failure.get(outer) === COUNTED && outer !== original && this.#repeats(outer, failure))
        this.#mark(outer, original);
    }
  }

  #mark(row: number, value: number): void {
    const { spans, undoLog } = this;
    const change = Number(value === COUNTED) - Number(spans.failure.get(row) === COUNTED);
    undoLog.set(spans.failure, row, value);
    undoLog.set(
      spans.totals,
      spans.totalSlot(this.root, ERROR_COUNT),
      spans.total(this.root, ERROR_COUNT) + change,
    );
  }
}
