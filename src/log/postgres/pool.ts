import type pg from 'pg';
import type { Database } from './database.js';
import { outage, refuse } from './errors.js';

/** Lets one log use a few of its database's connections at a time. */
export class Pool {
  readonly #database: Database;
  readonly #waiting = new Set<() => void>();
  readonly #inUse = new Set<pg.Client>();
  #free: number;
  #closed = false;

  constructor(database: Database, size: number) {
    this.#database = database;
    this.#free = size;
  }

  query(text: string, values: unknown[]): Promise<pg.QueryResult> {
    return this.use((client) => client.query(text, values));
  }

  /** If `work` fails, its transaction is rolled back. */
  async use<T>(work: (client: pg.Client) => Promise<T>): Promise<T> {
    await this.#takeTurn();
    try {
      return await this.#database.connections.use((client) => {
        if (this.#closed) throw refuse('it is closed.');
        this.#inUse.add(client);
        return work(client).finally(() => this.#inUse.delete(client));
      });
    } finally {
      const [next] = this.#waiting;
      if (next) next();
      else this.#free++;
    }
  }

  /** It waits for no answer, since the database may be silent. */
  close(): void {
    this.#closed = true;
    for (const client of this.#inUse) client.connection.stream.destroy();
  }

  async #takeTurn(): Promise<void> {
    if (this.#free > 0) {
      this.#free--;
      return;
    }
    await new Promise<void>((resolve, reject) => {
      const timer = setTimeout(() => {
        this.#waiting.delete(start);
        reject(outage('no connection came free within the timeout.'));
      }, this.#database.timeoutMs);
      const start = () => {
        this.#waiting.delete(start);
        clearTimeout(timer);
        resolve();
      };
      this.#waiting.add(start);
    });
  }
}
