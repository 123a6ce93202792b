import type { PriceList } from '../../../conventions/index.js';
import type { Key } from '../../columns/order.js';
import type { EventTable } from '../event-table.js';
import { FailureCounter } from './failure-counter.js';
import type { PassRun } from './pass-run.js';
import { RunSummary } from './run-summary.js';
import { SpanBuilder } from './span-builder.js';
import type { SpanTable } from './span-table.js';
import { UNDO_STEPS, UndoLog } from './undo-log.js';

/** Told of the spans of a run that change. */
export type SpanWatcher = (span: number) => void;

/**
 * One pass over a run's events in time order, which can go on as more arrive. For a late event it
 * takes back its last steps and does them again, so the result never depends on the order of arrival.
 */
export class SpanPass {
  readonly undoLog = new UndoLog();
  /** The last event passed, and how many that makes. */
  last = 0;
  passed = 0;
  /** Events that arrived behind `last`, or whose parent has come or gone since they were passed. */
  #stale: number[] = [];
  /** How far it has cleared what an earlier pass derived, which it does before anything else. */
  #cleared: Key | 'all' | null = null;
  /** The event that is being passed. */
  #row = 0;
  readonly builder: SpanBuilder;
  readonly summary: RunSummary;
  readonly failures: FailureCounter;

  /** @param undoable Whether to record steps. It is not worth it for a run whose events come in order. */
  constructor(
    private readonly events: EventTable,
    private readonly spans: SpanTable,
    private readonly run: PassRun,
    private readonly undoable: boolean,
    private readonly watchers: ReadonlyMap<PassRun, ReadonlySet<SpanWatcher>>,
    prices: PriceList,
  ) {
    spans.clear(run.root);
    run.agents = [];
    this.builder = new SpanBuilder(events, spans, run, this.undoLog, prices, (span) => this.#touch(span));
    this.summary = new RunSummary(events, spans, run, this.undoLog);
    this.failures = new FailureCounter(events, spans, run.root, this.undoLog, run.seams?.loneFailures);
    this.builder.seams?.begin();
  }

  invalidate(row: number): void {
    if (this.#hasPassed(row)) this.#stale.push(row);
  }

  /** Goes back to before every stale event. Returns false if the undo log does not reach that far. */
  rewind(): boolean {
    for (const row of this.#stale) {
      while (this.#hasPassed(row)) if (!this.undoLog.undo()) return false;
    }
    this.#stale = [];
    return true;
  }

  /** Passes up to `count` more events. Returns whether that was all. */
  advance(count: number): boolean {
    const { events, run, undoLog } = this;
    if (!this.#clear(count * 8)) return false;
    const rows = run.byTime.slice(this.last ? events.byTime.keyOf(this.last) : null, events.byTime, count);
    for (const row of rows) {
      undoLog.begin(this.undoable && run.byTime.size - this.passed <= UNDO_STEPS);
      undoLog.assign(this as SpanPass, 'last', row);
      undoLog.assign(this as SpanPass, 'passed', this.passed + 1);
      if (this.#isAhead(events.parent.get(row))) this.#addWithAncestors(row);
      else if (this.#isAhead(row)) this.#add(row);
    }
    if (this.passed < run.byTime.size) return false;
    // A chunk gets no more events, so those that abandon its last spans never come.
    if (run.seams?.isInside) this.builder.seams?.abandonBefore(0);
    return true;
  }

  /** Clears up to `count` more events. Returns whether that was all. */
  #clear(count: number): boolean {
    if (this.#cleared === 'all') return true;
    const { byTime } = this.events;
    const rows = this.run.byTime.slice(this.#cleared, byTime, count);
    for (const row of rows) this.spans.clearEvent(row);
    this.#cleared = rows.length < count ? 'all' : byTime.keyOf(rows.at(-1) as number);
    return this.#cleared === 'all';
  }

  #hasPassed(row: number): boolean {
    return this.last !== 0 && (this.events.byTime.compare(this.last, row) >= 0 || !this.#isAhead(row));
  }

  #isAhead(row: number): boolean {
    return this.events.run.get(row) === this.run.root && this.spans.spanOf.get(row) === 0;
  }

  /** A parent can tie with its child or, by a skewed clock, come after it. Links hold anyway: it goes first. */
  #addWithAncestors(row: number): void {
    const line = new Set<number>();
    for (let next = row; this.#isAhead(next) && !line.has(next); next = this.events.parent.get(next)) {
      line.add(next);
    }
    for (const next of [...line].reverse()) this.#add(next);
  }

  #add(row: number): void {
    this.#row = row;
    const ends = this.builder.add(row);
    this.summary.add(row, ends);
    this.failures.add(row, ends);
  }

  /** A span's usage and text count for those around it, so they change with it. */
  #touch(span: number): void {
    const watchers = this.watchers.get(this.run);
    if (!watchers) return;
    const line: number[] = [];
    for (let next = span; this.spans.start.get(next); next = this.spans.parent.get(next)) line.push(next);
    line.reverse();
    const tell = () => {
      for (const watcher of this.watchers.get(this.run) ?? []) for (const each of line) watcher(each);
    };
    if (this.events.position.get(this.#row) > this.run.unchangedThrough) tell();
    this.undoLog.onUndo(tell);
  }
}
