import type { EventBus } from '../bus/event-bus.js';
import { Budget } from '../core/budget.js';
import { EventailError } from '../core/errors.js';
import { type Limits, limitExceeded } from '../core/limits.js';
import { pause } from '../core/scheduler.js';
import type { ReadModel, Task } from '../event-system/index.js';
import type { Log } from '../log/log.js';
import { type Admitted, admit, type PublishOptions } from './admission.js';
import { Bodies } from './bodies.js';
import { Cursors, unknownCursor } from './cursors.js';
import { eraseExpired, eraseRun } from './erasing.js';
import { LogFollower } from './log-follower.js';
import type { Outcome } from './outcome.js';
import { runTask } from './run-task.js';
import { Writer } from './writer.js';

/** A run's spans are worked out once it has been quiet this long, unless a reader wants them sooner. */
const QUIET_MS = 3000;

/** About what a waiting event takes beside its body. */
const ENVELOPE_BYTES = 500;
/** Requests are turned away while this many times the largest possible one are waiting for the log. */
const WAITING_REQUESTS = 8;

export interface StoreOptions {
  log: Log;
  bus: EventBus;
  limits: Limits;
  /** The zone of times that name none. Default: the process's. */
  timeZone?: string | undefined;
  /** Told of a middleware that threw something other than an `EventailError`. */
  onMiddlewareError(error: unknown): void;
}

/** The log, its read model and the way from one to the other. Nothing is visible before it is committed. */
export class Store {
  readonly limits: Limits;
  readonly budget: Budget;
  readonly timeZone: string | undefined;
  readonly follower: LogFollower;
  readonly model: ReadModel;
  readonly bodies: Bodies;
  readonly writer: Writer;
  readonly cursors: Cursors;
  readonly #options: StoreOptions;
  #updating: NodeJS.Timeout | undefined;
  #closing = false;
  #waitingBytes = 0;

  private constructor(options: StoreOptions) {
    const { log, bus, limits } = options;
    this.#options = options;
    this.limits = limits;
    this.budget = new Budget(limits);
    this.timeZone = options.timeZone;
    this.follower = new LogFollower(log);
    this.model = this.follower.model;
    this.bodies = new Bodies(log, limits.bodyCacheBytes);
    this.writer = new Writer(log, this.follower, this.bodies, limits);
    this.cursors = new Cursors(log.id, this.model);
    this.follower.on('erased', () => this.bodies.cache.clear());
    this.writer.on('committed', (events) => {
      for (const event of events) bus.dispatch(event);
    });
  }

  /** Reads the log's headers into memory, then follows it. */
  static async open(options: StoreOptions): Promise<Store> {
    const store = new Store(options);
    await store.follower.catchUp();
    options.log.follow(() => store.follower.wake());
    store.follower.on('applied', () => store.#updateSoon());
    store.#updateSoon(0);
    // Another server may have committed between the last read and the start of following.
    await store.follower.catchUp();
    return store;
  }

  /**
   * Validates events, runs them through the middleware and commits them. A bad event rejects only itself.
   * Throws, having acknowledged nothing, if the request is too large, the index is full or the log fails.
   */
  async publish(inputs: readonly unknown[], options: PublishOptions = {}): Promise<Outcome[]> {
    const { limits } = this;
    if (inputs.length > limits.batchEvents) {
      throw limitExceeded(limits, 'batchEvents', `The request holds ${inputs.length} events`);
    }
    const admission = admit(
      inputs,
      { ...options, timeZone: options.timeZone ?? this.timeZone },
      {
        limits,
        middleware: this.#options.bus.middleware,
        clockZeroOf: (runId) => this.model.clockZeroOf(runId),
        onMiddlewareError: this.#options.onMiddlewareError,
      },
    );
    // Not waiting where there is nothing to wait for keeps requests in the order in which they came.
    const items = admission instanceof Promise ? await admission : admission;
    this.#checkOpen();
    const admitted = items.filter((item): item is Admitted => !('status' in item));
    const written = admitted.length > 0 ? await this.#write(admitted) : [];
    let next = 0;
    return items.map((item) => ('status' in item ? item : (written[next++] as Outcome)));
  }

  /** Erases a run everywhere, and returns how many events it had. */
  async deleteRun(id: string): Promise<number> {
    this.#checkOpen();
    return eraseRun(this.writer, this.model, id);
  }

  /** Erases what has received nothing since `cutoff`, in microseconds since 1970. Returns how many events. */
  expire(cutoff: number): Promise<number> {
    return eraseExpired(this.writer, this.model, cutoff, () => this.#closing);
  }

  /** Waits until a cursor's position, which another server may have given out, is visible here. */
  async reach(position: number, stamp = Number.POSITIVE_INFINITY): Promise<void> {
    await this.follower.catchUp(position);
    if (position > this.model.head)
      throw unknownCursor(
        'This cursor lies past the end of the log, which may have been restored from a backup',
      );
    this.cursors.checkStamp(position, stamp);
  }

  /** Runs a task of the read model. See {@link runTask}. */
  run<T>(task: Task<T>, signal?: { readonly aborted: boolean }): T | Promise<T> {
    return runTask(task, this.bodies, signal);
  }

  /** Refuses further writes, and waits for those under way. */
  async drain(): Promise<void> {
    this.#closing = true;
    await this.writer.idle();
  }

  async close(): Promise<void> {
    await this.drain();
    clearTimeout(this.#updating);
    this.follower.close();
    await this.#options.log.close();
  }

  /** A log that is slow or stuck must not let waiting requests fill the memory. */
  async #write(items: readonly Admitted[]): Promise<Outcome[]> {
    if (this.#waitingBytes > this.limits.requestBytes * WAITING_REQUESTS) {
      throw new EventailError('STORE_UNAVAILABLE', 'Too many events are waiting for the store. Try again.');
    }
    const bytes = items.reduce((sum, item) => sum + item.bodyBytes + ENVELOPE_BYTES, 0);
    this.#waitingBytes += bytes;
    try {
      return await this.writer.write(items);
    } finally {
      this.#waitingBytes -= bytes;
    }
  }

  #checkOpen(): void {
    if (this.#closing)
      throw new EventailError('STORE_UNAVAILABLE', 'The server is shutting down. Try again.');
  }

  #updateSoon(delay = QUIET_MS): void {
    const { model } = this;
    const { head } = model;
    this.#updating ??= setTimeout(async () => {
      for (const task = model.updateSpans(head); !task.next().done; await pause()) {
        if (this.#closing) return;
      }
      this.#updating = undefined;
      if (model.hasStaleSpans) this.#updateSoon();
    }, delay).unref();
  }
}
