import {
  CANCELS,
  COMPLETES,
  CONTENT,
  FAILURE,
  FATAL,
  PAUSES,
  type PriceList,
  TRACED,
} from '../../../conventions/index.js';
import { AGENTS, ANYWHERE, type Family, HOLDERS, STEPS, spanRole } from '../../../events/roles.js';
import type { EventTable } from '../event-table.js';
import type { PassRun } from './pass-run.js';
import { passesOnPause } from './passed-on-pause.js';
import { SeamFollower } from './seam-follower.js';
import { SpanCopies } from './span-copies.js';
import { describedFamily, isOrphan, onlyWrapsCalls, outcomeOf, outlastsItsCall } from './span-sources.js';
import {
  AWAITED,
  CANCELLED,
  DELEGATED_START,
  FAILED,
  PAUSED,
  type SpanTable,
  SUCCEEDED,
} from './span-table.js';
import { SpanTree } from './span-tree.js';
import type { UndoLog } from './undo-log.js';
import { UnendedSpans } from './unended-spans.js';
import { UsageLedger } from './usage.js';

const STATUS_OF_OUTCOME = new Map([
  [0, SUCCEEDED],
  [FAILURE, FAILED],
  [CANCELS, CANCELLED],
  [PAUSES, PAUSED],
]);
/** Where a span's ends disagree, the later one in this list holds. */
const PRECEDENCE = [SUCCEEDED, FAILED, CANCELLED, PAUSED];

/** The rules that say which span each event of a run starts, ends or lies in. docs/spans.md states them. */
export class SpanBuilder {
  /** For each span that a later start has abandoned, the row of that start. */
  readonly abandonedBy = new Map<number, number>();
  /** Null unless the run is cut into chunks. */
  readonly seams: SeamFollower | null;
  readonly #events: EventTable;
  readonly #spans: SpanTable;
  readonly #root: number;
  readonly #undoLog: UndoLog;
  readonly #unended: UnendedSpans;
  readonly #usage: UsageLedger;
  readonly #tree: SpanTree;
  readonly #copies: SpanCopies;
  /** Ends whose call id has no start yet, because of a tie or a skewed clock. */
  readonly #early = new Map<number, number>();

