import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { Connector } from './connector.js';
import { Pool } from './pool.js';

const READERS = 4;
const RECONNECT_MS = 250;

/** One server's connections to the database. No wait on any of them lasts longer than `timeoutMs`. */
export class PostgresPools {
  readonly timeoutMs: number;
  readonly readers: Pool;
  /** Apart from the readers, so that queries cannot keep a commit waiting for a connection. */
  readonly #writer: Pool;
  readonly #connector: Connector;

  constructor(url: string) {
    this.#connector = new Connector(url);
    this.timeoutMs = this.#connector.timeoutMs;
    this.readers = new Pool(this.#connector, READERS);
    this.#writer = new Pool(this.#connector, 1);
  }

  /** Runs `work` in a transaction that is durable once this resolves. `first` is sent with the BEGIN. */
  transaction<T>(
    first: string,
    work: (client: pg.Client, rows: pg.QueryResultRow[]) => Promise<T>,
    pool = this.#writer,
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
      await client.query('COMMIT');
      return result;
    });
  }

  /**
   * Calls `wake` with each notification's payload until closed. Notifications are lost while the connection
   * is down, so it also calls it, with nothing, at each heartbeat and each attempt to reconnect.
   */
  async listen(channel: string, wake: (payload?: string) => void): Promise<void> {
    while (!this.#connector.closed) {
      const broken = new AbortController();
      let client: pg.Client | undefined;
      try {
        client = await this.#connector.connect();
        client.on('error', () => broken.abort()).on('notification', ({ payload }) => wake(payload));
        while (!this.#connector.closed) {
          await client.query(`LISTEN ${pg.escapeIdentifier(channel)}`);
          wake();
          await sleep(this.timeoutMs / 2, undefined, { ref: false, signal: broken.signal });
        }
      } catch {
        if (!this.#connector.closed) wake();
      }
      void client?.end();
      await sleep(RECONNECT_MS, undefined, { ref: false });
    }
  }

  close(): void {
    this.#connector.close();
  }
}
