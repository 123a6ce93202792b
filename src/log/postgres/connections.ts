import type pg from 'pg';
import { Semaphore } from '../../core/semaphore.js';
import type { Connector } from './connector.js';

/** So many connections are lent at once. It is more than one log uses. */
const LENT = 8;
/** One that is kept longer is most likely waiting for its own log's lock. It no longer counts, so other logs go on. */
const STALLED_MS = 100;

/** The connections that the logs of a database borrow. The driver's own pool cannot try several hosts or ways. */
export class Connections {
  /** How long a failure to connect also answers those who ask after it. */
  failureMs = 0;
  readonly #connector: Connector;
  readonly #idle = new Map<pg.Client, NodeJS.Timeout>();
  readonly #lent = new Semaphore(LENT);
  #failure: { error: unknown; until: number } | undefined;

  constructor(connector: Connector) {
    this.#connector = connector;
  }

  /** If `work` fails, its connection is closed. That rolls back, and unlike ROLLBACK it needs no answer. */
  use<T>(work: (client: pg.Client) => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const count = (stopCounting: () => void) => {
        const timer = setTimeout(stopCounting, STALLED_MS);
        this.#lend(work)
          .then(resolve, reject)
          .finally(() => {
            clearTimeout(timer);
            stopCounting();
          });
      };
      void this.#lent.run(() => new Promise<void>(count));
    });
  }

  async #lend<T>(work: (client: pg.Client) => Promise<T>): Promise<T> {
    const client = this.#takeIdle() ?? (await this.#connect());
    try {
      const result = await work(client);
      this.#rest(client);
      return result;
    } catch (error) {
      void client.end();
      throw error;
    }
  }

  async #connect(): Promise<pg.Client> {
    if (this.#failure && performance.now() < this.#failure.until) throw this.#failure.error;
    try {
      const client = await this.#connector.connect();
      return client.on('error', () => this.#drop(client));
    } catch (error) {
      this.#failure = { error, until: performance.now() + this.failureMs };
      throw error;
    }
  }

  /** The last to come back is the first to go out, so those that are not needed time out. */
  #takeIdle(): pg.Client | undefined {
    const [client, timer] = [...this.#idle].at(-1) ?? [];
    clearTimeout(timer);
    if (client) this.#idle.delete(client);
    return client;
  }

  /** Once one connection has timed out, the idle ones that fell silent with it are gone too. */
  #rest(client: pg.Client): void {
    if (client.connection.stream.destroyed) return;
    if (this.#idle.size >= LENT) void client.end();
    else this.#idle.set(client, setTimeout(() => this.#drop(client), this.#connector.timeoutMs).unref());
  }

  #drop(client: pg.Client): void {
    clearTimeout(this.#idle.get(client));
    if (this.#idle.delete(client)) void client.end();
  }
}
