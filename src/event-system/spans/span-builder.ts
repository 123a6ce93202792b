import { AWAITS_PARENT, FAILURE, FATAL } from '../../conventions/index.js';
import { type Family, spanRole } from '../../events/roles.js';
import type { EventTable } from '../event-table.js';
import type { Run } from '../run.js';
import { AWAITED, CANCELLED, DELEGATED_START, FAILED, type SpanTable, SUCCEEDED } from './span-table.js';
import { SpanTree } from './span-tree.js';
import type { UndoLog } from './undo-log.js';
import { UnendedSpans } from './unended-spans.js';
import { UsageLedger } from './usage.js';

const AGENTS: Family[] = ['AGENT', 'EXTERNAL'];
const STEPS: Family[] = ['RUN', ...AGENTS, 'TURN'];
const ANYWHERE: Family[] = [...STEPS, 'MODEL', 'STREAM', 'TOOL', 'OPERATION'];

/** What can hold a span that has no parent link. No family holds itself, so parallel calls are siblings. */
const HOLDERS: Record<Family, Family[]> = {
  RUN: [],
  AGENT: ['RUN', 'TOOL'],
  EXTERNAL: ['RUN', 'AGENT', 'TURN', 'TOOL'],
  TURN: ['RUN', ...AGENTS],
  MODEL: STEPS,
  STREAM: [...STEPS, 'MODEL'],
  TOOL: STEPS,
  TASK: ['RUN', ...AGENTS],
  OPERATION: [...STEPS, 'TOOL'],
};

/** The rules that say which span each event of a run starts, ends or lies in. docs/spans.md states them. */
export class SpanBuilder {
  readonly #events: EventTable;
  readonly #spans: SpanTable;
  readonly #root: number;
  readonly #undoLog: UndoLog;
  readonly #unended: UnendedSpans;
  readonly #usage: UsageLedger;
  readonly #tree: SpanTree;
  /** Ends whose call id has no start yet, because of a tie or a skewed clock. */
  readonly #early = new Map<number, number>();

  constructor(
    events: EventTable,
    spans: SpanTable,
    run: Run,
    undoLog: UndoLog,
    touch: (span: number) => void,
  ) {
    this.#events = events;
    this.#spans = spans;
    this.#root = run.root;
    this.#undoLog = undoLog;
    this.#unended = new UnendedSpans(events, spans, undoLog, run.id === null);
    this.#usage = new UsageLedger(events, spans, undoLog);
    this.#tree = new SpanTree(events, spans, run.root, undoLog, this.#unended, this.#usage, touch);
  }

  /** Takes the next event. Its parent, if in this run and not in a cycle, has been taken before. */
  add(row: number): void {
    const type = this.#events.typeOf(row);
    const role = spanRole(type);
    let span = 0;
    if (role?.starts) span = this.#start(row, role.family);
    else if (role) span = this.#end(row, role.family, type === 'cancellation');
    else if (this.#events.flags.get(row) & FATAL) span = this.#fail(row);
    this.#tree.place(row, span || this.#enclose(row, type, role?.family));
  }

  /** The span of the event's parent, if that is in this run. What follows a span's end lies beside it, not in it. */
  #linkedSpan(row: number): number {
    const parent = this.#events.parent.get(row);
    if (this.#events.run.get(parent) !== this.#root) return 0;
    const span = this.#spans.spanOf.get(parent);
    return this.#spans.end.get(span) === parent ? this.#spans.parent.get(span) : span;
  }

  /** The span that the event's parent starts, if that is in this run. */
  #namedSpan(row: number): number {
    return this.#linkedSpan(row) && this.#spans.startedBy.get(this.#events.parent.get(row));
  }

