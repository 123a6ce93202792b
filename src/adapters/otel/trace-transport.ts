import { ClientError } from '../../client/errors.js';
import { report } from '../core/safely.js';
import { type ConnectionOptions, connectionOf, REQUEST_TIMEOUT_MS, type Transport } from '../core/sender.js';

interface Answer {
  message?: string;
  partialSuccess?: { errorMessage?: string };
}

function codeOf(status: number): ClientError['code'] {
  if (status >= 500 || status === 408 || status === 429) return 'UNREACHABLE';
  return status === 413 ? 'LIMIT_EXCEEDED' : 'BAD_RESPONSE';
}

/** Posts items of `resourceSpans` to `/v1/traces`. */
export function traceTransport(options: ConnectionOptions): Transport {
  const { endpoint, headers } = connectionOf(options);
  endpoint.pathname = endpoint.pathname.replace(/graphql$/, 'v1/traces');
  let request: AbortController | undefined;
  return {
    async send(batch) {
      request = new AbortController();
      const timer = setTimeout(() => request?.abort(), REQUEST_TIMEOUT_MS);
      const body = `{"resourceSpans":[${batch.join()}]}`;
      try {
        const response = await fetch(endpoint, { method: 'POST', headers, body, signal: request.signal });
        const answer: Answer | null = await response.json().catch(() => null);
        if (!response.ok || !answer) {
          const message = `${endpoint.origin}${endpoint.pathname} answered with status ${response.status}.`;
          // A success that cannot be read was cut off, and sending it again does no harm.
          const code = response.ok ? 'UNREACHABLE' : codeOf(response.status);
          throw new ClientError(code, `${message} ${answer?.message ?? 'Check the URL and any proxy.'}`);
        }
        const refusals = answer.partialSuccess?.errorMessage;
        if (refusals) report(`some spans were not stored. ${refusals}`);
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
