import { AsyncLocalStorage } from 'node:async_hooks';
import { compileSearch, factsOf } from '../conventions/index.js';
import { badInput, EventailError, quote } from '../core/errors.js';
import { DEFAULT_LIMITS } from '../core/limits.js';
import { now, parseTime } from '../core/time.js';
import { checkTimeZone } from '../core/time-zone.js';
import type { AgentEvent, AnyType, Body, EventInput } from '../events/event.js';
import type { EventFilter } from '../events/filter.js';
import { formatEvent, formatEvents } from '../events/format.js';
import { RunClocks } from '../events/run-clocks.js';
import { validateEvent } from '../events/validate.js';
import type { EventRecord } from './header.js';
import type { SpanFilter } from './query/span-search.js';
import { ReadModel } from './read-model.js';
import { runTask, type Task } from './task.js';

export interface EventSystemOptions {
  /** The zone for timestamps that name none, and for formatting. Default: the process's. */
  timeZone?: string;
}

/** An {@link EventFilter} whose times may be in any form that a timestamp may. */
export interface EventQuery extends Omit<EventFilter, 'since' | 'until'> {
  /** Short for `types: [type]`. */
  type?: AnyType | null;
  since?: string | number | Date | null;
  until?: string | number | Date | null;
}

const QUERY_KEYS = new Set([
  ...['type', 'types', 'excludeTypes', 'agentName', 'runId', 'threadId', 'toolName'],
  ...['since', 'until', 'metadata', 'text'],
]);

/** Records and queries events in memory, on the read model that the server uses, with no log or server. */
export class EventSystem {
  readonly #model = new ReadModel();
  /** As text, so that nothing a caller does to an event changes the record. */
  readonly #bodies: string[] = [];
  readonly #clocks = new RunClocks();
  readonly #sharedScopes: string[] = [];
  readonly #taskScopes = new AsyncLocalStorage<string[]>();
  readonly #timeZone: string | undefined;

  constructor({ timeZone }: EventSystemOptions = {}) {
    this.#timeZone = timeZone && checkTimeZone(timeZone);
  }

  /** The parent that a new event gets if it names none. */
  get currentEventId(): string | null {
    return this.#scopes.at(-1) ?? null;
  }

  /** Records an event and returns its id. `parentEventId: null` keeps it out of the current scope. */
  createEvent<Type extends AnyType>(input: EventInput<Type>): string {
    const clockZero = this.#clocks.zeroFor(input);
    const event = validateEvent(input, { limits: DEFAULT_LIMITS, timeZone: this.#timeZone, clockZero });
    if (input.parentEventId !== null) event.parentEventId ??= this.currentEventId;
    if (this.#run(this.#model.events.get(event.id))) {
      throw new EventailError('ID_CONFLICT', `An event with the id ${quote(event.id)} exists already.`);
    }
    const body = JSON.stringify({ details: event.details, metadata: event.metadata });
    const position = this.#bodies.push(body);
    this.#model.add({
      ...event,
      ...factsOf(event),
      position,
      receivedAt: now(),
      bodyBytes: body.length,
      clockZero: null,
    });
    return event.id;
  }

  /** Makes an event the parent of those created until {@link endEventScope}. Scopes nest. */
  startEventScope(eventId: string): void {
    this.#scopes.push(eventId);
  }

  /** Ends the innermost scope and restores the one around it. */
  endEventScope(): void {
    this.#scopes.pop();
  }

  /** Runs `work` in a scope that follows it across `await` and that concurrent tasks do not see. */
  withEventScope<T>(eventId: string, work: () => T): T {
    return this.#taskScopes.run([...this.#scopes, eventId], work);
  }

  getEvent(eventId: string): AgentEvent | null {
    const record = this.#run(this.#model.events.get(eventId));
    return record && this.#event(record);
  }

  /** The matching events, by timestamp. */
  getEvents(query: EventQuery = {}): AgentEvent[] {
    const unknown = Object.keys(query).find((key) => !QUERY_KEYS.has(key));
    if (unknown) throw badInput(`There is no filter ${quote(unknown)}. Use ${[...QUERY_KEYS].join(', ')}.`);
    const { type, since, until } = query;
    const filter = compileSearch({
      ...query,
      types: type ? [type, ...(query.types ?? [])] : query.types,
      since: since ? parseTime(since, this.#timeZone, 'since') : null,
      until: until ? parseTime(until, this.#timeZone, 'until') : null,
    });
    const selection = { filter, order: 'TIMESTAMP', head: this.#model.head } as const;
    return this.#run(this.#model.events.find(selection, {}, Infinity)).map((record) => this.#event(record));
  }

  /** An event and its ancestors, root first. Empty for an unknown id. */
  getEventChain(eventId: string): AgentEvent[] {
    const { events } = this.#model;
    const last = this.#run(events.get(eventId));
    const positions = last ? this.#run(events.chain(last)).positions : [];
    return this.#run(events.at(positions)).map((record) => this.#event(record));
  }

  getTrace(runId: string): AgentEvent[] {
    return runId ? this.getEvents({ runId }) : [];
  }

  getAgentTrace(agentName: string): AgentEvent[] {
    return agentName ? this.getEvents({ agentName }) : [];
  }

  /** Takes an event or its id. Empty for an unknown id. */
  formatEvent(event: AgentEvent | string): string {
    const found = typeof event === 'string' ? this.getEvent(event) : event;
    return found ? formatEvent(found, this.#timeZone) : '';
  }

  formatEventChain(eventId: string): string {
    return formatEvents(this.getEventChain(eventId), this.#timeZone);
  }

  /** Milliseconds from one event to another; null if either is unknown. */
  calculateDuration(startEventId: string, endEventId: string): number | null {
    return this.#run(this.#model.events.millisBetween(startEventId, endEventId));
  }

  /**
   * Succeeded spans as a share of those that succeeded or failed; null if there are none.
   * Takes an agent's name or a filter, and looks at AGENT spans unless the filter gives a `kind`.
   */
  calculateSuccessRate(filter: string | SpanFilter = {}): number | null {
    const given = typeof filter === 'string' ? { agentName: filter } : filter;
    return this.#run(this.#model.spans.stats({ ...given, kind: given.kind ?? ['AGENT'] })).successRate;
  }

  get #scopes(): string[] {
    return this.#taskScopes.getStore() ?? this.#sharedScopes;
  }

  #body(position: number): Body {
    return JSON.parse(this.#bodies[position - 1] as string);
  }

  #event({
    id,
    type,
    timestamp,
    agentName,
    runId,
    threadId,
    parentEventId,
    position,
  }: EventRecord): AgentEvent {
    return { id, type, timestamp, agentName, runId, threadId, parentEventId, ...this.#body(position) };
  }

  #run<T>(task: Task<T>): T {
    return runTask(task, (position) => this.#body(position));
  }
}
