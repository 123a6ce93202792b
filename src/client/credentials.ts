import { retryDelay, sleep } from './backoff.js';
import { ClientError } from './errors.js';

/** A token, or a function that gets a new one each time it is called. */
export type TokenSource = string | (() => string | Promise<string>) | null | undefined;

/** How long a token function may take before it is called again. */
const PATIENCE_MS = 15_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export function authorizationOf(token: string | null | undefined): string | undefined {
  const trimmed = token?.trim();
  if (!trimmed) return undefined;
  if (/^[ -~]+$/.test(trimmed)) return `Bearer ${trimmed}`;
  throw new ClientError(
    'UNAUTHENTICATED',
    'This token is not valid: a header can carry only printable ASCII.',
  );
}

/** Both times are the server's, so this machine's clock plays no part. A token that is no JWT has no known end. */
function lifetimeMs(token: string): number {
  try {
    const claims = (token.split('.')[1] as string).replaceAll('-', '+').replaceAll('_', '/');
    const { iat, exp } = JSON.parse(atob(claims));
    // `iat` is rounded down to a second.
    return exp > iat ? (exp - iat - 1) * 1000 : Infinity;
  } catch {
    return Infinity;
  }
}

/**
 * The tokens of a token function. A token is renewed after three quarters of its life. That is only a guess, since
 * the machine may sleep and the function may answer from a cache, so a token is used until the server refuses it.
 */
export class RenewingToken {
  #held: { authorization: string; dueAt: number } | undefined;
  #fetching: Promise<string> | undefined;
  #failures = 0;

  constructor(private readonly getToken: () => string | Promise<string>) {}

  /** Waits for the function only when there is no token to try. */
  async authorization(): Promise<string> {
    const held = this.#held;
    if (!held) return this.#fetch();
    if (performance.now() >= held.dueAt) this.#fetch().catch(() => {});
    return held.authorization;
  }

  refused(authorization: string | undefined): void {
    if (this.#held?.authorization === authorization) this.#held = undefined;
  }

  /** Resolves when a token has replaced this one, or the signal aborts. It renews when that is due. */
  async replacementOf(authorization: string | undefined, signal: AbortSignal): Promise<void> {
    while (!signal.aborted && this.#held && this.#held.authorization === authorization) {
      const wait = this.#held.dueAt - performance.now();
      if (wait > 0) await sleep(Math.min(wait, LONGEST_TIMER_MS), signal);
      else await this.#fetch().catch(() => {});
    }
  }

  #fetch(): Promise<string> {
    this.#fetching ??= this.#renew().finally(() => {
      this.#fetching = undefined;
    });
    return this.#fetching;
  }

  async #renew(): Promise<string> {
    try {
      const authorization = await this.#ask();
      if (authorization !== this.#held?.authorization) {
        this.#failures = 0;
        const dueAt = performance.now() + Math.max(0.75 * lifetimeMs(authorization), 500);
        this.#held = { authorization, dueAt };
      }
      return authorization;
    } finally {
      // The function failed, or gave the same token again.
      if (this.#held && this.#held.dueAt <= performance.now())
        this.#held.dueAt = performance.now() + retryDelay(this.#failures++);
    }
  }

  async #ask(): Promise<string> {
    const answered = new AbortController();
    const tooLate = sleep(PATIENCE_MS, answered.signal, { unref: true }).then(() => {
      throw new Error(`no answer in ${PATIENCE_MS} ms`);
    });
    let token: unknown;
    try {
      token = await Promise.race([tooLate, (async () => this.getToken())()]);
    } catch (cause) {
      const reason = cause instanceof Error ? cause.message : String(cause);
      throw new ClientError('TOKEN_UNAVAILABLE', `The "token" function failed: ${reason}`, { cause });
    } finally {
      answered.abort();
    }
    const authorization = typeof token === 'string' && authorizationOf(token);
    if (authorization) return authorization;
    throw new ClientError('TOKEN_UNAVAILABLE', 'The "token" function must resolve to the token as a string.');
  }
}
