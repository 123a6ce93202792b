import { setTimeout as sleep } from 'node:timers/promises';

const PATIENCE_MS = 1000;
const RETRY_MS = 20;

/** Whether another connection's lock was in the way. */
export function isBusy(error: unknown): boolean {
  return String((error as { code?: string }).code).startsWith('SQLITE_BUSY');
}

/** Tries again for a while if a lock is in the way. SQLite's own waiting would hold up the process's other stores. */
export async function whileBusy<T>(work: () => T | Promise<T>): Promise<T> {
  const deadline = performance.now() + PATIENCE_MS;
  for (; ; await sleep(RETRY_MS)) {
    try {
      return await work();
    } catch (error) {
      if (!isBusy(error) || performance.now() > deadline) throw error;
    }
  }
}
