import { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { badInput, EventailError } from '../../core/errors.js';

const DEFAULT_TIMEOUT_SECONDS = 10;
const READERS = 4;
const RECONNECT_MS = 250;

const BAD_URL =
  'its URL is malformed. Write postgres://user:password@host:port/database, and percent-encode any of @ / ? # % in the user and password.';

const REASONS: Record<string, string> = {
  ERR_INVALID_URL: BAD_URL,
  ECONNREFUSED: 'nothing listens at that host and port.',
  ENOTFOUND: 'its host name is not known.',
  ENOENT: 'a socket or certificate file that the URL names does not exist.',
  '28P01': 'the user or password is wrong.',
  '28000': 'the user does not exist, or pg_hba.conf does not let it in.',
  '3D000': 'the database does not exist. Create it first.',
  '3F000': 'no schema on the search path exists. Create one first.',
  '42501': 'the user may not create or use the tables. Grant it CREATE on the schema.',
  '53300': 'the database has too many connections.',
  '57P03': 'the database is starting up or shutting down. Try again.',
};

export function refuse(reason: string): EventailError {
  return new EventailError('STORE_UNAVAILABLE', `Cannot use the PostgreSQL store: ${reason}`);
}

/**
 * Why a store did not open. Errors with a code quote hosts, users and databases, and a slip in the URL
 * can put the password in any of those, so neither their message nor the error itself is passed on.
 */
export function explain(error: unknown): EventailError {
  if (error instanceof EventailError) return error;
  if (error instanceof URIError) return refuse(BAD_URL);
  const { code, message } = error as NodeJS.ErrnoException;
  return refuse(code ? (REASONS[code] ?? `opening it failed with the code ${code}.`) : `${message}.`);
}

function readTimeout(url: string): number {
  const text = new URLSearchParams(url.split('?')[1]).get('timeout');
  const seconds = Number(text ?? DEFAULT_TIMEOUT_SECONDS);
  if (seconds >= 1 && seconds <= 3600) return Math.round(seconds * 1000);
  throw badInput('The "timeout" in the store\'s URL must be a number of seconds from 1 to 3600.');
}

// A connection's error also fails whatever uses it, and is handled there. Unheard, it would end the process.
function ignore(): void {}

/** One server's connections to the database. No wait on any of them lasts longer than `timeoutMs`. */
export class PostgresPools {
  readonly timeoutMs: number;
  readonly readers: pg.Pool;
  /** Apart from the readers, so that queries cannot keep a commit waiting for a connection. */
  readonly #writer: pg.Pool;
  readonly #config: pg.PoolConfig;
  readonly #sockets = new Set<Socket>();
  #closed = false;

  constructor(url: string) {
    // The driver would take a piece of such a password for the host, and look it up.
    if (/#|^\w+:\/\/[^/?]*[/?].*@/s.test(url)) throw refuse(BAD_URL);
    this.timeoutMs = readTimeout(url);
    this.#config = {
      connectionString: url,
      fallback_application_name: 'eventail',
      connectionTimeoutMillis: this.timeoutMs,
      query_timeout: this.timeoutMs,
      // Once one connection has timed out, the idle ones that fell silent with it are gone too.
      idleTimeoutMillis: this.timeoutMs,
      stream: () => {
        const socket: Socket = new Socket().once('close', () => this.#sockets.delete(socket));
        this.#sockets.add(socket);
        return socket;
      },
    };
    this.readers = this.#pool(READERS);
    this.#writer = this.#pool(1);
  }

  /** Runs `work` in a transaction that is durable once this resolves. `first` is sent with the BEGIN. */
  async transaction<T>(
    first: string,
    work: (client: pg.PoolClient, rows: pg.QueryResultRow[]) => Promise<T>,
  ) {
    const client = await this.#writer.connect();
    try {
      const results = (await client.query(`
        BEGIN ISOLATION LEVEL READ COMMITTED;
        SET LOCAL lock_timeout = ${Math.round(this.timeoutMs / 2)};
        SET LOCAL idle_in_transaction_session_timeout = ${this.timeoutMs};
        SELECT set_config('synchronous_commit', 'on', true)
          WHERE current_setting('synchronous_commit') <> 'remote_apply';
        ${first}`)) as unknown as pg.QueryResult[];
      const result = await work(client, (results.at(-1) as pg.QueryResult).rows);
      await client.query('COMMIT');
      client.release();
      return result;
    } catch (error) {
      // Closing the connection rolls back, and unlike ROLLBACK it needs no answer.
      client.release(true);
      throw error;
    }
  }

  /**
   * Calls `wake` with each notification's payload until closed. Notifications are lost while the connection
   * is down, so it also calls it, with nothing, at each heartbeat and each attempt to reconnect.
   */
  async listen(channel: string, wake: (payload?: string) => void): Promise<void> {
    while (!this.#closed) {
      const broken = new AbortController();
      const client = new pg.Client(this.#config);
      client.on('error', () => broken.abort()).on('notification', ({ payload }) => wake(payload));
      try {
        await client.connect();
        while (!this.#closed) {
          await client.query(`LISTEN ${pg.escapeIdentifier(channel)}`);
          wake();
          await sleep(this.timeoutMs / 2, undefined, { ref: false, signal: broken.signal });
        }
      } catch {
        if (!this.#closed) wake();
      }
      void client.end();
      await sleep(RECONNECT_MS, undefined, { ref: false });
    }
  }

  /** It waits for no answer, since the database may be silent. */
  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    void this.readers.end();
    void this.#writer.end();
    for (const socket of this.#sockets) socket.destroy();
  }

  #pool(max: number): pg.Pool {
    return new pg.Pool({ ...this.#config, max })
      .on('error', ignore)
      .on('connect', (client) => client.on('error', ignore));
  }
}
