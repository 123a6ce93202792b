import type pg from 'pg';
import type { Connector } from './connector.js';
import { refuse } from './errors.js';

/** A few connections, lent in turn. The driver's own pool cannot try several hosts or ways for one connection. */
export class Pool {
  readonly #connector: Connector;
  readonly #idle = new Map<pg.Client, NodeJS.Timeout>();
  readonly #waiting = new Set<() => void>();
  #free: number;

  constructor(connector: Connector, size: number) {
    this.#connector = connector;
    this.#free = size;
  }

  query(text: string, values: unknown[]): Promise<pg.QueryResult> {
    return this.use((client) => client.query(text, values));
  }

  /** If `work` fails, its connection is closed. That rolls back, and unlike ROLLBACK it needs no answer. */
  async use<T>(work: (client: pg.Client) => Promise<T>): Promise<T> {
    await this.#takeTurn();
    let client: pg.Client | undefined;
    try {
      client = this.#takeIdle() ?? (await this.#connect());
      const result = await work(client);
      this.#rest(client);
      return result;
    } catch (error) {
      void client?.end();
      throw error;
    } finally {
      const [next] = this.#waiting;
      if (next) next();
      else this.#free++;
    }
  }

  async #takeTurn(): Promise<void> {
    if (this.#free > 0) {
      this.#free--;
      return;
    }
    await new Promise<void>((resolve, reject) => {
      const timer = setTimeout(() => {
        this.#waiting.delete(start);
        reject(refuse('no connection came free within the timeout.'));
      }, this.#connector.timeoutMs);
      const start = () => {
        this.#waiting.delete(start);
        clearTimeout(timer);
        resolve();
      };
      this.#waiting.add(start);
    });
  }

  async #connect(): Promise<pg.Client> {
    const client = await this.#connector.connect();
    return client.on('error', () => this.#drop(client));
  }

  #takeIdle(): pg.Client | undefined {
    const [client, timer] = [...this.#idle].at(-1) ?? [];
    clearTimeout(timer);
    if (client) this.#idle.delete(client);
    return client;
  }

  /** Once one connection has timed out, the idle ones that fell silent with it are gone too. */
  #rest(client: pg.Client): void {
    if (client.connection.stream.destroyed) return;
    this.#idle.set(client, setTimeout(() => this.#drop(client), this.#connector.timeoutMs).unref());
  }

  #drop(client: pg.Client): void {
    clearTimeout(this.#idle.get(client));
    if (this.#idle.delete(client)) void client.end();
  }
}
