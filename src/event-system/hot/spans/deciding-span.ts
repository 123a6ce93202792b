import { INTERNAL, TRACED } from '../../../conventions/index.js';
import type { EventTable } from '../event-table.js';
import { isOrphan } from './span-sources.js';
import { DECIDING_SPAN, LAST_END, type SpanTable } from './span-table.js';
import type { UndoLog } from './undo-log.js';

const KEPT_OPEN = 64;

/**
 * Finds the span that decides a run's status and end. A RUN span at the top decides alone. Otherwise the top spans
 * do, together with the outermost agents of a trace: the request around an agent may end before it, and without its failure.
 */
export class DecidingSpan {
  /** The deciding spans that have yet to end. The run goes on while there is one. */
  open: readonly number[] = [];

  constructor(
    private readonly events: EventTable,
    private readonly spans: SpanTable,
    private readonly root: number,
    private readonly undoLog: UndoLog,
  ) {}

  /** Takes a span that an event has started or ended. */
  add(span: number): void {
    const { spans } = this;
    const end = spans.end.get(span);
    const family = spans.familyOf(span);
    const isTop = spans.parent.get(span) === this.root;
    const decider = spans.total(this.root, DECIDING_SPAN);
    const isDeclared = decider !== 0 && spans.familyOf(decider) === 'RUN';

    if (isTop && family === 'RUN') this.#decide(span, isDeclared ? this.open : []);
    else if (isDeclared) return;
    else if (!isTop && family === 'AGENT' && this.#isOutermostCall(span)) this.#decide(span, this.open);
    else if (isTop) this.#noteEnd(end);
    // The program went on with a model call of its own, so it has recovered from whatever became of the agent.
    else if (family === 'MODEL' && !end && decider && this.open.length === 0 && this.#isOutermostCall(span))
      this.#set(DECIDING_SPAN, 0);
  }

  #decide(span: number, open: readonly number[]): void {
    const end = this.spans.end.get(span);
    const others = open.filter((each) => each !== span && !this.spans.end.get(each));
    this.undoLog.assign(this as DecidingSpan, 'open', end ? others : [...others.slice(-KEPT_OPEN), span]);
    this.#set(DECIDING_SPAN, this.open.at(-1) ?? span);
    this.#noteEnd(end);
  }

  #noteEnd(end: number): void {
    const latest = this.spans.total(this.root, LAST_END);
    if (end && (latest === 0 || this.events.byTime.compare(end, latest) > 0)) this.#set(LAST_END, end);
  }

  /** Whether a span is in a trace, with only operations around it, all the way to the root. */
  #isOutermostCall(span: number): boolean {
    const { events, spans } = this;
    let top = span;
    for (let next = span; next !== this.root; next = spans.parent.get(next)) {
      const source = spans.source.get(next);
      if (!events.is(source, TRACED) || events.is(source, INTERNAL)) return false;
      if (next !== span && spans.familyOf(next) !== 'OPERATION') return false;
      top = next;
    }
    return !isOrphan(events, spans, top);
  }

  #set(total: number, value: number): void {
    this.undoLog.set(this.spans.totals, this.spans.totalSlot(this.root, total), value);
  }
}
