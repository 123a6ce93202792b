import type { PriceList } from '../../../conventions/index.js';
import type { AmountsColumn } from '../../columns/amounts-column.js';
import {
  type Amounts,
  CACHE_WRITE,
  CACHED_INPUT,
  COST,
  ESTIMATE,
  ESTIMATED,
  INPUT,
  larger,
  NOTHING,
  OUTPUT,
  plus,
  REASONING,
  REPORTED,
  TOTAL,
  UNPRICED,
  WIDTH,
} from '../../part/amounts.js';
import type { AnchorUsage } from '../chunks/seams.js';
import type { EventTable } from '../event-table.js';
import { FAILED, LAST_LOOSE_CALL, type SpanTable } from './span-table.js';
import type { UndoLog } from './undo-log.js';

/** The reported measures, with a total of at least input plus output. */
function reportedAmounts(read: (measure: number) => number): number[] {
  const amounts = NOTHING.slice();
  for (let measure = 0; measure < REPORTED; measure++) amounts[measure] = read(measure);
  amounts[TOTAL] = larger(
    amounts[TOTAL] as number,
    plus(amounts[INPUT] as number, amounts[OUTPUT] as number),
  );
  return amounts;
}

/**
 * Adds what the price list says of a model call that reports no cost.
 * @param rows The call's events. The first to name a model, or a provider, is believed.
 */
function priced(amounts: number[], events: EventTable, rows: number[], prices: PriceList): Amounts {
  if (!Number.isNaN(amounts[COST]) || !((amounts[TOTAL] as number) > 0)) return amounts;
  const named = (read: (row: number) => number) => events.names.text(rows.map(read).find(Boolean) ?? 0);
  const estimate = Number.isNaN(plus(amounts[INPUT] as number, amounts[OUTPUT] as number))
    ? null
    : prices({
        model: named((row) => events.name.get(row)),
        responseModel: named((row) => events.responseModel.get(row)),
        provider: named((row) => events.provider.get(row)),
        time: events.timestamp.get(rows.at(-1) as number),
        input: amounts[INPUT] || 0,
        output: amounts[OUTPUT] || 0,
        cachedInput: amounts[CACHED_INPUT] || 0,
        cacheWrite: amounts[CACHE_WRITE] || 0,
        reasoning: amounts[REASONING] || 0,
        billing: rows.map((row) => events.billing.get(row)).find(Boolean),
      });
  if (estimate === null) amounts[UNPRICED] = 1;
  else [amounts[ESTIMATE], amounts[ESTIMATED]] = [estimate, 1];
  return amounts;
}

/** Of the end of a call that has no start. */
export function looseCallAmounts(events: EventTable, row: number, prices: PriceList): Amounts {
  const amounts = reportedAmounts((measure) => events.usage.get(row, measure));
  return priced(amounts, events, [row], prices);
}

/** Of an event that counts as a step of the span that it lies in. */
export function stepAmounts(events: EventTable, row: number): Amounts {
  return reportedAmounts((measure) => events.usage.get(row, measure));
}

/** Producers repeat usage at several levels, so each measure is the largest of its sources, not their sum. */
export function spanAmounts({ ownUsage, stepUsage, childUsage }: SpanTable, span: number): Amounts {
  if (!ownUsage.has(span) && !childUsage.has(span) && !stepUsage.has(span)) return NOTHING;
  const amounts = reportedAmounts((measure) =>
    larger(larger(ownUsage.get(span, measure), stepUsage.get(span, measure)), childUsage.get(span, measure)),
  );
  // A cost that is reported for a span stands for all that lies in it.
  if (!Number.isNaN(ownUsage.get(span, COST))) return amounts;
  const hasCost = !Number.isNaN(amounts[COST]);
  const holdsCalls = childUsage.get(span, TOTAL) > 0 || childUsage.get(span, UNPRICED) > 0;
  const isCounted = ownUsage.get(span, ESTIMATED) > 0 || ownUsage.get(span, UNPRICED) > 0;
  // A call that reports no tokens leaves the counting to any calls inside it.
  const isCall = isCounted && (ownUsage.get(span, TOTAL) > 0 || !holdsCalls);
  if (isCall || holdsCalls) {
    const calls = isCall ? ownUsage : childUsage;
    if (!isCall || !hasCost) for (let at = REPORTED; at < WIDTH; at++) amounts[at] = calls.get(span, at);
  } else if (!hasCost && (amounts[TOTAL] as number) > 0) {
    // Nothing inside it accounts for these tokens, so they stand for a call of an unknown model.
    amounts[UNPRICED] = 1;
  }
  return amounts;
}

/** Keeps the sums of a span's ancestors current as usage is reported. */
export class UsageLedger {
  constructor(
    private readonly events: EventTable,
    private readonly spans: SpanTable,
    private readonly root: number,
    private readonly undoLog: UndoLog,
    private readonly prices: PriceList,
  ) {}

