import { hash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { EventailError, quote } from '../../core/errors.js';
import { isLoopbackName } from './loopback.js';

export type Role = 'read' | 'write';

interface AccessOptions {
  token?: string | undefined;
  readToken?: string | undefined;
  allowOrigins: readonly string[];
}

/** Digests have one length, so comparing them tells nothing of a token's. */
function digest(text: string): Buffer {
  return hash('sha256', text, 'buffer');
}

export function requireWrite(role: Role): void {
  if (role !== 'write') throw new EventailError('FORBIDDEN', 'This token can only read.');
}

/** Who may call the server. One guard stands before every route and the websocket upgrade. */
export class Access {
  readonly #tokens: [Role, Buffer][] = [];
  readonly #origins: ReadonlySet<string>;

  constructor({ token, readToken, allowOrigins }: AccessOptions) {
    if (token) this.#tokens.push(['write', digest(token)]);
    if (readToken) this.#tokens.push(['read', digest(readToken)]);
    this.#origins = new Set(allowOrigins);
  }

  /** Refuses what a foreign web page could make a browser send, directly or by pointing its name at this address. */
  checkSource({ headers: { host = '', origin } }: IncomingMessage): void {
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

  /** The role that an `Authorization` value gives. Without tokens, everyone may write. */
  roleOf(authorization: unknown): Role {
    if (this.#tokens.length === 0) return 'write';
    const given = typeof authorization === 'string' ? authorization.replace(/^Bearer +/i, '').trim() : '';
    const offered = digest(given);
    const [match] = this.#tokens.filter(([, token]) => timingSafeEqual(token, offered));
    if (match) return match[0];
    const problem = given ? 'This token is not valid.' : 'This server needs a token.';
    throw new EventailError(
      'UNAUTHENTICATED',
      `${problem} Give it as --token, as a client's "token" option, or as "Authorization: Bearer <token>".`,
    );
  }
}
