import type { FloatColumn } from '../columns/column.js';
import type { EventTable } from '../event-table.js';
import type { SpanTable } from './span-table.js';
import type { UndoLog } from './undo-log.js';

/** Input tokens, output tokens, total tokens and cost. NaN means "not reported". */
export type Amounts = [input: number, output: number, total: number, cost: number];

export const TOTAL = 2;
export const COST = 3;
export const NOTHING: Amounts = [Number.NaN, Number.NaN, Number.NaN, Number.NaN];

/** Null means "not reported", never zero. */
export interface Usage {
  inputTokens: number | null;
  outputTokens: number | null;
  totalTokens: number | null;
  cost: number | null;
}

export function toUsage(amounts: readonly number[]): Usage {
  const [inputTokens = null, outputTokens = null, totalTokens = null, cost = null] = amounts.map((amount) =>
    Number.isNaN(amount) ? null : amount,
  );
  return { inputTokens, outputTokens, totalTokens, cost };
}

export function plus(a: number, b: number): number {
  return Number.isNaN(a) ? b : Number.isNaN(b) ? a : a + b;
}

function larger(a: number, b: number): number {
  return Number.isNaN(a) || b > a ? b : a;
}

function withTotal(input: number, output: number, total: number, cost: number): Amounts {
  return [input, output, larger(total, plus(input, output)), cost];
}

export function eventAmounts(events: EventTable, row: number): Amounts {
  return withTotal(
    events.usage(row, 0),
    events.usage(row, 1),
    events.usage(row, TOTAL),
    events.usage(row, COST),
  );
}

/** What a span's start or end reports, or its `step_cost` events add up to. */
export function reported(events: EventTable, spans: SpanTable, span: number, measure: number): number {
  const own = larger(
    events.usage(spans.start.get(span), measure),
    events.usage(spans.end.get(span), measure),
  );
  return larger(own, spans.stepUsage.get(span * 4 + measure));
}

/** Producers repeat usage at several levels, so each measure is the largest of its sources, not their sum. */
export function spanAmounts(events: EventTable, spans: SpanTable, span: number): Amounts {
  const of = (measure: number) =>
    larger(reported(events, spans, span, measure), spans.childUsage.get(span * 4 + measure));
  return withTotal(of(0), of(1), of(TOTAL), of(COST));
}

/** Keeps the sums of a span's ancestors current as usage is reported. */
export class UsageLedger {
  readonly #events: EventTable;
  readonly #spans: SpanTable;
  readonly #undoLog: UndoLog;

  constructor(events: EventTable, spans: SpanTable, undoLog: UndoLog) {
    this.#events = events;
    this.#spans = spans;
    this.#undoLog = undoLog;
  }

  /** Passes on a span's change from `before`. A `step` counts for every span around it too. */
  changed(span: number, before: Amounts, step?: Amounts): void {
    const spans = this.#spans;
    let was = before;
    for (let child = span; ; child = spans.parent.get(child)) {
      if (step) this.#replace(spans.stepUsage, child, NOTHING, step);
      const parent = spans.parent.get(child);
      if (parent === 0) return;
      const is = spanAmounts(this.#events, spans, child);
      if (!step && is.every((amount, measure) => Object.is(amount, was[measure]))) return;
      const parentWas = spanAmounts(this.#events, spans, parent);
      this.#replace(spans.childUsage, parent, was, is);
      was = parentWas;
    }
  }

  /** Counts an event as a step of the span that it lies in. */
  addStep(span: number, row: number): void {
    this.changed(span, spanAmounts(this.#events, this.#spans, span), eventAmounts(this.#events, row));
  }

  /** Counts an end that has no start as if it were a child span. */
  addChild(span: number, row: number): void {
    const before = spanAmounts(this.#events, this.#spans, span);
    this.#replace(this.#spans.childUsage, span, NOTHING, eventAmounts(this.#events, row));
    this.changed(span, before);
  }

  #replace(sums: FloatColumn, span: number, was: Amounts, is: Amounts): void {
    for (let measure = 0; measure < 4; measure++) {
      if (Object.is(was[measure], is[measure])) continue;
      const at = span * 4 + measure;
      this.#undoLog.set(sums, at, plus(plus(sums.get(at), -(was[measure] as number)), is[measure] as number));
    }
  }
}
