import { Connections } from './connections.js';
import { Connector } from './connector.js';
import { Listener } from './listener.js';
import type { StoreUrl } from './url.js';

/** While several logs retry through an outage, they try to connect only this often between them. */
const SHARED_FAILURE_MS = 100;

/** The databases that a server has open, by their settings. */
export type Databases = Map<string, Database>;

/** A server's connections to one database. All the projects that it has there share them. */
export class Database {
  readonly timeoutMs: number;
  readonly connections: Connections;
  readonly listener: Listener;
  readonly #connector: Connector;
  #users = 0;

  private constructor(
    url: StoreUrl,
    private readonly forget: () => void,
  ) {
    this.#connector = new Connector(url);
    this.timeoutMs = url.timeoutMs;
    this.connections = new Connections(this.#connector);
    this.listener = new Listener(this.#connector);
  }

  /** Whoever takes it must release it, once. */
  static take(url: StoreUrl, databases: Databases): Database {
    const key = JSON.stringify([url.servers, url.settings, url.timeoutMs]);
    const database = databases.get(key) ?? new Database(url, () => databases.delete(key));
    databases.set(key, database);
    if (++database.#users > 1) database.connections.failureMs = SHARED_FAILURE_MS;
    return database;
  }

  release(): void {
    if (--this.#users === 0) this.close();
  }

  /** Fails all that is under way, also the opening of a log. */
  close(): void {
    this.forget();
    this.#connector.close();
  }
}
