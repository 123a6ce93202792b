import type { IncomingMessage, ServerResponse } from 'node:http';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { badInput, type ErrorCode, type EventailError, quote } from '../core/errors.js';
import { type Limits, limitExceeded } from '../core/limits.js';

/** The HTTP status for each error code. */
export const STATUS: Record<ErrorCode, number> = {
  BAD_USER_INPUT: 400,
  UNKNOWN_CURSOR: 400,
  UNAUTHENTICATED: 401,
  FORBIDDEN: 403,
  ID_CONFLICT: 409,
  CURSOR_EXPIRED: 410,
  LIMIT_EXCEEDED: 413,
  INTERNAL_SERVER_ERROR: 500,
  STORE_UNAVAILABLE: 503,
};

function receive(request: IncomingMessage, maxBytes: number, tooLarge: () => Error): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    const onData = (chunk: Buffer) => {
      bytes += chunk.length;
      chunks.push(chunk);
      if (bytes <= maxBytes) return;
      // The rest is discarded as it comes. Closing the socket now would cost the client our answer.
      request.off('data', onData);
      chunks.length = 0;
      reject(tooLarge());
    };
    request.on('data', onData);
    request.once('end', () => resolve(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks)));
    request.once('error', () => reject(badInput('The request ended before its body did.')));
  });
}

/** A request's body, unzipped. It is refused as soon as it passes the limit, zipped or not. */
export async function readBody(
  request: IncomingMessage,
  limits: Limits,
  limit: 'requestBytes' | 'otlpBytes' = 'requestBytes',
): Promise<Buffer> {
  const tooLarge = () => limitExceeded(limits, limit, 'The request is too large');
  if (Number(request.headers['content-length']) > limits[limit]) throw tooLarge();
  const encoding = request.headers['content-encoding']?.toLowerCase() || 'identity';
  if (encoding !== 'identity' && encoding !== 'gzip') {
    throw badInput(`The Content-Encoding ${quote(encoding)} is not supported. Use gzip or none.`);
  }
  const body = await receive(request, limits[limit], tooLarge);
  if (encoding === 'identity') return body;
  return promisify(gunzip)(body, { maxOutputLength: limits[limit] }).catch((error) => {
    throw error.code === 'ERR_BUFFER_TOO_LARGE' ? tooLarge() : badInput('The body is not valid gzip.');
  });
}

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** A request's body as text, without a byte order mark. */
export async function readText(request: IncomingMessage, limits: Limits): Promise<string> {
  const body = await readBody(request, limits);
  try {
    return utf8.decode(body);
  } catch {
    throw badInput('The body is not UTF-8 text.');
  }
}

export function sendJson(response: ServerResponse, status: number, value: unknown): void {
  response.statusCode = status;
  response.setHeader('content-type', 'application/json; charset=utf-8').end(JSON.stringify(value));
}

/** The headers that go with an error's status, whatever shape its body has. */
export function setErrorHeaders(response: ServerResponse, code: ErrorCode): void {
  if (code === 'UNAUTHENTICATED') response.setHeader('www-authenticate', 'Bearer');
  if (code === 'STORE_UNAVAILABLE') response.setHeader('retry-after', '1');
}

/** Errors have GraphQL's shape on every route, so a client needs one way to read them. */
export function sendError(
  response: ServerResponse,
  { code, message, extensions }: EventailError,
  status = STATUS[code],
): void {
  setErrorHeaders(response, code);
  sendJson(response, status, { errors: [{ message, extensions }] });
}
