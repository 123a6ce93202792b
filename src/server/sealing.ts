import type { Store } from '../store/store.js';
import type { Logger } from './logger.js';

const INTERVAL_MS = 20_000;

/**
 * Seals, at intervals, what was in the log one interval earlier. Newer entries stay rows, since other servers
 * may have yet to read them. It evicts finished runs too. Returns the function that stops it.
 */
export function startSealing(store: Store, logger: Logger): () => void {
  let timer: NodeJS.Timeout | undefined;
  let stopped = false;
  // A driver's message says what failed, such as a full disk, and quotes no values.
  const report = ({ code, message }: NodeJS.ErrnoException) =>
    logger.warn({ error: { code, message } }, 'Sealing failed, and will try again');
  const work = async (head: number) => {
    await store.evictor.evict().catch(report);
    await store.seal(head).catch(report);
    plan();
  };
  const plan = () => {
    const { head } = store.model;
    if (!stopped) timer = setTimeout(() => void work(head), INTERVAL_MS).unref();
  };
  if (!store.history.inMemory) plan();
  return () => {
    stopped = true;
    clearTimeout(timer);
  };
}
