import { setTimeout as sleep } from 'node:timers/promises';
import { Bucket } from '../../core/bucket.js';
import type { EventailError } from '../../core/errors.js';
import { type Limits, limitExceeded, limitReached } from '../../core/limits.js';
import type { Permissions } from '../../core/permissions.js';
import type { Reservation } from '../../core/reservation.js';
import { Semaphore } from '../../core/semaphore.js';
import type { Grant } from '../../event-system/index.js';
import { Share } from '../../live/share.js';
import type { AccessKind, Key, Rights } from '../../schema/rights.js';
import { UNRESERVED_BYTES } from '../request-body.js';
import { permissionsOf } from './permissions.js';
import { type Claims, tokenExpired } from './scoped-tokens.js';

const BURST_SECONDS = 5;
const OPERATIONS_AT_ONCE = 2;
/** A token may try this many wrong cursors, and then one in so many seconds. */
const WRONG_CURSORS = 8;
const WRONG_CURSOR_SECONDS = 60;
const SWEEP_MS = 30_000;

/** The limits for a scoped token: the server's, with some made smaller. */
export function scopedLimits(limits: Limits): Limits {
  return {
    ...limits,
    queryCost: Math.min(limits.queryCost, limits.tokenQueryCost),
    responseBytes: Math.min(limits.responseBytes, limits.tokenBytes),
    queryTokens: Math.min(limits.queryTokens, 2000),
    requestBytes: Math.min(limits.requestBytes, UNRESERVED_BYTES),
    socketBufferBytes: Math.min(limits.socketBufferBytes, 64 * 1024),
  };
}

type Held = 'sockets' | 'subscriptions';

/** Whoever uses one scoped token, or one scoped sign-in, on this server, and how much of the server they are using. */
export class Principal implements Rights {
  readonly kind: AccessKind;
  readonly can: Permissions;
  readonly grant: Grant;
  readonly share = new Share();
  readonly wrongCursors = new Bucket(1 / WRONG_CURSOR_SECONDS, WRONG_CURSORS);
  /** Deliveries that are executed in slices take turns here, so that few are in memory at once. */
  readonly longDeliveries = new Semaphore(OPERATIONS_AT_ONCE);
  readonly #expiresAt: number;
  readonly #rate: Bucket;
  readonly #semaphore = new Semaphore(OPERATIONS_AT_ONCE);
  #executing = 0;
  /** The reservations of its answers and its connections' backlogs. One that has been sent is empty. */
  readonly #unsent = new Set<Reservation>();
  /** How to end each thing that it has open. Sockets come first: a closed socket tells all its subscriptions at once. */
  readonly #held: Record<Held, Set<(error: EventailError) => void>> = {
    sockets: new Set(),
    subscriptions: new Set(),
  };
  #timer: NodeJS.Timeout | undefined;

  constructor(
    { grant, expiresAt }: Claims,
    readonly limits: Limits,
    readonly labels?: Key['labels'],
  ) {
    this.kind = Number.isFinite(expiresAt) ? 'SCOPED_TOKEN' : 'SIGN_IN';
    this.can = permissionsOf(grant);
    this.grant = grant;
    this.#expiresAt = expiresAt;
    this.#rate = new Bucket(limits.tokenRate, limits.tokenRate * BURST_SECONDS);
  }

  /** Whether it has nothing open and its allowances are full, so that it can be forgotten. */
  get isIdle(): boolean {
    const isRested = this.#rate.isFull && this.wrongCursors.isFull;
    const held = this.#held.sockets.size + this.#held.subscriptions.size;
    return held === 0 && this.#executing === 0 && this.#unsentBytes() === 0 && isRested;
  }

  /** Counts an operation. It throws if the token has expired, or is past its rate. */
  begin(): void {
    if (Date.now() >= this.#expiresAt) throw tokenExpired();
    if (this.#rate.level() < 1 || this.#executing >= this.limits.tokenRate * BURST_SECONDS)
      throw limitReached(this.limits, 'tokenRate', 'This token has asked too often. Try again');
    this.#rate.take(1);
  }

  /** If it has used up its rate, resolves when it may begin another operation. */
  rest(): Promise<void> | undefined {
    return this.#rate.level() < 1
      ? sleep(1000 / this.limits.tokenRate, undefined, { ref: false })
      : undefined;
  }

  /** Runs a query or mutation in its turn. It rejects while too much of earlier answers is unsent. */
  async execute<T>(reservation: Reservation | undefined, run: () => Promise<T>): Promise<T> {
    this.#executing++;
    try {
      return await this.#semaphore.run(async () => {
        if (this.#unsentBytes() >= this.limits.tokenBytes)
          throw limitReached(
            this.limits,
            'tokenBytes',
            "This token's earlier answers have not been read. Try again",
          );
        const answer = await run();
        if (reservation) this.#unsent.add(reservation);
        return answer;
      });
    } finally {
      this.#executing--;
    }
  }

  /** Counts a connection's unsent deliveries. False if its other connections have too many already. */
  mayHold(backlog: Reservation): boolean {
    this.#unsent.add(backlog);
    return this.#unsentBytes() - backlog.bytes < this.limits.tokenBytes;
  }

  checkRoom(what: Held): void {
    if (this.#held[what].size >= this.limits.tokenSubscriptions)
      throw limitExceeded(this.limits, 'tokenSubscriptions', `This token has too many ${what}`);
  }

  /** Counts something that is open, and calls `end` at expiry. Returns the function to call when it has closed. */
  hold(what: Held, end: (error: EventailError) => void): () => void {
    const { sockets, subscriptions } = this.#held;
    this.#held[what].add(end);
    // A sign-in does not expire.
    if (Number.isFinite(this.#expiresAt))
      this.#timer ??= setTimeout(() => this.#expire(), this.#expiresAt - Date.now()).unref();
    return () => {
      if (!this.#held[what].delete(end) || sockets.size + subscriptions.size > 0) return;
      clearTimeout(this.#timer);
      this.#timer = undefined;
    };
  }

  #expire(): void {
    // A timer may fire a little before the wall clock has come that far, and the token would then still be accepted.
    const left = this.#expiresAt - Date.now();
    this.#timer = left > 0 ? setTimeout(() => this.#expire(), left).unref() : undefined;
    if (left > 0) return;
    for (const end of [...this.#held.sockets, ...this.#held.subscriptions]) end(tokenExpired());
  }

  #unsentBytes(): number {
    let bytes = 0;
    for (const reservation of this.#unsent) {
      bytes += reservation.bytes;
      if (reservation.bytes === 0) this.#unsent.delete(reservation);
    }
    return bytes;
  }
}

/** The principals that are using this server. Those that are idle are forgotten. */
export class Principals {
  readonly #byToken = new Map<string, Principal>();
  readonly #limits: Limits;
  readonly #timer = setInterval(() => {
    for (const [id, principal] of this.#byToken) if (principal.isIdle) this.#byToken.delete(id);
  }, SWEEP_MS).unref();

  constructor(limits: Limits) {
    this.#limits = scopedLimits(limits);
  }

  /** @param labels Those that the key which made the token stamps. */
  of(claims: Claims, labels?: Key['labels']): Principal {
    const principal = this.#byToken.get(claims.id) ?? new Principal(claims, this.#limits, labels);
    this.#byToken.set(claims.id, principal);
    return principal;
  }

  close(): void {
    clearInterval(this.#timer);
  }
}
