import { TRACED } from '../../../conventions/index.js';
import type { Family } from '../../../events/roles.js';
import type { EventTable } from '../event-table.js';
import { isOrphan } from './span-sources.js';
import {
  ABANDONED,
  AGENT_ENDED,
  FAMILIES,
  ORPHANS,
  PAUSED,
  ROOT_END,
  RUNNING,
  type SpanTable,
} from './span-table.js';
import type { UndoLog } from './undo-log.js';
import type { UnendedSpans } from './unended-spans.js';

/** The changes that can be made to one run's tree, each keeping the run's totals right. */
export class SpanTree {
  constructor(
    private readonly events: EventTable,
    private readonly spans: SpanTable,
    private readonly root: number,
    private readonly undoLog: UndoLog,
    private readonly unended: UnendedSpans,
    private readonly touch: (span: number) => void,
  ) {}

  setTotal(total: number, value: number): void {
    this.undoLog.set(this.spans.totals, this.spans.totalSlot(this.root, total), value);
  }

  /** Adds to one of the run's totals. */
  count(total: number, amount: number): void {
    this.setTotal(total, this.spans.total(this.root, total) + amount);
  }

  open(span: number, family: Family, parent: number, agent: number): void {
    const { spans, undoLog } = this;
    undoLog.set(spans.family, span, FAMILIES.indexOf(family));
    undoLog.set(spans.parent, span, parent);
    undoLog.set(spans.level, span, spans.level.get(parent) + 1);
    undoLog.set(spans.agent, span, agent || spans.agent.get(parent));
    this.#joinSiblings(span, parent);
    this.unended.add(span, family);
    if (parent === this.root) this.count(this.#statusSlot(span, RUNNING), 1);
    else if (!this.unended.isOpen(parent) && !this.#isTraced(span)) this.close(span);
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
    const { spans } = this;
    this.undoLog.set(spans.end, span, row);
    this.setStatus(span, status);
    if (spans.familyOf(span) === 'AGENT') this.setTotal(AGENT_ENDED, 1);
    if (spans.parent.get(span) !== this.root) return;
    // An adapter's agent stands for the root of a trace of the same work, which a failure may keep from being sent.
    const isRoot = this.#isTraced(span)
      ? !isOrphan(this.events, spans, span)
      : spans.familyOf(span) === 'AGENT';
    if (isRoot) this.setTotal(ROOT_END, row);
  }

  setStatus(span: number, status: number): void {
    if (this.spans.parent.get(span) === this.root) {
      this.count(this.#statusSlot(span, this.spans.status.get(span)), -1);
      this.count(this.#statusSlot(span, status), 1);
    }
    this.undoLog.set(this.spans.status, span, status);
    this.touch(span);
  }

  /** Stops a span and all below it from holding anything new. Those without an end are abandoned. */
  close(span: number): void {
    if (this.#closeOne(span, ABANDONED)) this.closeChildren(span);
  }

  /** Work in a paused span waits with it. A traced span is left open, since it may outlive its parent. */
  closeChildren(span: number): void {
    const { spans } = this;
    const status = spans.status.get(span) === PAUSED ? PAUSED : ABANDONED;
    const stack = [span];
    for (let parent = stack.pop(); parent; parent = stack.pop()) {
      for (let child = spans.lastChild.get(parent); child; child = spans.previousSibling.get(child)) {
        if (!this.#isTraced(child) && this.#closeOne(child, status)) stack.push(child);
      }
    }
  }

  #closeOne(span: number, status: number): boolean {
    if (this.spans.status.get(span) === RUNNING) this.setStatus(span, status);
    return this.unended.close(span, this.spans.familyOf(span));
  }

  /** Traced spans that begin at the same time are put in the order of their ids, since they arrive in any order. */
  #joinSiblings(span: number, parent: number): void {
    const { events, spans, undoLog } = this;
    const start = spans.start.get(span);
    const follows = (other: number) =>
      events.timestamp.get(other) === events.timestamp.get(start) &&
      events.is(other, TRACED) &&
      events.ids.get(other) > events.ids.get(start);
    let [later, earlier] = [0, spans.lastChild.get(parent)];
    for (let steps = this.#isTraced(span) ? 64 : 0; steps > 0 && follows(spans.start.get(earlier)); steps--)
      [later, earlier] = [earlier, spans.previousSibling.get(earlier)];
    undoLog.set(spans.previousSibling, span, earlier);
    undoLog.set(later ? spans.previousSibling : spans.lastChild, later || parent, span);
  }

  #statusSlot(top: number, status: number): number {
    return isOrphan(this.events, this.spans, top) ? ORPHANS + status : status;
  }

  #isTraced(span: number): boolean {
    return this.events.is(this.spans.start.get(span), TRACED);
  }
}
