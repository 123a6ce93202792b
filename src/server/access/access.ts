import { hash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { Writable } from 'node:stream';
import { EventailError, quote } from '../../core/errors.js';
import type { Limits } from '../../core/limits.js';
import type { Logger } from '../logger.js';
import { tokenIn } from './credentials.js';
import { isLoopbackAddress, isLoopbackName } from './loopback.js';
import { PERMISSIONS, type Permission, type Permissions, requirePermission } from './permissions.js';
import { Principal, Principals } from './principal.js';
import { looksScoped, notValid, ScopedTokens } from './scoped-tokens.js';
import { type Authenticate, SignIn } from './sign-in.js';

/** Who is calling: someone with permissions over all runs, or a principal, who sees only a scope. */
export type Bearer = Permissions | Principal;

export function principalOf(bearer: Bearer): Principal | null {
  return bearer instanceof Principal ? bearer : null;
}

interface AccessOptions {
  token?: string | undefined;
  readToken?: string | undefined;
  authenticate?: Authenticate | undefined;
  allowOrigins: readonly string[];
  limits: Limits;
}

/** Digests have one length, so comparing them tells nothing of a token's. */
function digest(text: string): Buffer {
  return hash('sha256', text, 'buffer');
}

function foreignOrigin(origin: string): EventailError {
  return new EventailError(
    'FORBIDDEN',
    `The Origin ${quote(origin)} is not allowed. List it with --allow-origin.`,
  );
}

/** Who may call the server. One guard stands before every route and the websocket upgrade. */
export class Access {
  /** Null without a write token, from which their key comes. */
  readonly scoped: ScopedTokens | null;
  readonly #principals: Principals;
  readonly #tokens: [Permissions, Buffer][] = [];
  readonly #signIn: SignIn | undefined;
  readonly #origins: ReadonlySet<string>;
  /** With neither tokens nor a sign-in, everyone on this machine may do everything. */
  readonly #isOpen: boolean;

  /** @param secret The store's. */
  constructor(
    { token, readToken, authenticate, allowOrigins, limits }: AccessOptions,
    secret: Buffer,
    logger: Logger,
  ) {
    this.scoped = token ? new ScopedTokens(token, secret) : null;
    this.#principals = new Principals(limits);
    if (token) this.#tokens.push([PERMISSIONS, digest(token)]);
    if (readToken) this.#tokens.push([['READ'], digest(readToken)]);
    this.#signIn = authenticate && new SignIn(authenticate, logger);
    this.#origins = new Set(allowOrigins);
    this.#isOpen = !token && !readToken && !authenticate;
  }

  /** Refuses what a foreign web page could make a browser send, directly or by pointing its name at this address. */
  checkSource(request: IncomingMessage): void {
    const { host = '', origin } = request.headers;
    // The server that Eventail is mounted in may listen on any address.
    if (this.#isOpen && !isLoopbackAddress(request.socket.remoteAddress ?? 'localhost'))
      throw new EventailError('FORBIDDEN', 'Without a token, only requests from this machine are accepted.');
    if (this.#isOpen && !isLoopbackName(host.replace(/:\d+$/, ''))) {
      const remedy = 'Without a token, only loopback names such as localhost are accepted.';
      throw new EventailError('FORBIDDEN', `The Host ${quote(host)} is not allowed. ${remedy}`);
    }
    if (origin === undefined || this.#isTrustedOrigin(request)) return;
    if (!(URL.canParse(origin) && isLoopbackName(new URL(origin).hostname))) throw foreignOrigin(origin);
  }

  /** Whether the page that sent a request may use its visitor's cookies. */
  allowsCredentials(request: IncomingMessage): boolean {
    return this.#signIn !== undefined && this.#isTrustedOrigin(request);
  }

  /** Throws unless the caller has a permission. A scope gives none. */
  async authorize(request: IncomingMessage, reply: Writable, needed: Permission): Promise<void> {
    const given = tokenIn(request.headers.authorization);
    const isScoped = this.scoped && looksScoped(given) && !this.#permissionsOf(given);
    const bearer = isScoped ? null : await this.identify(request, reply);
    if (!bearer || bearer instanceof Principal)
      throw new EventailError('FORBIDDEN', 'A scoped token is good only at /graphql.');
    requirePermission(bearer, needed);
  }

  /**
   * @param reply The response, or a websocket's connection. It is cut if its caller signs out.
   * @param authorization In place of the request's header, as from a websocket's connection parameters.
   * @param inUrl Counts if there is no other token. URLs get logged, so it must be a scoped token, which expires.
   */
  async identify(
    request: IncomingMessage,
    reply: Writable,
    { authorization, inUrl }: { authorization?: unknown; inUrl?: string | undefined } = {},
  ): Promise<Bearer> {
    const given = tokenIn(authorization ?? request.headers.authorization);
    const permissions = this.#permissionsOf(given);
    if (permissions) return permissions;
    const token = given || inUrl || '';
    if (this.scoped && looksScoped(token)) return this.#principals.of(await this.scoped.verify(token));
    if (!token && this.#signIn) return this.#signedIn(request, reply, this.#signIn);
    if (given || !inUrl) throw notValid(given);
    throw new EventailError('UNAUTHENTICATED', 'Only a scoped token can be given as "access_token".');
  }

  close(): void {
    this.#principals.close();
  }

  /**
   * A browser adds cookies whichever page makes the request, and shares them among a host's ports. So unlike a
   * token, a sign-in does not count from another loopback origin, or from a foreign page's image or link.
   */
  async #signedIn(request: IncomingMessage, reply: Writable, signIn: SignIn): Promise<Bearer> {
    const { origin, 'sec-fetch-site': site } = request.headers;
    if (origin !== undefined && !this.#isTrustedOrigin(request)) throw foreignOrigin(origin);
    if (origin === undefined && (site === 'cross-site' || site === 'same-site'))
      throw new EventailError('FORBIDDEN', 'A sign-in does not count for a request from another site.');
    const identity = await signIn.identify(request, reply);
    return 'grant' in identity ? this.#principals.of(identity) : identity;
  }

  /** Whether a request's origin is the server's own, or listed. */
  #isTrustedOrigin({ headers: { host = '', origin = '' } }: IncomingMessage): boolean {
    return this.#origins.has(origin) || (URL.canParse(origin) && new URL(origin).host === host.toLowerCase());
  }

  #permissionsOf(given: string): Permissions | undefined {
    if (this.#isOpen) return PERMISSIONS;
    const offered = digest(given);
    return this.#tokens.filter(([, token]) => timingSafeEqual(token, offered))[0]?.[0];
  }
}
