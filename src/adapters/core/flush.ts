import { openRuns } from './declared-run.js';
import { losses } from './losses.js';
import { FLUSH_MS, senders } from './sender.js';

/**
 * Waits until the server has answered for all that the adapters have recorded so far. Resolves to false if that takes
 * longer than `timeoutMs` (default 5,000), or if an event was lost since the last flush. It never rejects.
 */
export async function flush({ timeoutMs = FLUSH_MS }: { timeoutMs?: number } = {}): Promise<boolean> {
  const { told } = losses;
  const deadline = performance.now() + timeoutMs;
  const haveEnded = await idleRunsEnded(timeoutMs);
  const rest = Math.max(0, deadline - performance.now());
  const results = await Promise.all([...senders].map((sender) => sender.flush(rest)));
  losses.told = losses.count;
  return haveEnded && results.every(Boolean) && losses.count === told;
}

/** A run whose work is done publishes its end a little later. */
async function idleRunsEnded(timeoutMs: number): Promise<boolean> {
  // A stream whose text its caller has just got closes within this turn of the event loop.
  if ([...openRuns].some((run) => run.isBusy)) await new Promise((resolve) => setTimeout(resolve));
  const idle = [...openRuns].flatMap((run) => run.idling ?? []);
  if (idle.length === 0) return true;
  let timer: ReturnType<typeof setTimeout> | undefined;
  const late = new Promise<false>((resolve) => {
    timer = setTimeout(resolve, timeoutMs, false);
  });
  const outcome = await Promise.race([Promise.all(idle), late]);
  clearTimeout(timer);
  return outcome !== false;
}
