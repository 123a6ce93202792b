import type { RenewingToken } from './credentials.js';
import {
  ClientError,
  type ClientErrorCode,
  closedError,
  fromServer,
  type ServerError,
  unreachable,
} from './errors.js';

/** What a proxy means by a status, when it answers in the server's place. */
const PROXY_CODES: Record<number, ClientErrorCode> = {
  401: 'UNAUTHENTICATED',
  403: 'FORBIDDEN',
  408: 'UNREACHABLE',
  413: 'LIMIT_EXCEEDED',
  429: 'UNREACHABLE',
};

/** The error for an answer that is not Eventail's. `proven` says that Eventail has answered at this address before. */
export function proxyError(endpoint: URL, status: number, proven = false): ClientError {
  return new ClientError(
    PROXY_CODES[status] ?? (status >= 500 || proven ? 'UNREACHABLE' : 'BAD_RESPONSE'),
    `${endpoint.origin}${endpoint.pathname} answered with status ${status}, and not as Eventail does. Check the URL and any proxy.`,
    { proxyStatus: status },
  );
}

/** The GraphQL endpoint for a base URL, or for the endpoint itself. In a page, the URL may be relative. */
export function endpointOf(url: string | URL): URL {
  const base = globalThis.location?.href;
  let endpoint: URL | undefined;
  try {
    endpoint = new URL(url, base);
  } catch {}
  if (url === undefined || !endpoint || !/^(?:http|ws)s?:$/.test(endpoint.protocol)) {
    throw new ClientError('BAD_USER_INPUT', '"url" must be a URL such as http://127.0.0.1:4000.');
  }
  if (endpoint.username || endpoint.password) {
    throw new ClientError('BAD_USER_INPUT', '"url" must not hold a user or password. Pass "token" instead.');
  }
  endpoint.protocol = endpoint.protocol.replace('ws', 'http');
  // A project's path is matched first, since a project may be named "graphql".
  endpoint.pathname = endpoint.pathname.replace(/(\/p\/[^/]+)?(?:\/graphql)?\/?$/, '$1/graphql');
  endpoint.hash = '';
  return endpoint;
}

/** A GraphQL result as the server sent it. It has data, errors or both. */
export interface OperationResult {
  data?: Record<string, unknown> | null;
  errors?: ServerError[];
}

function readResult(text: string): OperationResult | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Queries and mutations, each tried once, and once more with a new token if the server refuses a renewing one. */
export class Http {
  /** What the server last said of publishing over a websocket. See `PublishTransport`. */
  socketOffer: string | undefined;
  readonly #underWay = new Set<AbortController>();
  #closed = false;
  /** Once Eventail has answered here, any other answer is a proxy's, standing in during an outage. */
  #proven = false;

  constructor(
    readonly endpoint: URL,
    readonly headers: Headers,
    readonly token?: RenewingToken,
  ) {}

  /** What the latest request carried. */
  get authorization(): string | undefined {
    return this.headers.get('authorization') ?? undefined;
  }

  /** Resolves to the result's data, and rejects if the result has errors. */
  async post<Data>(body: string, timeoutMs: number): Promise<Data> {
    const { data, errors } = await this.execute(body, timeoutMs);
    if (errors) throw fromServer(errors);
    return data as Data;
  }

  /** Resolves to the whole result, and rejects if the answer is not Eventail's. */
  async execute(body: string, timeoutMs: number): Promise<OperationResult> {
    const { status, text } = await this.#authorized(body, timeoutMs);
    const result = readResult(text);
    const failed = result?.errors?.[0]?.extensions?.code;
    this.#proven ||= Boolean(failed || result?.data);
    if (failed === 'TOKEN_EXPIRED' && this.token)
      throw new ClientError('TOKEN_UNAVAILABLE', 'The "token" function gave a token that has expired.');
    if (result && (failed || (result.data && !result.errors))) return result;
    throw proxyError(this.endpoint, status, this.#proven);
  }

  close(): void {
    this.#closed = true;
    for (const request of this.#underWay) request.abort();
  }

  /** The server checks a token before it does anything, so a refused mutation is safe to send again. */
  async #authorized(body: string, timeoutMs: number): Promise<{ status: number; text: string }> {
    const { token } = this;
    if (!token || this.#closed) return this.#exchange(body, timeoutMs);
    for (let retries = 1; ; retries--) {
      const authorization = await token.authorization();
      this.headers.set('authorization', authorization);
      const answer = await this.#exchange(body, timeoutMs);
      if (answer.status === 401) token.refused(authorization);
      if (answer.status !== 401 || retries === 0) return answer;
    }
  }

  async #exchange(body: string, timeoutMs: number): Promise<{ status: number; text: string }> {
    if (this.#closed) throw closedError();
    const { headers, endpoint } = this;
    const request = new AbortController();
    const timer = setTimeout(() => request.abort(), timeoutMs);
    this.#underWay.add(request);
    try {
      const response = await fetch(endpoint, {
        method: 'POST',
        headers,
        body,
        signal: request.signal,
      });
      this.socketOffer = response.headers.get('eventail-socket') ?? undefined;
      return { status: response.status, text: await response.text() };
    } catch (cause) {
      if (this.#closed) throw closedError();
      const { message, cause: inner } = cause as Error & { cause?: { code?: string; message?: string } };
      const reason = request.signal.aborted
        ? `no answer in ${timeoutMs} ms`
        : (inner?.code ?? inner?.message ?? message);
      throw unreachable(endpoint, reason, { cause });
    } finally {
      clearTimeout(timer);
      this.#underWay.delete(request);
    }
  }
}
