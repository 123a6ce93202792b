import { hkdfSync, randomBytes, webcrypto } from 'node:crypto';
import { errors, jwtVerify, SignJWT } from 'jose';
import { badInput, EventailError } from '../../core/errors.js';
import type { Grant } from '../../event-system/index.js';

/** It must fit into a header or a URL, beside a query. */
const TOKEN_LENGTH = 4096;
const ALGORITHM = 'HS256';

/** What a valid token says. */
export interface Claims {
  /** Its own, so that limits are kept for each token. */
  id: string;
  grant: Grant;
  /** In milliseconds since 1970. */
  expiresAt: number;
}

export function looksScoped(token: string): boolean {
  return token.length <= TOKEN_LENGTH && /^[\w-]+\.[\w-]+\.[\w-]+$/.test(token);
}

export function notValid(token: string): EventailError {
  const problem = token ? 'This token is not valid.' : 'This server needs a token.';
  return new EventailError(
    'UNAUTHENTICATED',
    `${problem} Give it as --token, as a client's "token" option, or as "Authorization: Bearer <token>".`,
  );
}

export function tokenExpired(): EventailError {
  return new EventailError(
    'TOKEN_EXPIRED',
    'This token has expired. Get a new one, and go on from your last cursor.',
  );
}

/**
 * Signs and checks scoped tokens. The key comes from the write token, so changing that revokes them all, and from
 * the store's secret, so a principal cannot use its token to try out guesses at the write token.
 */
export class ScopedTokens {
  readonly #key: Promise<webcrypto.CryptoKey>;

  constructor(writeToken: string, secret: Buffer) {
    const bytes = hkdfSync('sha256', writeToken, secret, 'eventail scoped token 1', 32);
    this.#key = webcrypto.subtle.importKey('raw', bytes, { name: 'HMAC', hash: 'SHA-256' }, false, [
      'sign',
      'verify',
    ]);
  }

  /** `expiresAt` is in microseconds since 1970. */
  async mint(grant: Grant, seconds: number): Promise<{ token: string; expiresAt: number }> {
    const issuedAt = Math.round(Date.now() / 1000);
    const expiry = issuedAt + seconds;
    const token = await new SignJWT({ grant })
      .setProtectedHeader({ alg: ALGORITHM })
      .setJti(randomBytes(12).toString('base64url'))
      .setIssuedAt(issuedAt)
      .setExpirationTime(expiry)
      .sign(await this.#key);
    if (token.length > TOKEN_LENGTH)
      throw badInput(
        `The scope is too long: its token would have ${token.length} characters, and ${TOKEN_LENGTH} is the most.`,
      );
    return { token, expiresAt: expiry * 1e6 };
  }

  async verify(token: string): Promise<Claims> {
    // The last character of base64 has spare bits, so an altered text can decode to the same signature.
    const signature = token.slice(token.lastIndexOf('.') + 1);
    if (Buffer.from(signature, 'base64url').toString('base64url') !== signature) throw notValid(token);
    try {
      const { payload } = await jwtVerify<{ grant: Grant }>(token, await this.#key, {
        algorithms: [ALGORITHM],
        requiredClaims: ['exp', 'jti', 'grant'],
      });
      return { id: payload.jti as string, grant: payload.grant, expiresAt: (payload.exp as number) * 1000 };
    } catch (error) {
      throw error instanceof errors.JWTExpired ? tokenExpired() : notValid(token);
    }
  }
}
