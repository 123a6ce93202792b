import { badInput } from '../core/errors.js';
import { DEFAULT_LIMITS } from '../core/limits.js';
import type { AgentEvent, AnyType, EventInput, TypedEvent } from '../events/event.js';
import { withPayload } from '../events/fields.js';
import { globMatcher } from '../events/filter.js';
import { RunClocks } from '../events/run-clocks.js';
import { revalidateEvent, validateEvent } from '../events/validate.js';
import { isThenable, type Middleware, runMiddleware } from './middleware.js';

/** A glob can match any type, so its handler gets an event of any type. */
export type Handler<Type extends string = string> = (
  event: TypedEvent<Type extends `${string}*${string}` ? string : Type>,
) => unknown;

export interface EventBusOptions {
  /** Told of a handler that threw or rejected, and of a middleware that called `next` too late. Default: `console.error`. */
  onHandlerError?: (error: unknown, event: AgentEvent) => void;
  /** The zone of timestamps that name none. Default: the process's. */
  timeZone?: string;
}

interface Subscription {
  wildcard: boolean;
  matches: (type: string) => boolean;
  handler: Handler;
}

/** Publish and subscribe within one process, with middleware in between. */
export class EventBus {
  // Both lists are replaced, never changed, so a dispatch under way keeps the list that it began with.
  #subscriptions: readonly Subscription[] = [];
  #middleware: readonly Middleware[] = [];
  readonly #clocks = new RunClocks();
  readonly #options: EventBusOptions;

  constructor(options: EventBusOptions = {}) {
    this.#options = options;
  }

  /** Handles an exact type, `*` or a glob such as `tool_*`. Returns the function that unsubscribes. */
  subscribe<Type extends AnyType>(type: Type, handler: Handler<Type>): () => void {
    const subscription = {
      wildcard: type.includes('*'),
      matches: globMatcher(type),
      handler: handler as Handler,
    };
    this.#subscriptions = [...this.#subscriptions, subscription].sort((a, b) => +a.wildcard - +b.wildcard);
    return () => {
      this.#subscriptions = this.#subscriptions.filter((other) => other !== subscription);
    };
  }

  /** The decorator form of {@link subscribe}: `bus.on(type)(handler)` returns the handler. */
  on<Type extends AnyType>(type: Type, ...rest: never[]): (handler: Handler<Type>) => Handler<Type> {
    if (rest.length > 0) throw badInput('Call on(type)(handler), or subscribe(type, handler).');
    return (handler) => {
      this.subscribe(type, handler);
      return handler;
    };
  }

  /** Adds a middleware around all earlier ones: the last added sees an event first. */
  use(middleware: Middleware): this {
    if (typeof middleware?.process !== 'function')
      throw badInput('A middleware needs a process(event, next) method.');
    this.#middleware = [...this.#middleware, middleware];
    return this;
  }

  /** Removes all handlers and middleware. */
  clear(): void {
    this.#subscriptions = [];
    this.#middleware = [];
  }

  /**
   * Validates an event and passes it through the middleware to the handlers, synchronously unless a
   * middleware is asynchronous. Resolves to the event as handlers saw it, or null if it was dropped.
   */
  async publish<Type extends AnyType>(input: EventInput<Type>): Promise<AgentEvent | null> {
    const { timeZone } = this.#options;
    const clockZero = this.#clocks.zeroFor(input);
    const event = validateEvent(input, { limits: DEFAULT_LIMITS, timeZone, clockZero });
    let delivered: AgentEvent | null = null;
    const deliver = (passed: AgentEvent) => {
      delivered = this.#middleware.length > 0 ? revalidateEvent(passed, DEFAULT_LIMITS) : passed;
      this.dispatch(delivered);
    };
    await runMiddleware(this.#middleware, event, deliver, (error) => this.#report(error, event));
    return delivered;
  }

  /** The middleware, innermost first. A server runs it before the commit, and {@link dispatch} after. */
  get middleware(): readonly Middleware[] {
    return this.#middleware;
  }

  get hasHandlers(): boolean {
    return this.#subscriptions.length > 0;
  }

  /** Calls the handlers, exact ones first, without middleware. */
  dispatch(event: AgentEvent): void {
    let typed: TypedEvent | undefined;
    for (const { matches, handler } of this.#subscriptions) {
      if (!matches(event.type)) continue;
      typed ??= withPayload(event);
      try {
        const result = handler(typed);
        if (isThenable(result)) result.then(undefined, (error) => this.#report(error, event));
      } catch (error) {
        this.#report(error, event);
      }
    }
  }

  #report(error: unknown, event: AgentEvent): void {
    if (this.#options.onHandlerError) this.#options.onHandlerError(error, event);
    else console.error(`A handler or middleware failed on event ${JSON.stringify(event.id)}:`, error);
  }
}
