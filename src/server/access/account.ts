import { EventailError, quote } from '../../core/errors.js';
import type { Limits } from '../../core/limits.js';
import { lacksPermission, type Permissions } from '../../core/permissions.js';
import type { Grant } from '../../event-system/index.js';
import type { AgentEvent } from '../../events/event.js';
import type { AccessKind, Key, KeyManager, Rights } from '../../schema/rights.js';
import type { Author } from '../../store/author.js';
import { type StoredKey, stampsOf } from './key-store.js';
import { EVENT_TYPES, permissionsOf, type Requirement } from './permissions.js';
import type { ScopedTokens } from './scoped-tokens.js';

/** What a project's accounts work with. */
export interface Services {
  limits: Limits;
  /** Null without the owner's token, from which their signing key comes. */
  tokens: ScopedTokens | null;
  keys: KeyManager;
}

/** A caller with permissions over all of a project's runs: its owner, a key, the read token or a sign-in. */
export class Account implements Rights, Author {
  readonly grant = null;
  readonly isOwner: boolean;
  readonly labels: Key['labels'] | undefined;

  constructor(
    private readonly services: Services,
    readonly kind: AccessKind,
    readonly can: Permissions,
    readonly key?: StoredKey,
  ) {
    this.isOwner = kind === 'OWNER' || kind === 'OPEN';
    this.labels = stampsOf(key);
  }

  get limits(): Limits {
    return this.services.limits;
  }

  get keys(): KeyManager {
    this.require('OWNER');
    return this.services.keys;
  }

  require(needed: Requirement): void {
    if (this.#has(needed)) return;
    if (needed === 'OWNER') throw new EventailError('FORBIDDEN', "This needs the server's --token.");
    throw this.kind === 'READ_TOKEN'
      ? new EventailError('FORBIDDEN', 'This token can only read.')
      : lacksPermission(needed);
  }

  checkEvent({ type }: AgentEvent): void {
    const needed = EVENT_TYPES.get(type);
    if (!needed || this.#has(needed)) return;
    const lacking = needed === 'OWNER' ? "the server's --token" : `the permission ${needed}`;
    throw new EventailError('FORBIDDEN', `Publishing a ${quote(type)} event needs ${lacking}.`);
  }

  /** The token has no more than this account: none of the permissions that it lacks, and no longer a life. */
  mint(grant: Grant, seconds: number): Promise<{ token: string; expiresAt: number }> {
    const { tokens } = this.services;
    for (const needed of ['MINT', ...permissionsOf(grant)] as const) this.require(needed);
    if (tokens) return tokens.mint(grant, seconds, this.key);
    throw new EventailError(
      'FORBIDDEN',
      'This server has no token of its own, and scoped tokens are signed with one. Start it with --token.',
    );
  }

  #has(needed: Requirement): boolean {
    return needed === 'OWNER' ? this.isOwner : this.can.includes(needed);
  }
}
