import type { Bucket } from '../core/bucket.js';
import type { Limits } from '../core/limits.js';
import type { Permissions } from '../core/permissions.js';
import type { Grant } from '../event-system/index.js';
import type { Author } from '../store/author.js';

/** What let a caller in. `OPEN` is a server that asks for nothing. */
export type AccessKind = 'OPEN' | 'OWNER' | 'READ_TOKEN' | 'KEY' | 'SIGN_IN' | 'SCOPED_TOKEN';

/** All that is known of a key but its text. Times are in milliseconds since 1970. */
export interface Key {
  readonly name: string;
  readonly can: Permissions;
  readonly labels: Readonly<Record<string, string>>;
  readonly createdAt: number;
  readonly expiresAt: number | null;
  readonly lastUsedAt: number | null;
}

/** A project's keys, for its owner. */
export interface KeyManager {
  list(): Promise<Key[]>;
  create(given: Omit<Key, 'createdAt' | 'lastUsedAt'>): Promise<{ key: Key; secret: string }>;
  /** Resolves to whether there was such a key. */
  revoke(name: string): Promise<boolean>;
}

/** What the caller's token allows. Each operation has been checked against it before its resolvers run. */
export interface Rights extends Author {
  readonly kind: AccessKind;
  /** With a grant, these hold only within its scope. */
  readonly can: Permissions;
  readonly limits: Limits;
  /** What a scoped token grants; null for a caller without a scope. */
  readonly grant: Grant | null;
  /** With a grant: how many more wrong cursors the token may try. See `ScopedCursors.decode`. */
  readonly wrongCursors?: Bucket | undefined;
  /** A caller with a scope has none of these three. `expiresAt` is in microseconds since 1970. */
  mint?(grant: Grant, seconds: number): Promise<{ token: string; expiresAt: number }>;
  readonly key?: Key | undefined;
  readonly keys?: KeyManager;
}
