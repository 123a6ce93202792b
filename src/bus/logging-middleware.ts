import { formatTime } from '../core/time.js';
import type { AgentEvent } from '../events/event.js';
import type { Middleware, Next } from './middleware.js';

/** Logs each event's type, time and id, never its body, and passes it on. */
export class LoggingMiddleware implements Middleware {
  readonly #log: (line: string) => void;

  /** @param log Default: `console.debug`. */
  constructor(log: (line: string) => void = (line) => console.debug(line)) {
    this.#log = log;
  }

  process(event: AgentEvent, next: Next): void | Promise<void> {
    this.#log(`${formatTime(event.timestamp)} ${JSON.stringify(event.type)} ${JSON.stringify(event.id)}`);
    return next(event);
  }
}
