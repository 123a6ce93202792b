import { hash, randomBytes } from 'node:crypto';
import { badInput, quote } from '../../core/errors.js';
import { KEY_BYTES, keyText } from '../../core/key-text.js';
import type { MetaStore } from '../../log/meta-store.js';
import type { Key, KeyManager } from '../../schema/rights.js';
import { asUnavailable } from '../../store/unavailable.js';

// A key is two entries of the meta store: `key/ID` holds it as JSON, and `key-name/NAME` holds its id.
const BY_ID = 'key/';
const BY_NAME = 'key-name/';

export interface StoredKey extends Key {
  /** See {@link keyId}. */
  readonly id: string;
}

/** All that is stored of a key's text. The text is long and random, so a fast hash is as safe as a slow one. */
export function keyId(text: string): string {
  return hash('sha256', text, 'base64url');
}

/** The labels to stamp on the events of a key or of its scoped tokens, if there are any. */
export function stampsOf(key: Key | undefined): Key['labels'] | undefined {
  return key && Object.keys(key.labels).length > 0 ? key.labels : undefined;
}

/** A project's keys. Each method rejects with `STORE_UNAVAILABLE` while the database is down. */
export class KeyStore implements KeyManager {
  constructor(
    private readonly meta: MetaStore,
    private readonly project: string,
    private readonly afterRevoking: () => Promise<void>,
  ) {}

  async list(): Promise<Key[]> {
    const entries = await this.meta.list(BY_ID).catch(asUnavailable);
    return entries.map(({ value }): Key => JSON.parse(value)).sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  /** In the order asked; null for a key that has been revoked, or never was. */
  async read(ids: readonly string[]): Promise<(StoredKey | null)[]> {
    const values = await this.meta.read(ids.map((id) => BY_ID + id)).catch(asUnavailable);
    return values.map((value, index) => (value ? { ...JSON.parse(value), id: ids[index] } : null));
  }

  async create(given: Omit<Key, 'createdAt' | 'lastUsedAt'>): Promise<{ key: Key; secret: string }> {
    const secret = keyText(this.project, randomBytes(KEY_BYTES).toString('hex'));
    const id = keyId(secret);
    const key = { ...given, createdAt: Date.now(), lastUsedAt: null };
    await this.meta
      .update([BY_NAME + key.name], ([taken]) => {
        if (taken)
          throw badInput(`There is a key named ${quote(key.name)} already. Revoke it, or pick another name.`);
        return [
          { key: BY_NAME + key.name, value: id },
          { key: BY_ID + id, value: JSON.stringify(key) },
        ];
      })
      .catch(asUnavailable);
    return { key, secret };
  }

  async revoke(name: string): Promise<boolean> {
    let existed = false;
    await this.meta
      .update([BY_NAME + name], ([id]) => {
        existed = Boolean(id);
        return existed ? [BY_NAME + name, BY_ID + id].map((key) => ({ key, value: null })) : [];
      })
      .catch(asUnavailable);
    await this.afterRevoking();
    return existed;
  }

  /** Sets `lastUsedAt` of those of these keys that still exist. */
  async noteUse(ids: readonly string[], lastUsedAt: number): Promise<void> {
    const keys = ids.map((id) => BY_ID + id);
    await this.meta
      .update(keys, (values) =>
        keys.flatMap((key, index) => {
          const value = values[index];
          return value ? { key, value: JSON.stringify({ ...JSON.parse(value), lastUsedAt }) } : [];
        }),
      )
      .catch(asUnavailable);
  }
}
