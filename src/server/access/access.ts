import { hash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { Writable } from 'node:stream';
import { EventailError, quote } from '../../core/errors.js';
import { projectOfKey } from '../../core/key-text.js';
import { PERMISSIONS, type Permission } from '../../core/permissions.js';
import type { Store } from '../../store/store.js';
import type { Logger } from '../logger.js';
import { Account, type Services } from './account.js';
import { ActiveKeys, hasExpired } from './active-keys.js';
import { tokenIn } from './credentials.js';
import { KeyStore, keyId, stampsOf } from './key-store.js';
import { Principal, Principals } from './principal.js';
import { type Claims, looksScoped, notValid, ScopedTokens } from './scoped-tokens.js';
import { type Authenticate, SignIn } from './sign-in.js';
import type { Sources } from './sources.js';

/** Who is calling: an account, which has permissions over all runs, or a principal, who sees only a scope. */
export type Bearer = Account | Principal;

export function principalOf(bearer: Bearer): Principal | null {
  return bearer instanceof Principal ? bearer : null;
}

interface AccessOptions {
  /** The project's. */
  name: string;
  token?: string | undefined;
  readToken?: string | undefined;
  authenticate?: Authenticate | undefined;
  /** Whether everyone on this machine may do everything. */
  isOpen: boolean;
}

/** Digests have one length, so comparing them tells nothing of a token's. */
function digest(text: string): Buffer {
  return hash('sha256', text, 'buffer');
}

/** Whether a token is the owner's or a project's read token. Those can be told without the project's store. */
export function isFixedToken(given: string, { token, readToken }: AccessOptions): boolean {
  return [token, readToken].some((fixed) => fixed && timingSafeEqual(digest(fixed), digest(given)));
}

/** Who may call a project. Every route with data asks it, and so does each websocket. */
export class Access {
  readonly #project: string;
  readonly #services: Services;
  readonly #keys: ActiveKeys;
  readonly #principals: Principals;
  readonly #tokens: [Account, Buffer][] = [];
  readonly #signIn: SignIn | undefined;
  readonly #isOpen: boolean;

  constructor(
    { name, token, readToken, authenticate, isOpen }: AccessOptions,
    { secret, meta, limits }: Store,
    private readonly sources: Sources,
    logger: Logger,
  ) {
    // A key that this server revokes has ended here by the time that the owner is answered.
    const keys = new KeyStore(meta, name, () => this.#keys.check());
    this.#project = name;
    this.#services = { limits, keys, tokens: token ? new ScopedTokens(token, secret, name) : null };
    this.#keys = new ActiveKeys(keys);
    this.#principals = new Principals(limits);
    if (token) this.#tokens.push([new Account(this.#services, 'OWNER', PERMISSIONS), digest(token)]);
    if (readToken)
      this.#tokens.push([new Account(this.#services, 'READ_TOKEN', ['READ']), digest(readToken)]);
    this.#signIn = authenticate && new SignIn(authenticate, name, logger);
    this.#isOpen = isOpen;
  }

  /** Tells who is calling, and throws unless they have a permission over all runs. */
  async authorize(request: IncomingMessage, reply: Writable, needed: Permission): Promise<Account> {
    const bearer = await this.identify(request, reply);
    if (bearer instanceof Principal)
      throw new EventailError('FORBIDDEN', 'A scoped token is good only at /graphql and /mcp.');
    bearer.require(needed);
    return bearer;
  }

  /**
   * @param reply The response, or a websocket's connection. It is cut if its caller signs out, or their key ends.
   * @param authorization In place of the request's header, as from a websocket's connection parameters.
   * @param inUrl Counts if there is no other token. URLs get logged, so it must be a scoped token, which expires.
   */
  async identify(
    request: IncomingMessage,
    reply: Writable,
    { authorization, inUrl }: { authorization?: unknown; inUrl?: string | undefined } = {},
  ): Promise<Bearer> {
    const given = tokenIn(authorization ?? request.headers.authorization);
    const account = await this.#accountOf(given, reply);
    if (account) return account;
    const token = given || inUrl || '';
    const { tokens } = this.#services;
    if (tokens && looksScoped(token)) return this.#principalOf(await tokens.verify(token), reply);
    if (!token && this.#signIn) return this.#signedIn(request, reply, this.#signIn);
    if (given || !inUrl) throw notValid(given);
    throw new EventailError('UNAUTHENTICATED', 'Only a scoped token can be given as "access_token".');
  }

  close(): Promise<void> {
    this.#principals.close();
    return this.#keys.close();
  }

  /** The account of a token or a key. Undefined if what was given is neither. */
  async #accountOf(given: string, reply: Writable): Promise<Account | undefined> {
    const offered = digest(given);
    const account = this.#tokens.filter(([, token]) => timingSafeEqual(token, offered))[0]?.[0];
    if (account) return account;
    const project = projectOfKey(given);
    const key = project === this.#project ? await this.#keys.use(keyId(given), reply) : undefined;
    if (key && !hasExpired(key)) return new Account(this.#services, 'KEY', key.can, key);
    if (this.#isOpen) return new Account(this.#services, 'OPEN', PERMISSIONS);
    if (!project) return undefined;
    if (key) throw new EventailError('UNAUTHENTICATED', `The key ${quote(key.name)} has expired.`);
    if (project !== this.#project)
      throw new EventailError('UNAUTHENTICATED', `This key is for the project ${quote(project)}.`);
    throw new EventailError('UNAUTHENTICATED', 'This key is not valid. It may have been revoked.');
  }

  async #principalOf(claims: Claims, reply: Writable): Promise<Principal> {
    if (!claims.keyId) return this.#principals.of(claims);
    const key = await this.#keys.use(claims.keyId, reply);
    if (key) return this.#principals.of(claims, stampsOf(key));
    // With this code a client asks its backend for a new token, which the next key may make.
    throw new EventailError(
      'TOKEN_EXPIRED',
      'The key that made this token has been revoked. Get a new token, and go on from your last cursor.',
    );
  }

  async #signedIn(request: IncomingMessage, reply: Writable, signIn: SignIn): Promise<Bearer> {
    this.sources.checkSignIn(request);
    const identity = await signIn.identify(request, reply);
    return 'grant' in identity
      ? this.#principals.of(identity)
      : new Account(this.#services, 'SIGN_IN', identity);
  }
}
