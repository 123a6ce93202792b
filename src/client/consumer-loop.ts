// The holder's side of a consumer. It knows no transport, so the server runs its own consumers and webhooks with it too.
import { retryDelay, sleep } from './backoff.js';

/** How often a consumer that has nothing to do asks again, in case it was not woken. */
const POLL_MS = 2000;
/** Each batch costs two durable writes, so batches begin at least this far apart. */
const SPACING_MS = 20;
/** How often progress is saved within a batch. A crash repeats what was handled since. */
const SAVE_MS = 200;
/** How long a stop waits for the last report, once the handler has been told to give up. */
const LAST_REPORT_MS = 1000;

/** How often a handler may throw for one event before that is set aside, unless its consumer says otherwise. */
export const HANDLER_ATTEMPTS = 10;

/** What the server gives a holder that asks for work. */
export interface Batch<Delivery> {
  deliveries: Delivery[];
  /** Names the hold on these deliveries. Null if there are none. */
  lease: string | null;
  /** How long that hold lasts without a report. */
  leaseMs: number;
  /** Without deliveries: when to ask again. Null if there is nothing to do until a matching event comes. */
  waitMs: number | null;
}

export interface Failure {
  /** It is stored, so it holds no secret and nothing of the event. */
  reason: string;
  /** After this many such failures the event is set aside. Null for an outage, which is waited out. */
  attempts: number | null;
  /** The least wait that the receiver has asked for. */
  retryAfterMs?: number | null | undefined;
}

export interface Report {
  lease: string;
  /** The last delivery that was handled. It stands for those before it too. */
  handled: string | null;
  failure: (Failure & { delivery: string }) | null;
  /** Whether the holder has finished with the batch. */
  release: boolean;
}

/** `erased` says that the event has gone since it was taken. The next batch tells whether that was a loss. */
export type Handling = 'handled' | 'erased' | Failure;

export interface Holder<Delivery> {
  take(): Promise<Batch<Delivery>>;
  /** Saves progress and renews the lease. Resolves to false if another holder has taken over. */
  report(report: Report): Promise<boolean>;
  /** @param signal Aborts when the lease is lost, or a stop will wait no longer. */
  handle(delivery: Delivery, signal: AbortSignal): Promise<Handling>;
  /** Told when one of the three above rejects. The loop tries again, unless this stops it. */
  onError(error: unknown): void;
}

/** What may be stored of a handler's error. Its message may quote an event or a key. */
export function thrownBy(error: unknown): string {
  const name = error instanceof Error && /^\w{1,60}$/.test(error.name) ? error.name : 'an error';
  const { status, statusCode = status } = Object(error);
  return `The handler threw ${name}${Number.isInteger(statusCode) ? `, with the status ${statusCode}` : ''}.`;
}

/** One batch's lease, as its holder knows it. It runs from the asking, so it lapses here before it does on the server. */
class Hold {
  handled: string | null = null;
  readonly #lost = new AbortController();
  readonly #finished = new AbortController();
  readonly #renewing: Promise<void>;
  #renewedAt = 0;
  #lapse: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly holder: Pick<Holder<never>, 'report'>,
    private readonly lease: string,
    private readonly leaseMs: number,
    askedAt: number,
  ) {
    this.#extend(askedAt);
    this.#renewing = this.#keepRenewing();
  }

  get signal(): AbortSignal {
    return this.#lost.signal;
  }

  /** It asks the clock too, since a process that was frozen has not run its timers yet. */
  get isHeld(): boolean {
    return !this.signal.aborted && performance.now() < this.#renewedAt + this.leaseMs;
  }

  lose(): void {
    clearTimeout(this.#lapse);
    this.#lost.abort();
    this.#finished.abort();
  }

  async release(failure: Report['failure']): Promise<void> {
    this.#finished.abort();
    await this.#renewing;
    clearTimeout(this.#lapse);
    await this.holder.report({ lease: this.lease, handled: this.handled, failure, release: true });
  }

  #extend(askedAt: number): void {
    this.#renewedAt = askedAt;
    clearTimeout(this.#lapse);
    this.#lapse = setTimeout(() => this.lose(), askedAt + this.leaseMs - performance.now());
  }

  async #keepRenewing(): Promise<void> {
    const { lease, leaseMs } = this;
    const { signal } = this.#finished;
    for (let saved: string | null = null; ; ) {
      await sleep(Math.min(SAVE_MS, leaseMs / 4), signal);
      if (signal.aborted) return;
      const [handled, askedAt] = [this.handled, performance.now()];
      if (handled === saved && askedAt - this.#renewedAt < leaseMs / 4) continue;
      try {
        if (!(await this.holder.report({ lease, handled, failure: null, release: false }))) this.lose();
        else if (!signal.aborted) this.#extend(askedAt);
        saved = handled;
      } catch {
        // It tries again at the next tick, until the lease lapses.
      }
    }
  }
}

/** Takes batches and handles their deliveries, one at a time and in order. The server decides on retries. */
export class ConsumerLoop<Delivery extends { id: string }> {
  readonly #stopping = new AbortController();
  readonly #running: Promise<void>;
  #woken = new AbortController();
  #hold: Hold | undefined;

  constructor(private readonly holder: Holder<Delivery>) {
    this.#running = this.#run();
  }

  /** A matching event may have been stored. */
  wake(): void {
    this.#woken.abort();
  }

  /** Takes no further delivery, and gives the one under way `graceMs` to finish. */
  async stop(graceMs: number): Promise<void> {
    this.#stopping.abort();
    this.wake();
    const ended = new AbortController();
    void this.#running.then(() => ended.abort());
    await sleep(graceMs, ended.signal);
    this.#hold?.lose();
    await sleep(LAST_REPORT_MS, ended.signal);
  }

  async #run(): Promise<void> {
    const { signal } = this.#stopping;
    for (let failures = 0; !signal.aborted; ) {
      this.#woken = new AbortController();
      const askedAt = performance.now();
      try {
        const { deliveries, lease, leaseMs, waitMs } = await this.holder.take();
        if (lease) await this.#work(deliveries, new Hold(this.holder, lease, leaseMs, askedAt));
        else if (waitMs === null) await sleep(POLL_MS, this.#woken.signal);
        else await sleep(Math.min(waitMs, POLL_MS), signal);
        failures = 0;
        await sleep(Math.max(0, askedAt + SPACING_MS - performance.now()), signal);
      } catch (error) {
        if (!signal.aborted) this.holder.onError(error);
        await sleep(retryDelay(failures++), signal);
      }
    }
  }

  async #work(deliveries: Delivery[], hold: Hold): Promise<void> {
    this.#hold = hold;
    let failure: Report['failure'] = null;
    try {
      for (const delivery of deliveries) {
        if (!hold.isHeld || this.#stopping.signal.aborted) break;
        const handling = await this.holder.handle(delivery, hold.signal);
        // A handler that was told to give up has not refused the event.
        if (typeof handling === 'object' && !hold.signal.aborted)
          failure = { ...handling, delivery: delivery.id };
        if (handling !== 'handled') break;
        hold.handled = delivery.id;
      }
    } finally {
      this.#hold = undefined;
      await hold.release(failure);
    }
  }
}
