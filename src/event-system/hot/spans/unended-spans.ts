import type { Family } from '../../../events/roles.js';
import type { EventTable } from '../event-table.js';
import { addTo, type Condition, meets, removeFrom, type SpanList } from './span-list.js';
import { FAMILIES, type SpanTable } from './span-table.js';
import { type SpanTraits, traitsOf } from './span-traits.js';
import type { UndoLog } from './undo-log.js';

/** It can also hold what starts without a link. */
const OPEN = 1;
/** Abandoned, or ended by something that a proper end overrules. */
const CLOSED = 2;

const FAMILY_CODES = {
  RUN: 0,
  AGENT: 2,
  EXTERNAL: 4,
  TURN: 6,
  MODEL: 8,
  STREAM: 10,
  TOOL: 12,
  TASK: 14,
  OPERATION: 16,
};

/** The spans of one run that can still take an end event, oldest first. */
export class UnendedSpans {
  /** Each span's rank from when it opened, and from when it closed if it has. A later one has a higher rank. */
  readonly #opened = new Map<number, number>();
  readonly #closed = new Map<number, number>();
  #lastRank = 0;
  /** By family and state; see {@link #key}. */
  readonly #lists = new Map<number, SpanList>();
  /** By call or task id. Agents that count their calls each from 0 share ids. */
  readonly #byCall = new Map<number, SpanList>();
  readonly #traits: SpanTraits;
  /** Nearly every event asks for these, and most often for the same agent as the one before. */
  #lastOfAgent: { agent: number; conditions: readonly Condition[] } | undefined;

  /** @param apart Events without a run come from anywhere, so there each agent's spans are kept apart. */
  constructor(
    private readonly events: EventTable,
    private readonly spans: SpanTable,
    private readonly undoLog: UndoLog,
    private readonly apart: boolean,
  ) {
    this.#traits = traitsOf(events, spans);
  }

  add(span: number, family: Family): void {
    const rank = ++this.#lastRank;
    this.undoLog.put(this.#opened, span, rank);
    this.#enter(this.#lists, this.#key(family, OPEN, this.spans.agent.get(span)), span, rank);
    if (this.#callOf(span)) this.#enter(this.#byCall, this.#callOf(span), span, rank);
  }

  /** Stops a span from holding anything new. Returns whether it was open. */
  close(span: number, family: Family): boolean {
    if (!this.isOpen(span)) return false;
    const [agent, rank] = [this.spans.agent.get(span), ++this.#lastRank];
    this.#leave(this.#lists, this.#key(family, OPEN, agent), span, this.#opened.get(span) as number);
    this.#enter(this.#lists, this.#key(family, CLOSED, agent), span, rank);
    this.undoLog.put(this.#closed, span, rank);
    return true;
  }

  /** @param span One that it {@link has}. */
  remove(span: number, family: Family): void {
    const [opened, closed] = [this.#opened.get(span) as number, this.#closed.get(span)];
    const key = this.#key(family, closed ? CLOSED : OPEN, this.spans.agent.get(span));
    this.#leave(this.#lists, key, span, closed ?? opened);
    if (this.#callOf(span)) this.#leave(this.#byCall, this.#callOf(span), span, opened);
    this.undoLog.put(this.#opened, span, 0);
    if (closed) this.undoLog.put(this.#closed, span, 0);
  }

  has(span: number): boolean {
    return this.#opened.has(span);
  }

  isOpen(span: number): boolean {
    return this.#opened.has(span) && !this.#closed.has(span);
  }

  /** The open spans of a family that can concern an agent's event, if there are any. */
  open(family: Family, agent: number): SpanList | undefined {
    return this.#lists.get(this.#key(family, OPEN, agent));
  }

  /**
   * The last span of a list whose start names the same agent as this start does, or 0.
   * @param parent Only among the children of this span.
   */
  previous(list: SpanList | undefined, start: number, parent?: number): number {
    const conditions: Condition[] = [[this.#traits.ownAgent, [this.events.agent.get(start)]]];
    if (parent !== undefined) conditions.push([this.#traits.parent, [parent]]);
    return list?.findLast(conditions) ?? 0;
  }

  /** The last tool with a call id that began the other way than `start` does, as a `tool_call` or a `tool_start`; or 0. */
  otherHalf(call: number, start: number, agent: number, accepts: (span: number) => boolean): number {
    const calls = this.#byCall.get(call);
    if (!calls) return 0;
    const otherWay: Condition = [this.#traits.announces, [this.events.typeOf(start) === 'tool_call' ? 0 : 1]];
    return calls.findLast([otherWay, ...this.#ofAgent(agent)], accepts);
  }

  /** The innermost open span of these families that an agent's event can lie in, or 0. */
  innermost(families: readonly Family[], agent: number, accepts?: (span: number) => boolean): number {
    const { start } = this.spans;
    const ofAgent = this.#ofAgent(agent);
    let best = 0;
    for (const family of families) {
      // A run's own span holds the work of all its agents.
      const span = this.open(family, agent)?.findLast(family === 'RUN' ? [] : ofAgent, accepts);
      if (span && (best === 0 || this.events.byTime.compare(start.get(span), start.get(best)) > 0))
        best = span;
    }
    return best;
  }

  /** The span that an end without a usable parent belongs to, or 0. */
  match(family: Family, call: number, name: number, agent: number): number {
    const traits = this.#traits;
    const ofAgent = this.#ofAgent(agent);
    const calls = this.#byCall.get(call);
    if (calls) {
      const ofFamily: Condition = [traits.family, [FAMILIES.indexOf(family)]];
      const span = calls.findLast([ofFamily, ...ofAgent]) || (this.apart ? 0 : calls.findLast([ofFamily]));
      if (span) return span;
    }
    const conditions = [...ofAgent];
    // Two different call ids are two different calls.
    if (call) conditions.push([traits.hasCall, [0]]);
    if (name) conditions.push([traits.name, [name, 0]]);
    return (
      this.open(family, agent)?.findLast(conditions) ||
      this.#lists.get(this.#key(family, CLOSED, agent))?.findLast(conditions) ||
      0
    );
  }

  fitsAgent(span: number, agent: number): boolean {
    return meets(span, this.#ofAgent(agent));
  }

  /** Within a run, a missing agent name matches any. */
  #ofAgent(agent: number): readonly Condition[] {
    if (this.#lastOfAgent?.agent !== agent) {
      const fitting: Condition = [this.#traits.agent, this.apart ? [agent] : [agent, 0]];
      this.#lastOfAgent = { agent, conditions: agent || this.apart ? [fitting] : [] };
    }
    return this.#lastOfAgent.conditions;
  }

  #key(family: Family, state: number, agent: number): number {
    return (this.apart ? agent * 32 : 0) + FAMILY_CODES[family] + state;
  }

  #enter(lists: Map<number, SpanList>, key: number, span: number, rank: number): void {
    addTo(lists, key, span, rank);
    this.undoLog.onUndo(() => removeFrom(lists, key, span, rank));
  }

  #leave(lists: Map<number, SpanList>, key: number, span: number, rank: number): void {
    removeFrom(lists, key, span, rank);
    this.undoLog.onUndo(() => addTo(lists, key, span, rank));
  }

  #callOf(span: number): number {
    return this.events.call.get(this.spans.start.get(span));
  }
}
