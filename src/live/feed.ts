import { setTimeout as sleep } from 'node:timers/promises';
import { isUnavailable } from '../store/unavailable.js';

const RETRY_MS = 250;

/** What a subscription reads from. Unlike a generator, it can be closed while it waits. */
export interface Feed<T> {
  /** Waits for the next items. An empty list is possible; null means that it has been closed. */
  next(): Promise<T[] | null>;
  close(): void;
}

/** Tries again for as long as the log is down: an outage delays a subscriber, and never ends it. */
export async function despiteOutages<T>(
  attempt: () => Promise<T>,
  signal: { aborted: boolean },
): Promise<T | null> {
  while (!signal.aborted) {
    try {
      return await attempt();
    } catch (error) {
      if (!isUnavailable(error)) throw error;
      await sleep(RETRY_MS, undefined, { ref: false });
    }
  }
  return null;
}
