import { pause } from '../core/scheduler.js';
import type { EventRequest } from './event-feed.js';
import type { Feed } from './feed.js';

const DONE = { done: true, value: undefined } as const;

/** A feed as the async iterator that GraphQL wants. `return()` closes it at once, even while it waits. */
export class Stream<T> implements AsyncIterableIterator<T> {
  #items: T[] = [];
  #closed = false;

  /** @param request For a stream of events, what it asks for, so that the hub can serve it instead. */
  constructor(
    private readonly feed: Feed<T>,
    readonly request?: EventRequest,
  ) {}

  [Symbol.asyncIterator](): this {
    return this;
  }

  async next(): Promise<IteratorResult<T, undefined>> {
    await pause();
    while (this.#items.length === 0 && !this.#closed) {
      const items = await this.feed.next();
      if (!items) return DONE;
      this.#items = items.reverse();
    }
    return this.#closed ? DONE : { done: false, value: this.#items.pop() as T };
  }

  async return(): Promise<IteratorResult<T, undefined>> {
    this.#closed = true;
    this.feed.close();
    return DONE;
  }
}
