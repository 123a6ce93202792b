import { existsSync } from 'node:fs';
import { sep } from 'node:path';
import { badInput } from '../core/errors.js';
import type { BackEnd } from './log.js';
import { MemoryLog } from './memory-log.js';
import type { Databases } from './postgres/database.js';

const POSTGRES = /^postgres(?:ql)?:\/\//i;

/** Whether it is more likely a mistyped URL, connection string or keyword than the name of a file. */
function isMistyped(store: string): boolean {
  if (/:\/\/|:.*@/.test(store)) return true;
  if (/^(?:\.{0,2}|[a-z]:)[\\/]/i.test(store)) return false;
  return /[:=]|^\s*(?:memory|sqlite3?|postgres(?:ql)?)\s*$|^postgres(?:ql)?\/\//i.test(store);
}

/** The `--store` value of a project whose store lies beside another. */
export function storeBeside(store: string, project: string): string {
  if (store === 'memory') return store;
  if (POSTGRES.test(store)) return `${store}${store.includes('?') ? '&' : '?'}project=${project}`;
  return isMistyped(store) ? store : `${store}-projects${sep}${project}.db`;
}

/** Throws unless a store is there. Opening one creates it, so a mistyped name would otherwise pass for an empty store. */
export async function requireStore(store: string): Promise<void> {
  if (POSTGRES.test(store)) {
    const { PostgresLog } = await import('./postgres/postgres-log.js');
    await (await PostgresLog.open(store, new Map(), true)).close();
  } else if (!store.includes('://') && !existsSync(store))
    throw badInput('There is no store at the path given to --store.');
}

/**
 * Opens the log that a `--store` value names. Drivers load only when they are used.
 * @param databases Logs that are opened with the same share their connections.
 */
export async function openLog(store: string, databases: Databases = new Map()): Promise<BackEnd> {
  if (store === 'memory') return new MemoryLog();
  if (POSTGRES.test(store)) {
    const { PostgresLog } = await import('./postgres/postgres-log.js');
    return PostgresLog.open(store, databases);
  }
  if (isMistyped(store)) {
    // The value is not quoted, since it may hold a password.
    throw badInput(
      'The store must be "memory", a postgres:// URL or the path of a SQLite file, such as ./eventail.db. If it is a file with an unusual name, begin it with "./".',
    );
  }
  const { SqliteLog } = await import('./sqlite/sqlite-log.js');
  return SqliteLog.open(store);
}
