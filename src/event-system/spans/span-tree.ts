import type { Family } from '../../events/roles.js';
import type { EventTable } from '../event-table.js';
import { ABANDONED, LAST_END, RUNNING, type SpanTable } from './span-table.js';
import type { UndoLog } from './undo-log.js';
import { familyOf, type UnendedSpans } from './unended-spans.js';
import { NOTHING, spanAmounts, type UsageLedger } from './usage.js';

/** The changes that can be made to one run's tree, each keeping the run's totals right. */
export class SpanTree {
  constructor(
    private readonly events: EventTable,
    private readonly spans: SpanTable,
    private readonly root: number,
    private readonly undoLog: UndoLog,
    private readonly unended: UnendedSpans,
    private readonly usage: UsageLedger,
    private readonly touch: (span: number) => void,
  ) {}

  familyOf(span: number): Family {
    return familyOf(this.events, this.spans, span);
  }

  setTotal(total: number, value: number): void {
    this.undoLog.set(this.spans.totals, this.spans.totalSlot(this.root, total), value);
  }

  /** Adds to one of the run's totals. */
  count(total: number, amount: number): void {
    this.setTotal(total, this.spans.total(this.root, total) + amount);
  }

  open(span: number, family: Family, parent: number, agent: number): void {
    const { spans, undoLog } = this;
    undoLog.set(spans.parent, span, parent);
    undoLog.set(spans.level, span, spans.level.get(parent) + 1);
    undoLog.set(spans.agent, span, agent || spans.agent.get(parent));
    undoLog.set(spans.previousSibling, span, spans.lastChild.get(parent));
    undoLog.set(spans.lastChild, parent, span);
    this.unended.add(span, family);
    if (parent === this.root) this.count(RUNNING, 1);
    else if (!this.unended.isOpen(parent)) this.close(span);
    if (this.events.hasUsage(spans.start.get(span))) this.usage.changed(span, NOTHING);
  }

  /** Makes an event a member of a span. */
  place(row: number, span: number): void {
    const { spans, undoLog } = this;
    undoLog.set(spans.spanOf, row, span);
    undoLog.set(spans.previousEvent, row, spans.lastEvent.get(span));
    undoLog.set(spans.lastEvent, span, row);
    this.touch(span);
  }

  end(span: number, row: number, status: number): void {
    const { events, spans, undoLog } = this;
    const counts = events.hasUsage(row) || events.hasUsage(spans.end.get(span));
    const before = counts ? spanAmounts(events, spans, span) : null;
    undoLog.set(spans.end, span, row);
    if (before) this.usage.changed(span, before);
    this.#setStatus(span, status);
    if (spans.parent.get(span) !== this.root) return;
    const latest = spans.total(this.root, LAST_END);
    if (latest === 0 || events.byTime.compare(row, latest) > 0) {
      this.setTotal(LAST_END, row);
    }
  }

  /** Stops a span and all below it from holding anything new. Those without an end are abandoned. */
  close(span: number): void {
    if (this.#closeOne(span)) this.closeChildren(span);
  }

  closeChildren(span: number): void {
    const { spans } = this;
    const stack = [span];
    for (let parent = stack.pop(); parent; parent = stack.pop()) {
      for (let child = spans.lastChild.get(parent); child; child = spans.previousSibling.get(child)) {
        if (this.#closeOne(child)) stack.push(child);
      }
    }
  }

  #closeOne(span: number): boolean {
    const running = this.spans.status.get(span) === RUNNING;
    if (running) this.#setStatus(span, ABANDONED);
    return this.unended.close(span, this.familyOf(span));
  }

  #setStatus(span: number, status: number): void {
    if (this.spans.parent.get(span) === this.root) {
      this.count(this.spans.status.get(span), -1);
      this.count(status, 1);
    }
    this.undoLog.set(this.spans.status, span, status);
    this.touch(span);
  }
}
