import { hkdfSync, randomBytes, webcrypto } from 'node:crypto';
import { decodeJwt, errors, jwtVerify, SignJWT } from 'jose';
import { badInput, EventailError } from '../../core/errors.js';
import { DEFAULT_PROJECT } from '../../core/project-name.js';
import type { Grant } from '../../event-system/index.js';
import type { StoredKey } from './key-store.js';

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
  /** The id of the key that made it, if one did. It is good only while that key is. */
  keyId?: string | undefined;
}

export function looksScoped(token: string): boolean {
  return token.length <= TOKEN_LENGTH && /^[\w-]+\.[\w-]+\.[\w-]+$/.test(token);
}

/** The project that a scoped token names, unchecked. One for the default project names none. */
export function projectOfToken(token: string): string | undefined {
  try {
    const { aud } = decodeJwt(token);
    return typeof aud === 'string' ? aud : undefined;
  } catch {
    return undefined;
  }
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
 * Signs and checks scoped tokens. The key comes from the server's token, so changing that revokes them all, and from
 * the store's secret, so a principal cannot use its token to try out guesses at the server's token.
 */
export class ScopedTokens {
  readonly #key: Promise<webcrypto.CryptoKey>;
  readonly #audience: string | undefined;

  constructor(writeToken: string, secret: Buffer, project: string) {
    this.#audience = project === DEFAULT_PROJECT ? undefined : project;
    const bytes = hkdfSync('sha256', writeToken, secret, 'eventail scoped token 1', 32);
    this.#key = webcrypto.subtle.importKey('raw', bytes, { name: 'HMAC', hash: 'SHA-256' }, false, [
      'sign',
      'verify',
    ]);
  }

  /** `expiresAt` is in microseconds since 1970. */
  async mint(
    grant: Grant,
    seconds: number,
    maker?: StoredKey,
  ): Promise<{ token: string; expiresAt: number }> {
    const issuedAt = Math.round(Date.now() / 1000);
    const expiry = Math.min(issuedAt + seconds, Math.floor((maker?.expiresAt ?? Infinity) / 1000));
    const token = await new SignJWT({ grant, key: maker?.id, ...(this.#audience && { aud: this.#audience }) })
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
      const { payload } = await jwtVerify<{ grant: Grant; key?: string }>(token, await this.#key, {
        algorithms: [ALGORITHM],
        requiredClaims: ['exp', 'jti', 'grant'],
      });
      // A project that began as a copy of another's store has the same secret.
      if (payload.aud !== this.#audience) throw notValid(token);
      const { jti, grant, exp, key } = payload;
      return { id: jti as string, grant, expiresAt: (exp as number) * 1000, keyId: key };
    } catch (error) {
      throw error instanceof errors.JWTExpired ? tokenExpired() : notValid(token);
    }
  }
}
