import { randomUUID } from 'node:crypto';
import type { MetaStore } from '../log/meta-store.js';

/** Far longer than any lease is waited for. */
const KEPT_MS = 3_600_000;

/** The last renewal of a lease. */
export interface Renewal {
  /** The server that took it, and when by that server's clock, in milliseconds since 1970. */
  server: string;
  at: number;
  /** The first positions of the runs that name the lease, and that its holder no longer lists. */
  unlisted: number[];
}

const keyOf = (lease: string) => `lease/${encodeURIComponent(lease)}`;

/** The renewals of leases. They lie in the meta store, so all servers see them and the log does not grow by them. */
export class Renewals {
  readonly server = randomUUID();
  /** The latest of each lease that this server has taken and not yet written. They share one commit. */
  readonly #unwritten = new Map<string, Renewal>();

  constructor(private readonly meta: MetaStore) {}

  get hasUnwritten(): boolean {
    return this.#unwritten.size > 0;
  }

  note(lease: string, unlisted: number[]): void {
    this.#unwritten.set(lease, { server: this.server, at: Date.now(), unlisted });
  }

  /** Commits what has been noted. */
  async write(): Promise<void> {
    if (this.#unwritten.size === 0) return;
    const writes = [...this.#unwritten].map(([lease, renewal]) => {
      return { key: keyOf(lease), value: JSON.stringify(renewal), expiresAt: renewal.at + KEPT_MS };
    });
    this.#unwritten.clear();
    await this.meta.update([], () => writes);
  }

  async read(leases: readonly string[]): Promise<Map<string, Renewal | null>> {
    const values = await this.meta.read(leases.map(keyOf));
    return new Map(leases.map((lease, index) => [lease, JSON.parse(values[index] ?? 'null')]));
  }
}
