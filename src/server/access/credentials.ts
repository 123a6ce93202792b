import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { projectOfKey } from '../../core/key-text.js';
import { looksScoped, projectOfToken } from './scoped-tokens.js';

/** The token in an `Authorization` value, where "Bearer" may be left out. Another scheme, such as Basic, holds none. */
export function tokenIn(authorization: unknown): string {
  const token = typeof authorization === 'string' ? authorization.replace(/^Bearer(?: +|$)/i, '').trim() : '';
  return /^(?!Bearer)\w+ +\S/i.test(String(authorization)) ? '' : token;
}

/**
 * The token of an OTLP exporter, or an empty string. LangSmith's SDKs send theirs as `x-api-key`, and do not decode
 * the `%20` in OTEL_EXPORTER_OTLP_HEADERS. Langfuse's send theirs as the password of Basic authentication.
 */
export function exporterToken({ authorization, 'x-api-key': apiKey }: IncomingHttpHeaders): string {
  if (!authorization) return String(apiKey ?? '');
  const basic = /^Basic +(\S+)$/i.exec(authorization)?.[1];
  if (!basic) return tokenIn(authorization.replace(/^Bearer%20/i, 'Bearer '));
  const login = Buffer.from(basic, 'base64').toString();
  return login.slice(login.indexOf(':') + 1);
}

/** The project that a key or a scoped token names. It takes no lookup, and does not tell whether the token is valid. */
export function projectNamedBy(token: string): string | undefined {
  return looksScoped(token) ? projectOfToken(token) : projectOfKey(token);
}

/** An `EventSource` cannot set headers, so it may give its token in the URL. */
export function tokenInUrl({ headers }: IncomingMessage, url: URL): string | undefined {
  return (headers.accept?.includes('text/event-stream') && url.searchParams.get('access_token')) || undefined;
}
