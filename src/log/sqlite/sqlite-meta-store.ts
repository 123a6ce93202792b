import { type MetaEntry, type MetaStore, type MetaUpdate, SWEPT_ENTRIES } from '../meta-store.js';
import type { Connection } from './connection.js';
import type { StoreFile } from './store-file.js';

const IS_LIVE = '(expires_at IS NULL OR expires_at > ?)';
const GET = `SELECT value FROM meta WHERE key = ? AND ${IS_LIVE}`;
// No UTF-8 has the byte 0xff, so the range holds just the keys with the prefix.
const LIST = `SELECT key, value FROM meta WHERE key >= ? AND key < ? || x'ff' AND ${IS_LIVE} ORDER BY key`;
const PUT = 'INSERT OR REPLACE INTO meta VALUES (?, ?, ?)';
const REMOVE = 'DELETE FROM meta WHERE key = ?';
const SWEEP = 'DELETE FROM meta WHERE key IN (SELECT key FROM meta WHERE expires_at <= ? LIMIT ?)';

function valuesOf(connection: Connection, keys: readonly string[]): (string | null)[] {
  const get = connection.prepare<string>(GET).pluck();
  const now = Date.now();
  return keys.map((key) => get.get(key, now) ?? null);
}

export class SqliteMetaStore implements MetaStore {
  constructor(private readonly file: StoreFile) {}

  async read(keys: readonly string[]): Promise<(string | null)[]> {
    return valuesOf(this.file.connection, keys);
  }

  async list(prefix: string): Promise<MetaEntry[]> {
    return this.file.connection.prepare<MetaEntry>(LIST).all(prefix, prefix, Date.now());
  }

  async update(keys: readonly string[], decide: MetaUpdate): Promise<void> {
    await this.file.commit((connection) => {
      const writes = decide(valuesOf(connection, keys));
      for (const { key, value, expiresAt } of writes) {
        if (value === null) connection.prepare(REMOVE).run(key);
        else connection.prepare(PUT).run(key, value, expiresAt ?? null);
      }
      connection.prepare(SWEEP).run(Date.now(), writes.length + SWEPT_ENTRIES);
      return undefined;
    });
    await this.file.checkpointBeside();
  }
}
