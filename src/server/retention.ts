import { Horizon } from '../store/horizon.js';
import type { Store } from '../store/store.js';
import { type Logger, withoutMessage } from './logger.js';

/** Erases what is older than `seconds`, now and then again at intervals. Returns the function that stops it. */
export function startRetention(store: Store, seconds: number, logger: Logger): () => void {
  const interval = Math.min(60_000, seconds * 100);
  const horizon = new Horizon(store, seconds * 1000);
  let stopped = false;
  const sweep = async () => {
    try {
      const erased = await store.expire(await horizon.advance());
      if (erased > 0) logger.info({ erased }, 'Retention erased events');
    } catch (error) {
      logger.warn({ error: withoutMessage(error) }, 'Retention failed, and will try again');
    }
    if (!stopped) timer = setTimeout(sweep, interval).unref();
  };
  let timer = setTimeout(sweep).unref();
  return () => {
    stopped = true;
    clearTimeout(timer);
  };
}