  #start(row: number, family: Family): number {
    const events = this.#events;
    const span = this.#spans.startedBy.get(row);
    const parent = events.parent.get(row) ? this.#linkedParent(row) : this.#inferredParent(row, family);
    if (family === 'TURN') {
      const turns = this.#unended.open('TURN', events.agent.get(row) || this.#spans.agent.get(parent));
      const previous = turns.findLast((turn) => this.#follows(row, turn, parent));
      if (previous) this.#tree.close(previous);
    }
    const agent = (family === 'EXTERNAL' && events.name.get(row)) || events.agent.get(row);
    this.#tree.open(span, family, parent, agent);
    const early = this.#early.get(events.call.get(row));
    if (
      early &&
      spanRole(events.typeOf(early))?.family === family &&
      this.#unended.fitsAgent(span, events.agent.get(early))
    ) {
      this.#undoLog.put(this.#early, events.call.get(row), 0);
      this.#tree.end(span, early, this.#outcome(early));
      this.#tree.close(span);
    }
    return span;
  }

  #follows(row: number, turn: number, parent: number): boolean {
    const { agent } = this.#events;
    return (
      this.#spans.parent.get(turn) === parent && agent.get(this.#spans.start.get(turn)) === agent.get(row)
    );
  }

  #linkedParent(row: number): number {
    const events = this.#events;
    const parent = events.parent.get(row);
    if (!events.isStored(parent)) {
      if (events.flags.get(row) & AWAITS_PARENT) this.#tree.count(AWAITED, 1);
    } else if (events.run.get(parent) !== this.#root && !this.#spans.total(this.#root, DELEGATED_START)) {
      this.#tree.setTotal(DELEGATED_START, row);
    }
    return this.#linkedSpan(row) || this.#root;
  }

  #inferredParent(row: number, family: Family): number {
    const agent = this.#events.agent.get(row);
    const open = (of: Family) => this.#unended.open(of, agent);
    // With a tool open this may be a sub-agent; without one, the agent has begun anew.
    if (family === 'AGENT' && open('TOOL').length === 0) {
      const previous = open('AGENT').findLast(
        (span) => this.#events.agent.get(this.#spans.start.get(span)) === agent,
      );
      if (previous) this.#tree.close(previous);
    }
    return this.#unended.innermost(HOLDERS[family], agent) || this.#root;
  }

  #end(row: number, family: Family, cancels: boolean): number {
    const events = this.#events;
    const call = events.call.get(row);
    let span = this.#namedSpan(row);
    if (span && this.#tree.familyOf(span) === family) {
      if (!this.#unended.has(span)) return span;
    } else {
      const name = events.ownName(row);
      span = this.#unended.match(family, call, name, family === 'EXTERNAL' ? name : events.agent.get(row));
    }
    if (span === 0) {
      if (call) this.#undoLog.put(this.#early, call, row);
      return 0;
    }
    const outcome = this.#outcome(row);
    // An agent that was cancelled and then reports that it did not succeed stays cancelled.
    const cancelled = cancels || (outcome === FAILED && this.#spans.status.get(span) === CANCELLED);
    this.#tree.end(span, row, cancelled ? CANCELLED : outcome);
    this.#tree.close(span);
    if (!cancels) this.#unended.remove(span, family);
    return span;
  }

  #outcome(row: number): number {
    return this.#events.flags.get(row) & FAILURE ? FAILED : SUCCEEDED;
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
    if (this.#tree.familyOf(span) === 'AGENT') this.#tree.closeChildren(span);
    else this.#tree.close(span);
    return span;
  }

  /** Finds the span around an event that neither starts nor ends one, and counts its usage there. */
  #enclose(row: number, type: string, family: Family | undefined): number {
    const holders = family ? HOLDERS[family] : type === 'step_cost' ? STEPS : ANYWHERE;
    const span =
      this.#linkedSpan(row) || this.#unended.innermost(holders, this.#events.agent.get(row)) || this.#root;
    if (this.#events.hasUsage(row)) {
      if (family === 'MODEL' || family === 'EXTERNAL') this.#usage.addChild(span, row);
      else if (!family || family === 'AGENT' || family === 'RUN') this.#usage.addStep(span, row);
    }
    return span;
  }
}
