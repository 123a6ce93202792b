import type { IncomingMessage, ServerResponse } from 'node:http';
import { badInput, type ErrorCode, type EventailError } from '../core/errors.js';
import type { Limits } from '../core/limits.js';
import { readBody } from './request-body.js';

export { readBody };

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
