import type { IncomingMessage } from 'node:http';
import { EventailError, quote } from '../../core/errors.js';
import { isLoopbackAddress, isLoopbackName } from './loopback.js';

function foreignOrigin(origin: string): EventailError {
  return new EventailError(
    'FORBIDDEN',
    `The Origin ${quote(origin)} is not allowed. List it with --allow-origin.`,
  );
}

/** Where requests may come from. This guard stands before every route and the websocket upgrade, of all projects. */
export class Sources {
  readonly #origins: ReadonlySet<string>;
  readonly #isOpen: boolean;

  constructor({ allowOrigins, isOpen }: { allowOrigins: readonly string[]; isOpen: boolean }) {
    this.#origins = new Set(allowOrigins);
    this.#isOpen = isOpen;
  }

  /** Refuses what a foreign web page could make a browser send, directly or by pointing its name at this address. */
  check(request: IncomingMessage): void {
    const { host = '', origin } = request.headers;
    // The server that Eventail is mounted in may listen on any address.
    if (this.#isOpen && !isLoopbackAddress(request.socket.remoteAddress ?? 'localhost'))
      throw new EventailError('FORBIDDEN', 'Without a token, only requests from this machine are accepted.');
    if (this.#isOpen && !isLoopbackName(host.replace(/:\d+$/, ''))) {
      const remedy = 'Without a token, only loopback names such as localhost are accepted.';
      throw new EventailError('FORBIDDEN', `The Host ${quote(host)} is not allowed. ${remedy}`);
    }
    if (origin === undefined || this.isTrusted(request)) return;
    if (!(URL.canParse(origin) && isLoopbackName(new URL(origin).hostname))) throw foreignOrigin(origin);
  }

  /**
   * A browser adds cookies whichever page makes the request, and shares them among a host's ports. So unlike a
   * token, a sign-in does not count from another loopback origin, or from a foreign page's image or link.
   */
  checkSignIn(request: IncomingMessage): void {
    const { origin, 'sec-fetch-site': site } = request.headers;
    if (origin !== undefined && !this.isTrusted(request)) throw foreignOrigin(origin);
    if (origin === undefined && (site === 'cross-site' || site === 'same-site'))
      throw new EventailError('FORBIDDEN', 'A sign-in does not count for a request from another site.');
  }

  /** Whether a request's origin is the server's own, or listed. */
  isTrusted({ headers: { host = '', origin = '' } }: IncomingMessage): boolean {
    return this.#origins.has(origin) || (URL.canParse(origin) && new URL(origin).host === host.toLowerCase());
  }
}
