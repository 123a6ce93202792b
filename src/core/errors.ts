/** What `extensions.code` can be, on every transport. */
export type ErrorCode =
  | 'BAD_USER_INPUT'
  | 'ID_CONFLICT'
  | 'CONFLICT'
  | 'UNKNOWN_CURSOR'
  | 'CURSOR_EXPIRED'
  | 'LIMIT_EXCEEDED'
  | 'UNAUTHENTICATED'
  | 'TOKEN_EXPIRED'
  | 'FORBIDDEN'
  | 'STORE_UNAVAILABLE'
  | 'INTERNAL_SERVER_ERROR';

/** An expected failure. Its message is shown to clients; any other error is masked. */
export class EventailError extends Error {
  override readonly name = 'EventailError';
  /** The name of the limit that was met, such as `requestBytes`. */
  readonly limit: string | undefined;

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions & { limit?: string | null | undefined },
  ) {
    super(message, options);
    this.limit = options?.limit ?? undefined;
  }

  /** What a client may branch on, as GraphQL's `extensions`. */
  get extensions(): { code: ErrorCode; limit?: string } {
    return this.limit ? { code: this.code, limit: this.limit } : { code: this.code };
  }
}

export function badInput(message: string): EventailError {
  return new EventailError('BAD_USER_INPUT', message);
}

/** A short, escaped rendering of a user's value for an error message. */
export function quote(value: unknown): string {
  if (Array.isArray(value)) return 'an array';
  if (typeof value === 'object' && value !== null) return 'an object';
  if (typeof value !== 'string') return String(value);
  return JSON.stringify(value.length > 60 ? `${value.slice(0, 60)}…` : value);
}

/** For a request that is well formed, and does not fit the present state of what it concerns. */
export function conflict(message: string): EventailError {
  return new EventailError('CONFLICT', message);
}
