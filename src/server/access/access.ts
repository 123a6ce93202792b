import { hash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { EventailError, quote } from '../../core/errors.js';
import type { Limits } from '../../core/limits.js';
import { isLoopbackAddress, isLoopbackName } from './loopback.js';
import { type Principal, Principals } from './principal.js';
import { looksScoped, notValid, ScopedTokens } from './scoped-tokens.js';

export type Role = 'read' | 'write';

/** Who is calling: the role of one of the server's own tokens, or the principal of a scoped one. */
export type Bearer = Role | Principal;

export function principalOf(bearer: Bearer): Principal | null {
  return typeof bearer === 'string' ? null : bearer;
}

interface AccessOptions {
  token?: string | undefined;
  readToken?: string | undefined;
  allowOrigins: readonly string[];
  limits: Limits;
}

/** Digests have one length, so comparing them tells nothing of a token's. */
function digest(text: string): Buffer {
  return hash('sha256', text, 'buffer');
}

function tokenIn(authorization: unknown): string {
  return typeof authorization === 'string' ? authorization.replace(/^Bearer +/i, '').trim() : '';
}

export function requireWrite(role: Role): void {
  if (role !== 'write') throw new EventailError('FORBIDDEN', 'This token can only read.');
}

/** Who may call the server. One guard stands before every route and the websocket upgrade. */
export class Access {
  /** Null without a write token, from which their key comes. */
  readonly scoped: ScopedTokens | null;
  readonly #principals: Principals;
  readonly #tokens: [Role, Buffer][] = [];
  readonly #origins: ReadonlySet<string>;

  /** @param secret The store's. */
  constructor({ token, readToken, allowOrigins, limits }: AccessOptions, secret: Buffer) {
    this.scoped = token ? new ScopedTokens(token, secret) : null;
    this.#principals = new Principals(limits);
    if (token) this.#tokens.push(['write', digest(token)]);
    if (readToken) this.#tokens.push(['read', digest(readToken)]);
    this.#origins = new Set(allowOrigins);
  }

  /** Refuses what a foreign web page could make a browser send, directly or by pointing its name at this address. */
  checkSource({ headers: { host = '', origin }, socket }: IncomingMessage): void {
    // The server that Eventail is mounted in may listen on any address.
    if (this.#tokens.length === 0 && socket.remoteAddress && !isLoopbackAddress(socket.remoteAddress))
      throw new EventailError('FORBIDDEN', 'Without a token, only requests from this machine are accepted.');
    if (this.#tokens.length === 0 && !isLoopbackName(host.replace(/:\d+$/, ''))) {
      const remedy = 'Without a token, only loopback names such as localhost are accepted.';
      throw new EventailError('FORBIDDEN', `The Host ${quote(host)} is not allowed. ${remedy}`);
    }
    if (origin === undefined || this.#origins.has(origin)) return;
    const url = URL.canParse(origin) ? new URL(origin) : undefined;
    if (url && (isLoopbackName(url.hostname) || url.host === host.toLowerCase())) return;
    throw new EventailError(
      'FORBIDDEN',
      `The Origin ${quote(origin)} is not allowed. List it with --allow-origin.`,
    );
  }

  /** The role that an `Authorization` value gives. Without tokens, everyone may write. A scoped token has no role. */
  roleOf(authorization: unknown): Role {
    const given = tokenIn(authorization);
    const role = this.#roleOf(given);
    if (role) return role;
    if (!this.scoped || !looksScoped(given)) throw notValid(given);
    throw new EventailError('FORBIDDEN', 'A scoped token is good only at /graphql.');
  }

  /** @param inUrl Counts if there is no `Authorization`. URLs get logged, so it must be a scoped token, which expires. */
  async identify(authorization: unknown, inUrl?: string): Promise<Bearer> {
    const given = tokenIn(authorization);
    const role = this.#roleOf(given);
    if (role) return role;
    const token = given || inUrl || '';
    if (this.scoped && looksScoped(token)) return this.#principals.of(await this.scoped.verify(token));
    if (given || !inUrl) throw notValid(given);
    throw new EventailError('UNAUTHENTICATED', 'Only a scoped token can be given as "access_token".');
  }

  close(): void {
    this.#principals.close();
  }

  #roleOf(given: string): Role | undefined {
    if (this.#tokens.length === 0) return 'write';
    const offered = digest(given);
    return this.#tokens.filter(([, token]) => timingSafeEqual(token, offered))[0]?.[0];
  }
}
