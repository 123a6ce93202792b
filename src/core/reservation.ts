import { EventailError } from './errors.js';
import { type Limits, limitReached } from './limits.js';

/** Work that holds no more than this is small. A quarter of the budget is kept for small work alone. */
const SMALL_BYTES = 1024 * 1024;
/** How long a request waits for room before it is refused. */
export const WAIT_MS = 10_000;

export interface Pool {
  readonly size: number;
  /** How many reservations may wait. Each holds a connection's buffers meanwhile, so their number is bounded. */
  readonly maxWaiting: number;
  used: number;
  readonly waiting: Set<Reservation>;
}

/** The client that a reservation is waiting for. */
export interface Peer {
  /** The bytes that have passed between it and the server so far. */
  moved(): number;
  cut(): void;
}

/** What a reservation needs of the budget that it is part of. */
export interface Pools {
  readonly limits: Limits;
  readonly small: Pool;
  readonly large: Pool;
  readonly single: Pool;
  /**
   * For one of several projects: what it holds of each pool. It gets no more than it leaves free, so one whose store
   * hangs keeps at most half, two keep two thirds, and there is always room for the others.
   */
  readonly held: Map<Pool, number> | undefined;
  admitWaiting(): void;
  watch(reservation: Reservation, peer: Peer | null): void;
}

export interface ReservationOptions {
  /** For a subscription, which has nobody to retry it: it is never refused, and never waits while it is small. */
  delivery?: boolean;
  /** When to give up waiting, by `performance.now()`. Default: {@link WAIT_MS} after each wait begins. */
  deadline?: number;
}

interface Wait {
  bytes: number;
  promise: Promise<void>;
  end(error?: Error): void;
}

/** What one piece of work holds of the budget. Use one reservation for all of it: two could wait for each other. */
export class Reservation {
  bytes = 0;
  #pool: Pool;
  #wait: Wait | undefined;
  #ended = false;
  #patient: boolean;

  constructor(
    private readonly budget: Pools,
    private readonly options: ReservationOptions,
  ) {
    this.#pool = budget.small;
    this.#patient = options.delivery ?? false;
  }

  get isWaiting(): boolean {
    return this.#wait !== undefined;
  }

  /**
   * Makes the reservation at least this large in all. Call it before the bytes are read. If there is no room yet it returns
   * a promise, which rejects with a retryable error if none comes in time.
   */
  reserve(bytes: number): Promise<void> | undefined {
    if (bytes <= this.bytes) return undefined;
    if (this.#ended) return Promise.reject(cancelled());
    if (this.#wait) return this.#wait.promise.then(() => this.reserve(bytes));
    const { small, large } = this.budget;
    if (this.bytes === 0) this.#pool = small;
    if (this.#pool === small && bytes > Math.min(SMALL_BYTES, small.size)) this.#move(large, this.bytes);
    if (this.#take(bytes)) return undefined;
    return this.#queue(bytes);
  }

  /** Sets the reservation's size without waiting: to give bytes back, or to count some that are held already. */
  resize(bytes: number): void {
    if (this.#ended && bytes > this.bytes) return;
    const shrinks = bytes < this.bytes;
    const outgrows =
      bytes > this.bytes && !this.#wait && (this.#pool === this.budget.small || this.bytes === 0);
    this.#move(outgrows ? this.budget.large : this.#pool, bytes);
    if (shrinks) this.budget.admitWaiting();
  }

  /** Names the client that this reservation now waits for, so that the budget can cut it off if it stalls. Null ends that. */
  waitFor(peer: Peer | null): void {
    if (peer && this.#ended) return;
    // However many clients are slow, they must leave the small pool free.
    if (peer && this.#pool === this.budget.small && !this.#wait) {
      this.#move(this.budget.large, this.bytes);
      this.budget.admitWaiting();
    }
    this.budget.watch(this, peer);
  }

  /** From now on, waiting for room never ends in a refusal. */
  waitWithoutEnd(): void {
    this.#patient = true;
  }

  /** Nobody wants the result any more: waiting ends, and no more is granted. What is held stays held. */
  cancel(): void {
    this.#ended = true;
    this.#wait?.end(cancelled());
  }

  /** Calling it again does nothing. */
  release(): void {
    this.cancel();
    this.budget.watch(this, null);
    this.resize(0);
  }

  /** For the budget: takes what this reservation waits for, if there is room now. */
  retry(): void {
    if (this.#wait && this.#take(this.#wait.bytes)) this.#wait.end();
  }

  #take(bytes: number): boolean {
    const { small, large, single, held } = this.budget;
    const pool = this.#pool;
    const more = bytes - this.bytes;
    const toLeaveFree = held ? (held.get(pool) ?? 0) + more : 0;
    const fits = pool.used + more + toLeaveFree <= pool.size;
    if (fits || (pool === small && this.options.delivery)) this.#move(pool, bytes);
    else if (pool === large && single.used === 0) this.#move(single, bytes);
    else return false;
    return true;
  }

  #move(pool: Pool, bytes: number): void {
    this.#count(this.#pool, -this.bytes);
    this.#count(pool, bytes);
    this.#pool = pool;
    this.bytes = bytes;
  }

  #count(pool: Pool, bytes: number): void {
    const { held } = this.budget;
    pool.used += bytes;
    held?.set(pool, (held.get(pool) ?? 0) + bytes);
  }

  #queue(bytes: number): Promise<void> {
    const { waiting, maxWaiting } = this.#pool;
    const { deadline = performance.now() + WAIT_MS } = this.options;
    const refusal = () => limitReached(this.budget.limits, 'inFlightBytes', 'The server is busy. Try again');
    if (waiting.size >= maxWaiting && !this.#patient) return Promise.reject(refusal());
    let end!: Wait['end'];
    const promise = new Promise<void>((resolve, reject) => {
      const timer = this.#patient
        ? undefined
        : setTimeout(() => end(refusal()), Math.max(1, deadline - performance.now()));
      end = (error) => {
        clearTimeout(timer);
        waiting.delete(this);
        this.#wait = undefined;
        if (error) reject(error);
        else resolve();
      };
    });
    this.#wait = { bytes, promise, end };
    waiting.add(this);
    return promise;
  }
}

export function cancelled(): EventailError {
  return new EventailError('STORE_UNAVAILABLE', 'The operation was cancelled.');
}
