import type { ErrorCode } from '../core/errors.js';

/**
 * The server's codes, and the client's own: `UNREACHABLE` (no answer), `BAD_RESPONSE` (an answer, but not
 * Eventail's), `TOKEN_UNAVAILABLE` (the token function failed), `BUFFER_FULL` and `CLOSED`. An adapter's `withRun`
 * cannot resume a run with `RUN_NOT_FOUND`, `RUN_NOT_PAUSED` or `APPROVAL_WAITING`.
 */
export type ClientErrorCode =
  | ErrorCode
  | 'UNREACHABLE'
  | 'BAD_RESPONSE'
  | 'TOKEN_UNAVAILABLE'
  | 'BUFFER_FULL'
  | 'CLOSED'
  | 'RUN_NOT_FOUND'
  | 'RUN_NOT_PAUSED'
  | 'APPROVAL_WAITING';

const BRAND = Symbol.for('eventail.ClientError');

export class ClientError extends Error {
  /** A process may hold two copies of this class, one imported and one required. Each knows the other's errors. */
  static override [Symbol.hasInstance](value: unknown): value is ClientError {
    return BRAND in Object(value);
  }

  override readonly name = 'ClientError';
  /** The name of the server's limit that was met, such as `indexBytes`. */
  readonly limit: string | undefined;
  /** The HTTP status, if something other than Eventail gave the answer. */
  readonly proxyStatus: number | undefined;

  constructor(
    readonly code: ClientErrorCode,
    message: string,
    options?: ErrorOptions & { limit?: string | undefined; proxyStatus?: number },
  ) {
    super(message, options);
    Object.defineProperty(this, BRAND, { value: true });
    this.limit = options?.limit;
    this.proxyStatus = options?.proxyStatus;
  }
}

export interface ServerError {
  message: string;
  extensions?: { code?: unknown; limit?: string };
}

export function fromServer(errors: readonly ServerError[]): ClientError {
  const code = (errors[0]?.extensions?.code ?? 'BAD_RESPONSE') as ClientErrorCode;
  const messages = new Set(errors.map((error) => error.message));
  return new ClientError(code, [...messages].join(' '), {
    cause: errors,
    limit: errors[0]?.extensions?.limit,
  });
}

export function closedError(): ClientError {
  return new ClientError('CLOSED', 'This client has been closed. Create a new one.');
}

export function unreachable({ origin }: URL, reason: string, options?: ErrorOptions): ClientError {
  const message = `Cannot reach ${origin} (${reason}). Check that the server is running there.`;
  return new ClientError('UNREACHABLE', message, options);
}

/** Whether waiting and trying again can help. */
export function isOutage(error: Error): boolean {
  if (!(error instanceof ClientError)) return false;
  // The server's subscriptions are shared by all its clients, so room comes free without this one doing anything.
  return (
    ['UNREACHABLE', 'STORE_UNAVAILABLE', 'TOKEN_UNAVAILABLE'].includes(error.code) ||
    error.limit === 'subscriptions'
  );
}

/** Runs a caller's listener. What it throws becomes an unhandled rejection, and leaves the client's state whole. */
export function isolate(listener: () => void): void {
  try {
    listener();
  } catch (error) {
    void Promise.reject(error);
  }
}

/** Whether a subscription cannot go on from where it was, so that what it kept current must be loaded anew. */
export function isLostPlace({ code }: ClientError): boolean {
  return code === 'UNKNOWN_CURSOR' || code === 'CURSOR_EXPIRED';
}