  /** Counts what one of a span's starts or ends reports. Of several, the largest figure counts. */
  report(span: number, row: number): void {
    const { events, spans } = this;
    if (spans.usageElsewhere.get(span)) return;
    if (events.usage.has(row)) this.#count(span, row);
    if (spans.familyOf(span) === 'MODEL' && spans.end.get(span)) this.#noteSilence(span);
  }

  /** A call that has ended without saying what it used is unpriced. One that failed has seldom cost anything. */
  #noteSilence(span: number): void {
    const { ownUsage, status } = this.spans;
    if (ownUsage.get(span, TOTAL) > 0 || !Number.isNaN(ownUsage.get(span, COST))) return;
    const own = reportedAmounts((measure) => ownUsage.get(span, measure));
    if (status.get(span) !== FAILED) own[UNPRICED] = 1;
    this.#setOwn(span, own);
  }

  #count(span: number, row: number): void {
    const { events, spans } = this;
    const own = reportedAmounts((measure) =>
      larger(spans.ownUsage.get(span, measure), events.usage.get(row, measure)),
    );
    const family = spans.familyOf(span);
    const rows = [row, spans.source.get(spans.startedBy.get(spans.shownStart(span))), spans.source.get(span)];
    const isCall = family === 'MODEL' || family === 'STREAM';
    this.#setOwn(span, isCall ? priced(own, events, rows, this.prices) : own);
  }

  /** Stops counting a span's own figures, because they repeat those of a call that is counted in another span. */
  disown(span: number): void {
    this.undoLog.set(this.spans.usageElsewhere, span, 1);
    this.#setOwn(span, NOTHING);
  }

  /** Counts an event as a step of the span that it lies in, and of every span around that. */
  addStep(span: number, row: number): void {
    const before = spanAmounts(this.spans, span);
    const step = stepAmounts(this.events, row);
    if (!Number.isNaN(step[COST])) this.#noteStepCost(span);
    this.#passUp(span, before, step);
  }

  /** Counts what lies in a span, and has left memory. */
  addChunks(span: number, { children, steps, hasStepCost }: AnchorUsage): void {
    const before = spanAmounts(this.spans, span);
    this.#replace(this.spans.childUsage, span, NOTHING, children.amounts);
    if (hasStepCost) this.#noteStepCost(span);
    this.#passUp(span, before, steps.amounts);
  }

  /** The span's cost is reported, so no estimate counts in it. */
  #noteStepCost(span: number): void {
    const { ownUsage } = this.spans;
    if (Number.isNaN(ownUsage.get(span, COST))) this.#write(ownUsage, span, COST, 0);
  }

  /** Counts the end of a call that has no start as if it were a child span. */
  addLooseCall(span: number, row: number): void {
    const { spans, undoLog } = this;
    const before = spanAmounts(spans, span);
    this.#replace(spans.childUsage, span, NOTHING, looseCallAmounts(this.events, row, this.prices));
    this.#passUp(span, before);
    undoLog.set(spans.previousLooseCall, row, spans.total(this.root, LAST_LOOSE_CALL));
    undoLog.set(spans.totals, spans.totalSlot(this.root, LAST_LOOSE_CALL), row);
  }

  #setOwn(span: number, own: Amounts): void {
    const { ownUsage } = this.spans;
    const before = spanAmounts(this.spans, span);
    for (const [measure, amount] of own.entries()) {
      if (!Object.is(ownUsage.get(span, measure), amount)) this.#write(ownUsage, span, measure, amount);
    }
    this.#passUp(span, before);
  }

  #passUp(span: number, before: Amounts, step?: Amounts): void {
    const { spans } = this;
    let was = before;
    for (let child = span; ; child = spans.parent.get(child)) {
      if (step) this.#replace(spans.stepUsage, child, NOTHING, step);
      const parent = spans.parent.get(child);
      if (parent === 0) return;
      const is = spanAmounts(spans, child);
      if (!step && is.every((amount, measure) => Object.is(amount, was[measure]))) return;
      const parentWas = spanAmounts(spans, parent);
      this.#replace(spans.childUsage, parent, was, is);
      was = parentWas;
    }
  }

  #replace(sums: AmountsColumn, span: number, was: Amounts, is: Amounts): void {
    for (let measure = 0; measure < sums.width; measure++) {
      if (Object.is(was[measure], is[measure])) continue;
      const sum = plus(plus(sums.get(span, measure), -(was[measure] as number)), is[measure] as number);
      this.#write(sums, span, measure, sum);
    }
  }

  #write(column: AmountsColumn, span: number, measure: number, amount: number): void {
    this.undoLog.set(column.values, column.slot(span, measure), amount);
  }
}
