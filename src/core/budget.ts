import type { Limits } from './limits.js';
import { type Peer, type Pool, type Pools, Reservation, type ReservationOptions } from './reservation.js';

/** A request takes about this many times its size, once it is parsed and encoded again for the log. */
export const REQUEST_WEIGHT = 4;
/** While room is short, a client that moves less than this in this time is cut off. */
const STALL_BYTES = 64 * 1024;
const STALL_MS = 3000;
const CHECK_MS = 250;

/**
 * The bytes in flight on one server. Each request, answer or delivery holds a {@link Reservation} in one of three pools.
 * Small work has a pool that large work cannot fill. Large work shares the second. The third takes one reservation of any
 * size, which therefore never waits again: so whatever is legal can succeed, and no circle of waiting can form.
 */
export class Budget implements Pools {
  readonly small: Pool;
  readonly large: Pool;
  readonly single: Pool;
  readonly held: Map<Pool, number> | undefined;
  readonly #peers = new Map<Reservation, { peer: Peer; moved: number; since: number }>();
  #timer: NodeJS.Timeout | undefined;

  /** @param whole With it, this is one project's share of that budget, and has the same pools. */
  constructor(
    readonly limits: Limits,
    whole?: Budget,
  ) {
    const size = limits.inFlightBytes;
    this.small = whole?.small ?? { size: size / 4, maxWaiting: 2000, used: 0, waiting: new Set() };
    this.large = whole?.large ?? { size: size * 0.75, maxWaiting: 200, used: 0, waiting: new Set() };
    this.single = whole?.single ?? {
      size: Number.POSITIVE_INFINITY,
      maxWaiting: 0,
      used: 0,
      waiting: new Set(),
    };
    this.held = whole && new Map();
  }

  get bytes(): number {
    return this.small.used + this.large.used + this.single.used;
  }

  get waiting(): number {
    return this.small.waiting.size + this.large.waiting.size;
  }

  /** Whether work is waiting for room, or more is held than there is room for. */
  get isShort(): boolean {
    return this.waiting > 0 || this.large.used > this.large.size;
  }

  /** Whether this many more bytes could be held for a client without going past the budget. */
  hasRoom(bytes: number): boolean {
    return this.large.used + bytes <= this.large.size;
  }

  /** An empty reservation. Whoever makes it must release it. */
  reservation(options: ReservationOptions = {}): Reservation {
    return new Reservation(this, options);
  }

  /** Gives room to the reservations that wait for it, longest waiting first. */
  admitWaiting(): void {
    if (this.waiting === 0) return;
    for (const pool of [this.small, this.large]) for (const reservation of pool.waiting) reservation.retry();
  }

  watch(reservation: Reservation, peer: Peer | null): void {
    if (!peer) return void this.#peers.delete(reservation);
    this.#peers.set(reservation, { peer, moved: peer.moved(), since: performance.now() });
    this.#timer ??= setInterval(() => this.#cutStalled(), CHECK_MS).unref();
  }

  #cutStalled(): void {
    const now = performance.now();
    for (const [reservation, watched] of this.#peers) {
      const moved = watched.peer.moved();
      if (reservation.isWaiting || moved - watched.moved >= STALL_BYTES)
        Object.assign(watched, { moved, since: now });
      else if (this.isShort && reservation.bytes > 0 && now - watched.since >= STALL_MS) watched.peer.cut();
    }
    if (this.#peers.size > 0) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
  }
}
