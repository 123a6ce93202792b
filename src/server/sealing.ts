import type { Store } from '../store/store.js';
import type { Logger } from './logger.js';

const INTERVAL_MS = 20_000;
const LOOK_MS = 1000;
/** So many entries do not wait for the interval. The smaller number holds once their burst has ebbed. */
const MOST_WAITING = 65_536;
const MOST_AFTER_BURST = 8192;

/** @param arriving The entries of the last look's time. */
function isBacklog(waiting: number, arriving: number): boolean {
  const hasEbbed = arriving * (INTERVAL_MS / LOOK_MS) < waiting;
  return waiting >= (hasEbbed ? MOST_AFTER_BURST : MOST_WAITING);
}

/**
 * Seals, at intervals, what was in the log one interval earlier. Newer entries stay rows, since other servers
 * may have yet to read them. A burst is sealed sooner, or its work would fall on the requests of a minute later.
 * It evicts finished runs too. Returns the function that stops it.
 */
export function startSealing(store: Store, logger: Logger): () => void {
  let timer: NodeJS.Timeout | undefined;
  let stopped = false;
  // A driver's message says what failed, such as a full disk, and quotes no values.
  const report = ({ code, message }: NodeJS.ErrnoException) =>
    logger.warn({ error: { code, message } }, 'Sealing failed, and will try again');

  /** @param tried How far the last try was to seal. It may have failed. */
  const plan = (tried: number) => {
    if (stopped) return;
    const first = store.model.head;
    let [waitedMs, lastSeen] = [0, first];
    const look = () => {
      const { head } = store.model;
      const waiting = lastSeen - Math.max(tried, store.history.catalog.through);
      waitedMs += LOOK_MS;
      if (isBacklog(waiting, head - lastSeen)) void work(lastSeen);
      else if (waitedMs >= INTERVAL_MS) void work(first);
      else timer?.refresh();
      lastSeen = head;
    };
    timer = setTimeout(look, LOOK_MS).unref();
  };
  const work = async (head: number) => {
    await store.evictor.evict().catch(report);
    await store.seal(head).catch(report);
    plan(head);
  };
  if (!store.history.inMemory) plan(store.model.head);
  return () => {
    stopped = true;
    clearTimeout(timer);
  };
}
