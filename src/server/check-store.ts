import { DEFAULT_LIMITS } from '../core/limits.js';
import { CacheSpace } from '../core/single-flight-cache.js';
import { openLog, requireStore } from '../log/open-log.js';
import { Check, type CheckReport } from '../store/history/check.js';
import { History } from '../store/history/history.js';

export { requireStore };

/** Checks a store without building its index, so it works on one that no server can open. */
export async function checkStore(store: string, discards: boolean): Promise<CheckReport> {
  await requireStore(store);
  const history = new History(await openLog(store), new CacheSpace(DEFAULT_LIMITS.bodyCacheBytes));
  try {
    return await new Check(history, discards).run();
  } finally {
    await history.close();
  }
}
