import type { Watch } from '../event-system/index.js';
import type { CursorValue } from '../store/cursors.js';
import type { Store } from '../store/store.js';
import { despiteOutages, type Feed } from './feed.js';
import { Signal } from './signal.js';

/** The runs or spans that a watch reports, in their state at the time of reading. */
export class StateFeed<T> implements Feed<T> {
  aborted = false;
  readonly #signal = new Signal();
  readonly #watch: Watch<T>;
  /** The subscriber's cursor, until it is known that this server has reached it. */
  #ahead: CursorValue | null;

  constructor(
    private readonly store: Store,
    open: (wake: () => void) => Watch<T>,
    after: CursorValue | null = null,
  ) {
    this.#watch = open(() => this.#signal.raise());
    this.#ahead = after;
  }

  async next(): Promise<T[] | null> {
    while (!this.#watch.pending && !this.aborted) await this.#signal.wait();
    return despiteOutages(async () => {
      if (this.#ahead) await this.store.reach(this.#ahead.position, this.#ahead.stamp);
      this.#ahead = null;
      return this.store.run(this.#watch.read(), this);
    }, this);
  }

  close(): void {
    this.aborted = true;
    this.#signal.raise();
    this.#watch.close();
  }
}
