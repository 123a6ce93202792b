import type pg from 'pg';
import { Mutex } from '../../core/mutex.js';
import { type MetaEntry, type MetaStore, type MetaUpdate, SWEPT_ENTRIES } from '../meta-store.js';
import type { PostgresPools } from './pools.js';

/** "EVTM". With the log's id, it names the advisory lock of updates. A lock on the table would keep autovacuum out. */
const UPDATE_LOCK = 0x4556544d;

const IS_LIVE = '(expires_at IS NULL OR expires_at > $2)';

const statementsFor = (table: string) => ({
  get: `SELECT key, value FROM ${table} WHERE key = ANY($1::bytea[]) AND ${IS_LIVE}`,
  // No UTF-8 has the byte 0xff, so the range holds just the keys with the prefix.
  list: `
    SELECT key, value FROM ${table}
    WHERE key >= $1 AND key < $1 || decode('ff', 'hex') AND ${IS_LIVE} ORDER BY key`,
  put: `
    INSERT INTO ${table} SELECT * FROM unnest($1::bytea[], $2::bytea[], $3::bigint[])
    ON CONFLICT (key) DO UPDATE SET value = excluded.value, expires_at = excluded.expires_at`,
  remove: `
    DELETE FROM ${table}
    WHERE key = ANY($1::bytea[] || ARRAY(SELECT key FROM ${table} WHERE expires_at <= $2 LIMIT $3))`,
});

const bytesOf = (text: string) => Buffer.from(text);
const entryOf = (row: pg.QueryResultRow): MetaEntry => ({ key: String(row.key), value: String(row.value) });

/** It uses neither the log's write lock nor its connection, so no publisher waits for an update. */
export class PostgresMetaStore implements MetaStore {
  readonly #lock: string;
  readonly #sql: ReturnType<typeof statementsFor>;
  /** Updates that wait for the lock must not take all the readers' connections. */
  readonly #updates = new Mutex();

  constructor(
    private readonly pools: PostgresPools,
    table: string,
    logId: string,
  ) {
    this.#sql = statementsFor(table);
    this.#lock = `SELECT pg_advisory_xact_lock(${UPDATE_LOCK}, ${Number.parseInt(logId, 16) >>> 1})`;
  }

  read(keys: readonly string[]): Promise<(string | null)[]> {
    return this.pools.readers.use((client) => this.#valuesOf(client, keys));
  }

  async list(prefix: string): Promise<MetaEntry[]> {
    const { rows } = await this.pools.readers.query(this.#sql.list, [bytesOf(prefix), Date.now()]);
    return rows.map(entryOf);
  }

  update(keys: readonly string[], decide: MetaUpdate): Promise<void> {
    const work = async (client: pg.Client) => {
      // One statement may not write a row twice.
      const lastWrites = new Map(
        decide(await this.#valuesOf(client, keys)).map((write) => [write.key, write]),
      );
      const writes = [...lastWrites.values()];
      const put = writes.filter(({ value }) => value !== null);
      const removed = writes.filter(({ value }) => value === null).map(({ key }) => bytesOf(key));
      await client.query(this.#sql.put, [
        put.map(({ key }) => bytesOf(key)),
        put.map(({ value }) => bytesOf(value as string)),
        put.map(({ expiresAt }) => expiresAt ?? null),
      ]);
      await client.query(this.#sql.remove, [removed, Date.now(), writes.length + SWEPT_ENTRIES]);
    };
    return this.#updates.run(() => this.pools.transaction(this.#lock, work, { pool: this.pools.readers }));
  }

  async #valuesOf(client: pg.Client, keys: readonly string[]): Promise<(string | null)[]> {
    const { rows } = await client.query(this.#sql.get, [keys.map(bytesOf), Date.now()]);
    const values = new Map(rows.map(entryOf).map(({ key, value }) => [key, value]));
    return keys.map((key) => values.get(key) ?? null);
  }
}
