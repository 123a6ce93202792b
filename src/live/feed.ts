import { setTimeout as sleep } from 'node:timers/promises';
import { enqueue, type Priority, type Requester, type Waiter } from '../core/scheduler.js';
import type { Task } from '../event-system/index.js';
import type { Store } from '../store/store.js';
import { isUnavailable } from '../store/unavailable.js';
import type { Share } from './share.js';

const RETRY_MS = 250;

/** What a subscription reads from. It holds no items: it asks the read model when its reader is ready. */
export abstract class Feed<Item> implements Requester {
  aborted = false;
  /** It is a replay until it has once caught up. */
  priority: Priority = 'background';
  #wake: Waiter | null = null;

  /** Whether there is nothing to read, and no read under way. */
  abstract get idle(): boolean;

  /** All that concerns it up to this position has been read; -1 if there is no such position yet. */
  abstract get through(): number;

  /** Some of the next items, perhaps none. If it fails, nothing is lost. */
  abstract read(): Item[] | Promise<Item[]>;

  /** The items of the last read have been sent, and take up no more of the server's budget. */
  release(): void {}

  /** Calls `wake` once, when it is no longer idle or is closed. There is one reader at a time. */
  whenWoken(wake: Waiter): void {
    this.#wake = wake;
  }

  close(): void {
    this.aborted = true;
    this.raise();
  }

  /** Runs a task for this feed, within its subscriber's share. */
  protected run<T>(store: Store, task: Task<T>, share: Share | undefined): T | Promise<T> {
    return share ? store.run(share.timed(task), share.requester(this)) : store.run(task, this);
  }

  /** The reader wakes from the scheduler, so a publisher has its acknowledgement before any fan-out begins. */
  protected raise(): void {
    if (this.#wake) enqueue('urgent', this.#wake);
    this.#wake = null;
  }
}

/** Waits a little if the log is down, and throws any other error. An outage delays a subscriber, and never ends it. */
export async function sitOut(error: unknown): Promise<void> {
  if (!isUnavailable(error)) throw error;
  await sleep(RETRY_MS, undefined, { ref: false });
}
