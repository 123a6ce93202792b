import { EventailError } from '../core/errors.js';

/** What clients are told when the log fails. The cause is for the server's own log. */
export function unavailable(cause: unknown): EventailError {
  if (cause instanceof EventailError) return cause;
  const message = 'The store is unavailable. Try again; events that have ids are safe to send twice.';
  return new EventailError('STORE_UNAVAILABLE', message, { cause });
}

export function isUnavailable(error: unknown): boolean {
  return error instanceof EventailError && error.code === 'STORE_UNAVAILABLE';
}

/** For `catch`. */
export const asUnavailable = (cause: unknown) => Promise.reject(unavailable(cause));

export function shuttingDown(): EventailError {
  return new EventailError('STORE_UNAVAILABLE', 'The server is shutting down. Try again.');
}
