import { Horizon } from '../store/horizon.js';
import type { Store } from '../store/store.js';
import { type Logger, withoutMessage } from './logger.js';

/**
 * Erases what is older than `seconds`, if that is set, and the scores whose run never came: now, and then again at
 * intervals. Returns the function that stops it.
 */
export function startRetention(store: Store, seconds: number | undefined, logger: Logger): () => void {
  const interval = Math.min(60_000, (seconds || Infinity) * 100);
  const horizon = seconds ? new Horizon(store, seconds * 1000) : null;
  let stopped = false;
  const sweep = async () => {
    try {
      const erased = horizon ? await store.expire(await horizon.advance()) : 0;
      if (erased > 0) logger.info({ erased }, 'Retention erased events');
      const scores = await store.expireScores();
      if (scores > 0) logger.warn({ scores }, 'Erased scores whose runs did not arrive within a day');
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
