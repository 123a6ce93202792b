import type { SpanKind } from '../../../events/roles.js';
import { type Amounts, plus, REPORTED } from '../../part/amounts.js';
import type { Labels } from '../../part/labels.js';
import type { Status } from '../../part/status.js';
import type { Work } from '../../part/work.js';
import type { Run } from '../run.js';
import type { Tables } from '../tables.js';
import { LAST_LOOSE_CALL } from './span-table.js';
import { spanDuration, spanKind, spanName, spanStatus } from './span-view.js';
import { looseCallAmounts, spanAmounts } from './usage.js';

/**
 * Work in tables, whose run must be up to date. A span's id is its row. The end of a call whose start is missing has
 * its event's row, negated. The steps that lie outside any span share the row of their run's root.
 */
export class TableWork implements Work {
  constructor(readonly tables: Tables) {}

  /** The pieces of a run that are no spans. */
  looseUsageOf({ root }: Run): number[] {
    const { spans } = this.tables;
    const pieces = [];
    for (let row = spans.total(root, LAST_LOOSE_CALL); row; row = spans.previousLooseCall.get(row))
      pieces.push(-row);
    // A count of unpriced calls may be left at 0 by a call that got its price later.
    const isUsage = (amount: number, measure: number) =>
      !Number.isNaN(amount) && (measure < REPORTED || amount !== 0);
    if (spans.stepUsage.has(root) && this.amounts(root).some(isUsage)) pieces.push(root);
    return pieces;
  }

  kind(piece: number): SpanKind | null {
    if (piece < 0) return this.tables.events.familyOf(-piece) === 'MODEL' ? 'MODEL' : 'AGENT';
    return this.#isSpan(piece) ? spanKind(this.tables, piece) : null;
  }

  name(piece: number): string | null {
    const { names, name } = this.tables.events;
    if (piece < 0) return names.text(name.get(-piece)) ?? (this.kind(piece) as string).toLowerCase();
    return this.#isSpan(piece) ? spanName(this.tables, piece) : null;
  }

  agentName(piece: number): string | null {
    const { events, spans } = this.tables;
    if (piece < 0)
      return events.names.text(events.agent.get(-piece) || spans.agent.get(spans.spanOf.get(-piece)));
    return events.names.text(
      this.#isSpan(piece) ? spans.agent.get(piece) : (this.#runOf(piece).agents[0] ?? 0),
    );
  }

  status(piece: number, at: number): Status | null {
    return this.#isSpan(piece) ? spanStatus(this.tables, piece, at) : null;
  }

  startedAt(piece: number): number {
    return this.tables.events.timestamp.get(this.#eventOf(piece));
  }

  duration(piece: number): number | null {
    return this.#isSpan(piece) ? spanDuration(this.tables, piece) : null;
  }

  position(piece: number): number {
    return this.tables.events.position.get(this.#eventOf(piece));
  }

  threadId(piece: number): string | null {
    const { events } = this.tables;
    return events.names.text(
      events.threadOf(this.#eventOf(piece)) || events.threadOf(this.#runOf(piece).threadRow),
    );
  }

  labels(piece: number): Labels {
    return this.#runOf(piece).labels;
  }

  amounts(piece: number): Amounts {
    const { events, spans, prices } = this.tables;
    if (piece < 0) return looseCallAmounts(events, -piece, prices);
    const amounts = spanAmounts(spans, piece);
    if (this.#isSpan(piece)) return amounts;
    return amounts.map(
      (amount, measure) =>
        plus(amount, -spans.childUsage.get(piece, measure)) || (amount === 0 ? 0 : Number.NaN),
    );
  }

  around(piece: number): number {
    const { spans } = this.tables;
    const span = piece < 0 ? spans.spanOf.get(-piece) : spans.parent.get(piece);
    return this.#isSpan(span) ? span : 0;
  }

  #isSpan(piece: number): boolean {
    return piece > 0 && this.tables.spans.start.get(piece) !== 0;
  }

  #eventOf(piece: number): number {
    return piece < 0 ? -piece : this.tables.spans.start.get(piece) || this.#runOf(piece).first;
  }

  #runOf(piece: number): Run {
    return piece < 0 ? this.tables.runOf(-piece) : (this.tables.runOfSpan(piece) as Run);
  }
}
