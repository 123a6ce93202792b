import type { Watch } from '../event-system/index.js';
import type { CursorValue } from '../store/cursors.js';
import type { Store } from '../store/store.js';
import { Feed } from './feed.js';
import type { Share } from './share.js';
import type { StateTopic } from './topic.js';

/** The things that a watch reports, in their state at the time of reading. */
export class StateFeed<Item> extends Feed<Item> {
  readonly #watch: Watch<Item>;
  readonly #share: Share | undefined;
  /** The subscriber's cursor, until it is known that this server has reached it. */
  #ahead: CursorValue | null;
  #through: number;
  #reading = false;

  constructor(
    private readonly store: Store,
    { watch, after, share }: StateTopic<Item>,
  ) {
    super();
    this.#watch = watch(() => this.raise(), after?.position ?? null);
    this.#share = share;
    this.#ahead = after;
    this.#through = after?.position ?? -1;
  }

  get idle(): boolean {
    return !this.#reading && !this.#ahead && !this.#watch.pending;
  }

  get through(): number {
    return this.idle ? this.store.model.head : this.#through;
  }

  async read(): Promise<Item[]> {
    const { store } = this;
    this.#reading = true;
    try {
      if (this.#ahead) await store.reach(this.#ahead.position, this.#ahead.stamp);
      this.#ahead = null;
      const items = await this.run(store, this.#watch.read(), this.#share);
      if (!this.#watch.pending) this.#through = store.model.head;
      return items;
    } finally {
      this.#reading = false;
    }
  }

  override close(): void {
    super.close();
    this.#watch.close();
  }
}
