import { ClientError } from '../../client/errors.js';
import { proxyError } from '../../client/http.js';
import { Connection } from '../core/connection.js';
import { reportLoss } from '../core/losses.js';
import { type ConnectionOptions, REQUEST_TIMEOUT_MS, type Transport } from '../core/sender.js';

/** An answer of the protocol: a response, or with an error the `code` and `message` of a `google.rpc.Status`. */
interface Answer {
  code?: unknown;
  message?: unknown;
  partialSuccess?: { errorMessage?: string };
}

/** By the codes of `google.rpc.Code` that the server sends. A gateway's JSON tends to have none, or an HTTP status. */
const CODES = new Map<unknown, ClientError['code']>([
  [3, 'BAD_USER_INPUT'],
  [7, 'FORBIDDEN'],
  [8, 'LIMIT_EXCEEDED'],
  [13, 'UNREACHABLE'],
  [14, 'STORE_UNAVAILABLE'],
  [16, 'UNAUTHENTICATED'],
]);

function errorOf(endpoint: URL, response: Response, answer: Answer | null): ClientError | undefined {
  const isResponse = answer && Object.keys(answer).every((key) => key === 'partialSuccess');
  if (response.ok && isResponse) return undefined;
  const code = response.ok ? undefined : CODES.get(answer?.code);
  if (!code) return proxyError(endpoint, response.status);
  const where = `${endpoint.origin}${endpoint.pathname}`;
  return new ClientError(code, `${where} answered with status ${response.status}. ${answer?.message}`);
}

/** Posts items of `resourceSpans` to `/v1/traces`. */
export function traceTransport(options: ConnectionOptions): Transport {
  const connection = new Connection(options);
  const { headers } = connection;
  const endpoint = new URL(connection.endpoint);
  endpoint.pathname = endpoint.pathname.replace(/graphql$/, 'v1/traces');
  const bodyOf = (batch: string[]) => `{"resourceSpans":[${batch.join()}]}`;
  let request: AbortController | undefined;
  return {
    connection,
    endpoint,
    bodyOf,
    async send(batch) {
      request = new AbortController();
      const timer = setTimeout(() => request?.abort(), REQUEST_TIMEOUT_MS);
      try {
        const body = bodyOf(batch);
        const response = await fetch(endpoint, { method: 'POST', headers, body, signal: request.signal });
        const answer: Answer | null = await response.json().catch(() => null);
        const error = errorOf(endpoint, response, answer);
        if (error) throw error;
        const refusals = answer?.partialSuccess?.errorMessage;
        if (refusals) reportLoss(`some spans were not stored. ${refusals}`);
        return batch.map(() => null);
      } catch (cause) {
        if (cause instanceof ClientError) throw cause;
        const message = `Cannot reach ${endpoint.origin}. Check that the server is running there.`;
        throw new ClientError('UNREACHABLE', message, { cause });
      } finally {
        clearTimeout(timer);
      }
    },
    close: () => request?.abort(),
  };
}