  constructor(
    events: EventTable,
    spans: SpanTable,
    run: PassRun,
    undoLog: UndoLog,
    prices: PriceList,
    touch: (span: number) => void,
  ) {
    this.#events = events;
    this.#spans = spans;
    this.#root = run.root;
    this.#undoLog = undoLog;
    this.#unended = new UnendedSpans(events, spans, undoLog, run.id === null);
    this.#usage = new UsageLedger(events, spans, run.root, undoLog, prices);
    this.#tree = new SpanTree(events, spans, run.root, undoLog, this.#unended, touch);
    this.#copies = new SpanCopies(events, spans, run, undoLog, this.#unended);
    this.seams =
      run.seams && new SeamFollower(events, spans, run, run.seams, undoLog, this.#tree, this.#usage);
  }

  /** Whether a span can hold what starts without a link. */
  isOpen(span: number): boolean {
    return this.#unended.isOpen(span);
  }

  /**
   * Takes the next event, and returns whether it is an end of the span that it now lies in.
   * Its parent, if in this run and not in a cycle, has been taken before.
   */
  add(row: number): boolean {
    const type = this.#events.typeOf(row);
    const role = spanRole(type);
    let span = 0;
    this.seams?.abandonBefore(row);
    if (role?.starts) span = this.#start(row);
    else if (role) span = this.#end(row, role.family, type === 'cancellation');
    else if (this.#events.is(row, FATAL)) span = this.#fail(row);
    else if (this.#events.isAnnotation(row)) span = this.#root;
    this.#tree.place(row, span || this.#enclose(row, type, role?.family));
    if (role?.starts) this.seams?.addUsage(row);
    return span !== 0 && role?.starts === false;
  }

  /** The span of the event's parent, if that is in this run. What follows a span's end lies beside it, not in it. */
  #linkedSpan(row: number): number {
    const parent = this.#events.parent.get(row);
    if (this.#events.run.get(parent) !== this.#root) return this.seams?.spanLinkedBy(parent) ?? 0;
    const span = this.#spans.spanOf.get(parent);
    return this.#spans.end.get(span) === parent ? this.#spans.parent.get(span) : span;
  }

  /** The span that the event's parent starts, if that is in this run. */
  #namedSpan(row: number): number {
    const parent = this.#events.parent.get(row);
    return this.#spans.startedBy.get(parent) && this.#linkedSpan(row);
  }

  #start(row: number): number {
    const [events, spans] = [this.#events, this.#spans];
    const span = spans.startedBy.get(row);
    const source = spans.source.get(span);
    const family = onlyWrapsCalls(events, spans, span) ? 'OPERATION' : describedFamily(events, spans, span);
    const original = this.#copies.originalOf(span, family, this.#linkedSpan(row));
    if (original) return this.#addCopy(original, span);

    const agent = (family === 'EXTERNAL' && events.name.get(row)) || events.agentOf(source);
    const parent = events.parent.get(row)
      ? this.#linkedParent(row, family)
      : this.#inferredParent(row, family);
    if (family === 'TURN') {
      const turns = this.#unended.open('TURN', agent || spans.agent.get(parent));
      this.#abandon(this.#unended.previous(turns, row, parent), row);
    }
    this.#tree.open(span, family, parent, agent);
    this.#copies.add(span, span);
    this.#usage.report(span, source);
    const early = this.#early.get(events.call.get(row));
    if (
      early &&
      events.familyOf(early) === family &&
      this.#unended.fitsAgent(span, events.agent.get(early))
    ) {
      this.#undoLog.put(this.#early, events.call.get(row), 0);
      this.#finish(span, early, this.#statusOf(early));
    }
    return span;
  }

  #abandon(span: number, start: number): void {
    if (span === 0) return;
    this.#tree.close(span);
    this.#undoLog.put(this.abandonedBy, span, start);
  }

  #addCopy(span: number, copy: number): number {
    const spans = this.#spans;
    this.#copies.add(span, copy);
    this.#usage.report(span, spans.source.get(copy));
    // The spans around the copy may repeat its usage, which no longer lies in them.
    let [around, other] = [this.#linkedSpan(spans.start.get(copy)) || this.#root, span];
    while (around !== other) {
      if (spans.level.get(other) > spans.level.get(around)) other = spans.parent.get(other);
      else {
        this.#usage.disown(around);
        around = spans.parent.get(around);
      }
    }
    return span;
  }

  #linkedParent(row: number, family: Family): number {
    const events = this.#events;
    const parent = events.parent.get(row);
    if (isOrphan(events, this.#spans, this.#spans.startedBy.get(row))) this.#tree.count(AWAITED, 1);
    // A parent that is missing may be the end of an earlier turn that is in the cold index. A trace links only to starts.
    const leadsOut = events.isStored(parent)
      ? events.run.get(parent) !== this.#root
      : !events.is(row, TRACED) && !this.seams?.spanLinkedBy(parent);
    if (leadsOut && !this.#spans.total(this.#root, DELEGATED_START))
      this.#tree.setTotal(DELEGATED_START, row);
    const linked = this.#linkedSpan(row) || this.#root;
    // Some producers run tools, agents and other models within the span of a model call. They lie
    // beside that call, or their tokens would be taken for a repetition of its own.
    const isAskedFor = ['TOOL', 'AGENT', 'MODEL'].includes(family) && events.is(row, TRACED);
    return isAskedFor && this.#spans.familyOf(linked) === 'MODEL' ? this.#spans.parent.get(linked) : linked;
  }

  #inferredParent(row: number, family: Family): number {
    const agent = this.#events.agent.get(row);
    const open = (of: Family) => this.#unended.open(of, agent);
    // With a tool open this may be a sub-agent; without one, the agent has begun anew.
    if (family === 'AGENT' && !open('TOOL') && !this.#events.is(row, TRACED))
      this.#abandon(this.#unended.previous(open('AGENT'), row), row);
    return this.#unended.innermost(HOLDERS[family], agent) || this.#root;
  }

  #end(row: number, family: Family, cancels: boolean): number {
    const events = this.#events;
    const call = events.call.get(row);
    let span = this.#namedSpan(row);
    if (!events.is(row, TRACED) && !(span && this.#spans.familyOf(span) === family)) {
      const name = events.ownName(row);
      span =
        this.#unended.match(family, call, name, family === 'EXTERNAL' ? name : events.agent.get(row)) ||
        this.#copies.withCall(call, family);
      if (span === 0 && call) this.#undoLog.put(this.#early, call, row);
    }
    if (span === 0) return 0;
    if (!this.#unended.has(span)) return this.#endAgain(span, row);
    const status = this.#statusOf(row);
    // An agent that was cancelled and then reports that it did not succeed stays cancelled.
    this.#finish(
      span,
      row,
      status === FAILED && this.#spans.status.get(span) === CANCELLED ? CANCELLED : status,
    );
    if (!cancels) this.#unended.remove(span, this.#spans.familyOf(span));
    return span;
  }

  #finish(span: number, end: number, status: number): void {
    this.#tree.end(span, end, status);
    this.#passOnPause(span);
    this.#tree.close(span);
    this.#usage.report(span, end);
    this.#copies.noteEnd(span);
  }

  /** An exception ends several spans at once, so the one around a paused span may seem to have ended first. */
  #passOnPause(ended: number): void {
    const spans = this.#spans;
    let span = spans.status.get(ended) === PAUSED ? spans.parent.get(ended) : ended;
    for (; passesOnPause(this.#events, spans, span); span = spans.parent.get(span))
      this.#tree.setStatus(span, PAUSED);
  }

  /** A further end adds what it knows. That of a copy, or of the whole span sent again, also says when it ended. */
  #endAgain(span: number, row: number): number {
    const spans = this.#spans;
    const statuses = [spans.status.get(span), this.#statusOf(row)];
    const status = PRECEDENCE.findLast((each) => statuses.includes(each)) as number;
    const isOfWrapper =
      this.#events.parent.get(row) === spans.start.get(span) && outlastsItsCall(this.#events, spans, span);
    const movesEnd = spans.lastCopy.get(span) ? !isOfWrapper : this.#events.is(row, COMPLETES);
    if (movesEnd) this.#tree.end(span, row, status);
    else this.#tree.setStatus(span, status);
    this.#usage.report(span, row);
    return span;
  }

  #statusOf(end: number): number {
    return STATUS_OF_OUTCOME.get(outcomeOf(this.#events, this.#spans, end)) as number;
  }

  #fail(row: number): number {
    const spans = this.#spans;
    const running = (span: number) => spans.end.get(span) === 0;
    const span =
      this.#namedSpan(row) || this.#unended.innermost(AGENTS, this.#events.agent.get(row), running);
    if (span === 0 || !running(span)) return span;
    this.#undoLog.set(spans.error, span, row);
    this.#tree.end(span, row, FAILED);
    // Many producers never say that an error is recoverable, so an agent may well go on after one.
    if (this.#spans.familyOf(span) === 'AGENT') this.#tree.closeChildren(span);
    else this.#tree.close(span);
    return span;
  }

  /** Finds the span around an event that neither starts nor ends one, and counts its usage there. */
  #enclose(row: number, type: string, family: Family | undefined): number {
    const holders = family ? HOLDERS[family] : type === 'step_cost' ? STEPS : ANYWHERE;
    const span =
      this.#linkedSpan(row) || this.#unended.innermost(holders, this.#events.agent.get(row)) || this.#root;
    if (this.#events.is(row, CONTENT) && !this.#events.isStored(this.#events.parent.get(row)))
      this.#tree.count(AWAITED, 1);
    if (this.#events.usage.has(row)) {
      if (family === 'MODEL' || family === 'EXTERNAL') this.#usage.addLooseCall(span, row);
      else if (!family || family === 'AGENT' || family === 'RUN') this.#usage.addStep(span, row);
    }
    return span;
  }
}
