import type { Family } from '../../events/roles.js';
import type { EventTable } from '../event-table.js';
import type { Journal } from './journal.js';
import type { SpanTable } from './span-table.js';

type Lists = Record<Family, number[]>;

function emptyLists(): Lists {
  return {
    RUN: [],
    AGENT: [],
    EXTERNAL: [],
    TURN: [],
    MODEL: [],
    STREAM: [],
    TOOL: [],
    TASK: [],
    OPERATION: [],
  };
}

/** The spans of one run that can still take an end event, oldest first. */
export class UnendedSpans {
  /** These can also hold what starts without a link. */
  readonly open = emptyLists();
  /** Abandoned, or ended by something that a proper end overrules. */
  readonly #closed = emptyLists();
  /** By call or task id. */
  readonly #byCall = new Map<number, number>();
  readonly #events: EventTable;
  readonly #spans: SpanTable;
  readonly #journal: Journal;
  /** Events without a run come from anywhere, so there a missing agent name matches only another missing one. */
  readonly #strictAgents: boolean;

  constructor(events: EventTable, spans: SpanTable, journal: Journal, strictAgents: boolean) {
    this.#events = events;
    this.#spans = spans;
    this.#journal = journal;
    this.#strictAgents = strictAgents;
  }

  add(span: number, family: Family): void {
    this.#journal.push(this.open[family], span);
    const call = this.#callOf(span);
    if (call) this.#journal.put(this.#byCall, call, span);
  }

  /** Stops a span from holding anything new. Returns whether it was open. */
  close(span: number, family: Family): boolean {
    if (!this.#journal.pull(this.open[family], span)) return false;
    this.#journal.push(this.#closed[family], span);
    return true;
  }

  remove(span: number, family: Family): void {
    if (!this.#journal.pull(this.open[family], span)) this.#journal.pull(this.#closed[family], span);
    const call = this.#callOf(span);
    if (this.#byCall.get(call) === span) this.#journal.put(this.#byCall, call, 0);
  }

  has(span: number, family: Family): boolean {
    return this.open[family].lastIndexOf(span) >= 0 || this.#closed[family].lastIndexOf(span) >= 0;
  }

  /** The innermost open span of these families that an agent's event can lie in, or 0. */
  innermost(families: readonly Family[], agent: number, accepts?: (span: number) => boolean): number {
    const { start } = this.#spans;
    let best = 0;
    for (const family of families) {
      const list = this.open[family];
      for (let index = list.length - 1; index >= 0; index--) {
        const span = list[index] as number;
        // A run's own span holds the work of all its agents.
        const anyAgent = family === 'RUN' && !this.#strictAgents;
        if (!(anyAgent || this.#sameAgent(span, agent)) || (accepts && !accepts(span))) continue;
        if (best === 0 || this.#events.byTime.compare(start.get(span), start.get(best)) > 0) best = span;
        break;
      }
    }
    return best;
  }

  /** The span that an end without a usable parent belongs to, or 0. */
  match(family: Family, call: number, name: number, agent: number): number {
    const byCall = this.#byCall.get(call);
    if (byCall && this.has(byCall, family)) return byCall;
    const fits = (span: number) => {
      const own = this.#events.name.get(this.#spans.start.get(span));
      // Two different call ids are two different calls.
      return (
        (!call || !this.#callOf(span)) && (!name || !own || name === own) && this.#sameAgent(span, agent)
      );
    };
    return this.open[family].findLast(fits) ?? this.#closed[family].findLast(fits) ?? 0;
  }

  #sameAgent(span: number, agent: number): boolean {
    const own = this.#spans.agent.get(span);
    return own === agent || (!this.#strictAgents && (own === 0 || agent === 0));
  }

  #callOf(span: number): number {
    return this.#events.call.get(this.#spans.start.get(span));
  }
}
