import type { Log } from './log.js';
import { MemoryLog } from './memory-log.js';

/** Opens the log that a `--store` value names. Drivers load only when they are used. */
export async function openLog(store: string): Promise<Log> {
  if (store === 'memory') return new MemoryLog();
  const { SqliteLog } = await import('./sqlite-log.js');
  return new SqliteLog(store);
}
