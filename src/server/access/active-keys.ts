import type { Writable } from 'node:stream';
import { SharedStep } from '../../core/shared-step.js';
import type { KeyStore, StoredKey } from './key-store.js';

/** How often the keys in use are read again, which is how a server learns that another has revoked one. */
const CHECK_MS = 1000;
/** A request relies on a read that is at most this old. Otherwise it waits for a new one. */
const TRUST_MS = 4000;
/** A key that has not been used for this long is forgotten, so that an idle project reads nothing. */
const IDLE_MS = 10_000;
/** A use is saved only if `lastUsedAt` is at least this old. */
const SAVE_USE_MS = 60_000;

interface ActiveKey {
  key: StoredKey;
  /** When the read that last found it began, and when it was last used, by `performance.now()`. */
  checkedAt: number;
  usedAt: number;
  /** The responses and websockets that it has open. */
  readonly replies: Set<Writable>;
}

export function hasExpired({ expiresAt }: StoredKey): boolean {
  return expiresAt !== null && Date.now() >= expiresAt;
}

/** The keys that are in use on this server. They spare each request a read, and a write of `lastUsedAt`. */
export class ActiveKeys {
  readonly #byId = new Map<string, ActiveKey>();
  /** The ids that requests are waiting for. */
  readonly #wanted = new Set<string>();
  /** One read at a time serves all requests, so wrong keys cannot take the database's connections. */
  readonly #reads = new SharedStep(() => this.#read());
  #timer: NodeJS.Timeout | undefined;
  #saving: Promise<void> | undefined;
  #isClosed = false;

  constructor(private readonly store: KeyStore) {}

  /**
   * The key with this id, which may have expired, or undefined if there is none. While the database cannot say, it
   * rejects with `STORE_UNAVAILABLE`, upon which producers keep their events and try again.
   * @param reply It is cut when the key is revoked or expires. Its client then reconnects, and is told why.
   */
  async use(id: string, reply: Writable): Promise<StoredKey | undefined> {
    if (performance.now() - (this.#byId.get(id)?.checkedAt ?? Number.NEGATIVE_INFINITY) > TRUST_MS) {
      this.#wanted.add(id);
      await this.#reads.run();
    }
    const active = this.#byId.get(id);
    if (!active || hasExpired(active.key)) return active?.key;
    active.usedAt = performance.now();
    if (!reply.destroyed) active.replies.add(reply.once('close', () => active.replies.delete(reply)));
    if (isUseDue(active.key)) this.#saveUses();
    return active.key;
  }

  /** Reads the keys in use again. It never rejects: what is open stays so through an outage. */
  check(): Promise<void> {
    return this.#reads.run().catch(() => {});
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearInterval(this.#timer);
    await this.#saving;
  }

  async #read(): Promise<void> {
    const ids = [...new Set([...this.#byId.keys(), ...this.#wanted])];
    this.#wanted.clear();
    const checkedAt = performance.now();
    const keys = ids.length > 0 ? await this.store.read(ids) : [];
    for (const [index, id] of ids.entries()) {
      const [key, active] = [keys[index], this.#byId.get(id)];
      if (!key) this.#drop(id);
      else if (active) Object.assign(active, { key, checkedAt });
      else this.#byId.set(id, { key, checkedAt, usedAt: Number.NEGATIVE_INFINITY, replies: new Set() });
    }
    if (this.#byId.size > 0 && !this.#isClosed)
      this.#timer ??= setInterval(() => this.#tick(), CHECK_MS).unref();
  }

  #tick(): void {
    const now = performance.now();
    for (const [id, active] of this.#byId) {
      if (active.replies.size > 0) active.usedAt = now;
      if (hasExpired(active.key) || now - active.usedAt > IDLE_MS) this.#drop(id);
    }
    if (this.#byId.size === 0) {
      clearInterval(this.#timer);
      this.#timer = undefined;
    }
    this.#saveUses();
    void this.check();
  }

  #drop(id: string): void {
    for (const reply of this.#byId.get(id)?.replies ?? []) reply.destroy();
    this.#byId.delete(id);
  }

  /** No request waits for this. If it fails, it is tried again while the key is in use. */
  #saveUses(): void {
    if (this.#saving || this.#isClosed) return;
    const since = performance.now() - 2 * CHECK_MS;
    const due = [...this.#byId.values()].filter(({ key, usedAt }) => usedAt > since && isUseDue(key));
    if (due.length === 0) return;
    const ids = due.map(({ key }) => key.id);
    this.#saving = this.store
      .noteUse(ids, Date.now())
      .then(
        () => this.check(),
        () => {},
      )
      .finally(() => {
        this.#saving = undefined;
      });
  }
}

function isUseDue({ lastUsedAt }: StoredKey): boolean {
  return Date.now() - (lastUsedAt ?? 0) >= SAVE_USE_MS;
}
