import { headersOf } from '../../client/client.js';
import { authorizationOf } from '../../client/credentials.js';
import type { ClientError } from '../../client/errors.js';
import { endpointOf } from '../../client/http.js';
import { report } from './safely.js';

export interface ServerOptions {
  /** The server. Default: `EVENTAIL_URL`, else `http://127.0.0.1:4000`. */
  url?: string | URL | undefined;
  /**
   * A key with the permission PUBLISH, or the server's token. A function is called for each request, so that the key
   * can be replaced while the process runs. Default: `EVENTAIL_TOKEN`.
   */
  token?: string | (() => string) | undefined;
}

/** The function cannot be asynchronous, since the last request is sent when the event loop has ended. */
function call(getToken: () => string): string {
  const token: unknown = getToken();
  if (typeof token === 'string' && token.trim()) return token;
  throw new TypeError('The "token" function must return the token as a string, not a promise or a blank.');
}

/** Where an adapter's requests go, and the token that they carry. */
export class Connection {
  /** The GraphQL endpoint. The other routes lie beside it. */
  readonly endpoint: URL;
  /** One object for all requests, which {@link renew} changes. */
  readonly headers: Headers;
  /** The same for two connections that reach the same server, and began with the same token. */
  readonly address: string;
  readonly #getToken: (() => string) | undefined;

  constructor({ url, token: given }: ServerOptions) {
    const token = given ?? process.env.EVENTAIL_TOKEN;
    this.#getToken = typeof token === 'function' ? token : undefined;
    this.endpoint = endpointOf(url || process.env.EVENTAIL_URL || 'http://127.0.0.1:4000');
    this.headers = headersOf({ token: typeof token === 'function' ? call(token) : token });
    this.address = `${this.endpoint} ${this.headers.get('authorization')}`;
  }

  /** Asks the token function again. If that fails, the last one stays. */
  renew(): void {
    if (!this.#getToken) return;
    try {
      this.headers.set('authorization', authorizationOf(call(this.#getToken)) as string);
    } catch {
      // The error's own message might quote the secret.
      report('the "token" function failed, so its last token is used.');
    }
  }

  /** Makes a request with the present token, and once more if that was replaced and revoked on the way. */
  async authorized<Answer>(request: () => Promise<Answer>): Promise<Answer> {
    this.renew();
    const sent = this.headers.get('authorization');
    try {
      return await request();
    } catch (error) {
      if ((error as ClientError).code !== 'UNAUTHENTICATED') throw error;
      this.renew();
      if (this.headers.get('authorization') === sent) throw error;
      return request();
    }
  }
}
