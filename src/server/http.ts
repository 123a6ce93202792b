import type { ServerResponse } from 'node:http';
import type { ErrorCode, EventailError } from '../core/errors.js';

/** The HTTP status for each error code. */
export const STATUS: Record<ErrorCode, number> = {
  BAD_USER_INPUT: 400,
  UNKNOWN_CURSOR: 400,
  UNAUTHENTICATED: 401,
  TOKEN_EXPIRED: 401,
  FORBIDDEN: 403,
  ID_CONFLICT: 409,
  CONFLICT: 409,
  CURSOR_EXPIRED: 410,
  LIMIT_EXCEEDED: 413,
  INTERNAL_SERVER_ERROR: 500,
  STORE_UNAVAILABLE: 503,
};

export function sendJson(response: ServerResponse, status: number, value: unknown): void {
  response.statusCode = status;
  response.setHeader('content-type', 'application/json; charset=utf-8').end(JSON.stringify(value));
}

/** The headers that go with an error's status, whatever shape its body has. */
export function setErrorHeaders(response: ServerResponse, code: ErrorCode): void {
  if (code === 'UNAUTHENTICATED') response.setHeader('www-authenticate', 'Bearer');
  if (code === 'TOKEN_EXPIRED') response.setHeader('www-authenticate', 'Bearer error="invalid_token"');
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
