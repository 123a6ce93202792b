import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { Mutex } from '../../core/mutex.js';
import type { Connector } from './connector.js';

const RECONNECT_MS = 250;
/** Logs are woken this far apart for a heartbeat, so that one connection serves all their reads. */
const WAKE_GAP_MS = 20;

export interface Follower {
  channel: string;
  /**
   * Called with each notification's payload. Notifications are lost while the connection is down, so it is also
   * called, with nothing, at each heartbeat and each attempt to reconnect.
   */
  wake(payload?: string): void;
}

/** One connection that hears the notifications for all the logs of a database. */
export class Listener {
  readonly #followers = new Set<Follower>();
  /** Those that are owed a heartbeat. */
  readonly #toWake = new Set<Follower>();
  readonly #queries = new Mutex();
  /** The connection, once it is open. */
  #client: pg.Client | undefined;
  #isRunning = false;

  constructor(private readonly connector: Connector) {}

  /** Returns the function that ends it. */
  add(follower: Follower): () => void {
    this.#followers.add(follower);
    if (!this.#isRunning) void this.#run();
    // A failure shows at the next heartbeat.
    if (this.#client) this.#listen(this.#client, [follower]).catch(() => {});
    return () => {
      this.#followers.delete(follower);
      this.#toWake.delete(follower);
    };
  }

  async #run(): Promise<void> {
    const { connector } = this;
    this.#isRunning = true;
    while (!connector.closed) {
      const broken = new AbortController();
      try {
        const client = await connector.connect();
        this.#client = client.on('error', () => broken.abort());
        client.on('notification', ({ channel, payload }) => {
          for (const follower of this.#followers) if (follower.channel === channel) follower.wake(payload);
        });
        while (!connector.closed) {
          await this.#listen(client, [...this.#followers]);
          await sleep(connector.timeoutMs / 2, undefined, { ref: false, signal: broken.signal });
        }
      } catch {
        void this.#wake([...this.#followers]);
      }
      void this.#client?.end();
      this.#client = undefined;
      await sleep(RECONNECT_MS, undefined, { ref: false });
    }
  }

  async #listen(client: pg.Client, followers: readonly Follower[]): Promise<void> {
    const statements = followers.map(({ channel }) => `LISTEN ${pg.escapeIdentifier(channel)}`);
    await this.#queries.run(() => client.query(statements.join(';')));
    void this.#wake(followers);
  }

  async #wake(followers: readonly Follower[]): Promise<void> {
    const isWaking = this.#toWake.size > 0;
    for (const follower of followers) if (this.#followers.has(follower)) this.#toWake.add(follower);
    if (isWaking) return;
    for (const follower of this.#toWake) {
      this.#toWake.delete(follower);
      follower.wake();
      if (this.#toWake.size > 0) await sleep(WAKE_GAP_MS, undefined, { ref: false });
    }
  }
}
