import type pg from 'pg';
import { Database, type Databases } from './database.js';
import type { Follower } from './listener.js';
import { Pool } from './pool.js';
import type { StoreUrl } from './url.js';

const READERS = 4;

/** One log's use of its database. No wait on a connection lasts longer than `timeoutMs`. */
export class PostgresPools {
  readonly timeoutMs: number;
  readonly readers: Pool;
  /** Apart from the readers, so that queries cannot keep a commit waiting for a connection. */
  readonly #writer: Pool;
  readonly #database: Database;
  #stopListening: (() => void) | undefined;
  #closed = false;

  constructor(url: StoreUrl, databases: Databases) {
    this.#database = Database.take(url, databases);
    this.timeoutMs = url.timeoutMs;
    this.readers = new Pool(this.#database, READERS);
    this.#writer = new Pool(this.#database, 1);
  }

  /**
   * Runs `work` in a transaction that is durable once this resolves.
   * @param first It is sent with the BEGIN.
   * @param after Gives a statement that is sent with the COMMIT, and runs if that succeeds.
   */
  transaction<T>(
    first: string,
    work: (client: pg.Client, rows: pg.QueryResultRow[]) => Promise<T>,
    { pool = this.#writer, after }: { pool?: Pool; after?: (result: T) => string | undefined } = {},
  ) {
    return pool.use(async (client) => {
      const results = (await client.query(`
        BEGIN ISOLATION LEVEL READ COMMITTED;
        SET LOCAL lock_timeout = ${Math.round(this.timeoutMs / 2)};
        SET LOCAL idle_in_transaction_session_timeout = ${this.timeoutMs};
        SELECT set_config('synchronous_commit', 'on', true)
          WHERE current_setting('synchronous_commit') <> 'remote_apply';
        ${first}`)) as unknown as pg.QueryResult[];
      const result = await work(client, (results.at(-1) as pg.QueryResult).rows);
      await client.query(`COMMIT; ${after?.(result) ?? ''}`);
      return result;
    });
  }

  /** It lasts until `close`. */
  listen(follower: Follower): void {
    if (!this.#closed) this.#stopListening = this.#database.listener.add(follower);
  }

  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    this.#stopListening?.();
    this.readers.close();
    this.#writer.close();
    this.#database.release();
  }
}
