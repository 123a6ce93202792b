import type { AgentEvent } from '../events/event.js';
import type { Middleware, Next } from './middleware.js';
import { type RedactionOptions, Redactor } from './redaction/redactor.js';
import { DELTA_TYPES, type StreamHistory } from './redaction/stream.js';
import { StreamRedactor } from './redaction/stream-redactor.js';

export type { RedactionOptions };

/** Hides credentials in `details` and `metadata`: common shapes in any text, and the values of telling keys. */
export class RedactionMiddleware implements Middleware {
  /** Set by a server, so that a stream is followed across restarts and from one server to another. */
  history: StreamHistory | undefined;
  readonly #options: RedactionOptions;
  readonly #redactor: Redactor;
  readonly #streams: StreamRedactor;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(options: RedactionOptions = {}) {
    this.#options = options;
    this.#redactor = new Redactor(options);
    this.#streams = new StreamRedactor(this.#redactor);
  }

  /** One with the same options, for another store. Each remembers the streams of its own. */
  copy(): this {
    return new (this.constructor as new (options: RedactionOptions) => this)(this.#options);
  }

  process(event: AgentEvent, next: Next): void | Promise<void> {
    return next(this.#redact(event, this.#streams.redact([event])));
  }

  async processRequest(events: readonly AgentEvent[]): Promise<AgentEvent[]> {
    const { history } = this;
    const contents = history ? await this.#inTurn(history, events) : this.#streams.redact(events);
    return events.map((event) => this.#redact(event, contents));
  }

  /** Requests catch up with the store side by side, and are then searched in the order in which they came. */
  #inTurn(history: StreamHistory, events: readonly AgentEvent[]): Promise<Map<AgentEvent, string>> {
    const earlier = this.#queue;
    const caughtUp = events.some(({ type }) => DELTA_TYPES.includes(type)) && history.catchUp();
    const done = Promise.all([caughtUp, earlier]).then(() => this.#streams.redactAfter(history, events));
    this.#queue = done.then(
      () => {},
      () => earlier,
    );
    return done;
  }

  #redact(event: AgentEvent, contents: ReadonlyMap<AgentEvent, string>): AgentEvent {
    const redactor = this.#redactor;
    const details = redactor.object(event.details);
    const content = contents.get(event);
    // A delta alone can mislead, as "sk-…" does after "ta", so the search of its stream decides.
    if (content !== undefined && !redactor.names.has('content', false)) details.content = content;
    return { ...event, details, metadata: redactor.object(event.metadata) };
  }
}
