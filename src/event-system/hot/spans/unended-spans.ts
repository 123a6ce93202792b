import type { Family } from '../../../events/roles.js';
import type { EventTable } from '../event-table.js';
import type { SpanTable } from './span-table.js';
import type { UndoLog } from './undo-log.js';

/** It can also hold what starts without a link. */
const OPEN = 1;
/** Abandoned, or ended by something that a proper end overrules. */
const CLOSED = 2;
const NONE: readonly number[] = [];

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
  readonly #states = new Map<number, number>();
  /** By family and state; see {@link #key}. */
  readonly #lists = new Map<number, number[]>();
  /** By call or task id. Agents that count their calls each from 0 share ids. */
  readonly #byCall = new Map<number, number[]>();

  /** @param apart Events without a run come from anywhere, so there each agent's spans are kept apart. */
  constructor(
    private readonly events: EventTable,
    private readonly spans: SpanTable,
    private readonly undoLog: UndoLog,
    private readonly apart: boolean,
  ) {}

  add(span: number, family: Family): void {
    this.#move(span, family, OPEN);
    if (this.#callOf(span)) this.undoLog.addTo(this.#byCall, this.#callOf(span), span);
  }

  /** Stops a span from holding anything new. Returns whether it was open. */
  close(span: number, family: Family): boolean {
    if (!this.isOpen(span)) return false;
    this.#move(span, family, CLOSED);
    return true;
  }

  remove(span: number, family: Family): void {
    this.#move(span, family, 0);
    if (this.#callOf(span)) this.undoLog.removeFrom(this.#byCall, this.#callOf(span), span);
  }

  has(span: number): boolean {
    return this.#states.has(span);
  }

  isOpen(span: number): boolean {
    return this.#states.get(span) === OPEN;
  }

  withCall(call: number): readonly number[] {
    return this.#byCall.get(call) ?? NONE;
  }

  /** The open spans of a family that can concern an agent's event. */
  open(family: Family, agent: number): readonly number[] {
    return this.#lists.get(this.#key(family, OPEN, agent)) ?? NONE;
  }

  /** The innermost open span of these families that an agent's event can lie in, or 0. */
  innermost(families: readonly Family[], agent: number, accepts?: (span: number) => boolean): number {
    const { start } = this.spans;
    let best = 0;
    for (const family of families) {
      // A run's own span holds the work of all its agents.
      const span = this.open(family, agent).findLast(
        (each) => (family === 'RUN' || this.fitsAgent(each, agent)) && (!accepts || accepts(each)),
      );
      if (span && (best === 0 || this.events.byTime.compare(start.get(span), start.get(best)) > 0))
        best = span;
    }
    return best;
  }

  /** The span that an end without a usable parent belongs to, or 0. */
  match(family: Family, call: number, name: number, agent: number): number {
    const calls = this.withCall(call);
    const ofFamily = (span: number) => this.spans.familyOf(span) === family;
    const byCall =
      calls.findLast((span) => ofFamily(span) && this.fitsAgent(span, agent)) ??
      (this.apart ? undefined : calls.findLast(ofFamily));
    const fits = (span: number) => {
      // Two different call ids are two different calls.
      if (call && this.#callOf(span)) return false;
      const own = this.events.name.get(this.spans.start.get(span));
      return (!name || !own || name === own) && this.fitsAgent(span, agent);
    };
    return (
      byCall ??
      this.open(family, agent).findLast(fits) ??
      this.#lists.get(this.#key(family, CLOSED, agent))?.findLast(fits) ??
      0
    );
  }

  /** Within a run, a missing agent name matches any. */
  fitsAgent(span: number, agent: number): boolean {
    const own = this.spans.agent.get(span);
    return own === agent || (!this.apart && (own === 0 || agent === 0));
  }

  #key(family: Family, state: number, agent: number): number {
    return (this.apart ? agent * 32 : 0) + FAMILY_CODES[family] + state;
  }

  #move(span: number, family: Family, state: number): void {
    const [was, agent] = [this.#states.get(span), this.spans.agent.get(span)];
    if (was) this.undoLog.removeFrom(this.#lists, this.#key(family, was, agent), span);
    if (state) this.undoLog.addTo(this.#lists, this.#key(family, state, agent), span);
    this.undoLog.put(this.#states, span, state);
  }

  #callOf(span: number): number {
    return this.events.call.get(this.spans.start.get(span));
  }
}
