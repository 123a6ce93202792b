import type { OperationRequest } from './documents.js';
import { observe } from './observe.js';
import type { Subscriptions } from './subscriptions.js';

/** Characters of unread events, as JSON, at which a subscription pauses until they have been read. */
const UNREAD_LIMIT = 4 * 1024 * 1024;

export interface SubscriptionIterator<Data> extends AsyncIterableIterator<Data> {
  /** Resolves when the start is fixed: whatever anyone publishes from then on is delivered. */
  readonly ready: Promise<void>;
  /** Unsubscribes, as leaving a `for await` loop does. */
  return(): Promise<IteratorResult<Data>>;
}

/**
 * A subscription at its reader's pace. Events that the reader is not ready for stay on the server and
 * are fetched by cursor. Of a run or span, only the latest unread state is kept.
 */
export function iterate<Data>(
  subscriptions: Subscriptions,
  request: OperationRequest,
): SubscriptionIterator<Data> {
  const unread = new Map<string, { data: Data; size: number }>();
  let unreadSize = 0;
  let paused = false;
  let ending: { error?: Error } | undefined;
  const readers: (() => void)[] = [];
  const wake = () => {
    for (const reader of readers.splice(0)) reader();
  };
  const end = (error?: Error) => {
    ending = { error };
    wake();
  };

  const { subscription, isLog, pause, resume } = observe(subscriptions, request, {
    next(data, key) {
      const size = isLog ? JSON.stringify(data).length : 0;
      unread.set(key, { data: data as Data, size });
      unreadSize += size;
      paused = unreadSize >= UNREAD_LIMIT;
      if (paused) pause();
      wake();
    },
    error: end,
    complete: end,
  });

  const iterator: SubscriptionIterator<Data> = {
    [Symbol.asyncIterator]: () => iterator,
    ready: subscription.ready,
    async next() {
      if (paused && unread.size === 0) {
        paused = false;
        resume();
      }
      while (unread.size === 0 && !ending) await new Promise<void>((resolve) => readers.push(resolve));
      for (const [key, { data, size }] of unread) {
        unread.delete(key);
        unreadSize -= size;
        return { done: false, value: data };
      }
      const error = ending?.error;
      ending = {};
      if (error) throw error;
      return { done: true, value: undefined };
    },
    async return() {
      subscription();
      unread.clear();
      end();
      return { done: true, value: undefined };
    },
  };
  return iterator;
}
