import type { AgentEvent } from '../events/event.js';
import { globMatcher } from '../events/filter.js';
import type { Middleware, Next } from './middleware.js';

/** Passes on only the events of the given types or globs. */
export class FilterMiddleware implements Middleware {
  readonly #matchers: ((type: string) => boolean)[];

  constructor(allowTypes: readonly string[] | ReadonlySet<string>) {
    this.#matchers = [...allowTypes].map(globMatcher);
  }

  process(event: AgentEvent, next: Next): void | Promise<void> {
    if (this.#matchers.some((matches) => matches(event.type))) return next(event);
  }
}
