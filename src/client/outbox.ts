import { retryDelay, sleep } from './backoff.js';
import { ClientError, type ClientErrorCode, closedError, isOutage } from './errors.js';

/** The error, if any, of each event of a batch; or the whole batch's; or that it is to be sent again at once. */
export type Outcome = (ClientError | null)[] | ClientError | 'unanswered';

/** A way to the server that takes further batches before the first is answered, and stores none behind one that has failed. */
export interface Pipe {
  /**
   * Undefined if it cannot take the batch now. The promise never rejects.
   * @param ahead How many batches are in flight before this one. It must be carrying them all.
   */
  send(batch: string[], ahead: number): Promise<Outcome> | undefined;
}

export interface OutboxOptions {
  /** Sends one batch, once. Resolves to the error, if any, of each event. */
  send(batch: string[]): Promise<(ClientError | null)[]>;
  /** Used in place of `send` whenever it can take a batch. */
  pipe?: Pipe | undefined;
  /** Told of each event as it leaves the queue, with the error if it was given up on. */
  onSettled(error: ClientError | null, json: string): void;
  /** Told when an outage begins. */
  onDelay(error: ClientError): void;
  bufferSize?: number | undefined;
  /** Lets a Node process end while it only waits to try again. */
  unref?: boolean;
}

/** Well within the server's default limits, and small enough for a slow link. A larger event goes alone. */
const BATCH_EVENTS = 1000;
const BATCH_SIZE = 512 * 1024;
const BATCHES_IN_FLIGHT = 4;

interface Flight {
  batch: string[];
  outcome: Promise<Outcome>;
}

/** Refusals of a whole request that a smaller one may escape: it was too large, or held a bad event. */
const SPLITTABLE: ClientErrorCode[] = ['BAD_USER_INPUT', 'LIMIT_EXCEEDED', 'INTERNAL_SERVER_ERROR'];

/** The statuses with which a firewall refuses a request for what is in it. */
const FIREWALL_STATUSES = [400, 403, 406];
/** After so many failures in a row, an empty batch tells whether the way is closed to all, or only to this one. */
const REFUSALS_BEFORE_PROBE = 5;

/** Whatever a proxy answers, the server has not seen the events. Only a request that is too large cannot be sent as it is. */
function canRetry(error: ClientError): boolean {
  return isOutage(error) || (error.proxyStatus !== undefined && error.code !== 'LIMIT_EXCEEDED');
}

/** Buffers events, as JSON, and sends them in batches. A retry begins at the oldest unconfirmed event, which keeps their order. */
export class Outbox {
  readonly #queue: string[] = [];
  #queuedSize = 0;
  /** How many events have left the queue, stored or given up on. */
  #settled = 0;
  #flushes: { through: number; done(error?: ClientError): void }[] = [];
  /** The events given up on that no flush has told of yet. */
  #lost: { count: number; first: ClientError } | undefined;
  #sending = false;
  readonly #closing = new AbortController();

  constructor(private readonly options: OutboxOptions) {}

  /** How many events are neither stored nor given up on. */
  get size(): number {
    return this.#queue.length;
  }

  /** The events that are neither stored nor given up on, in the batches that they would be sent in. */
  unsent(): string[][] {
    const batches = [];
    for (let from = 0; from < this.#queue.length; ) {
      const batch = this.#batchAt(from, BATCH_EVENTS);
      batches.push(batch);
      from += batch.length;
    }
    return batches;
  }

  /** Queues an event, or returns why it cannot. */
  add(json: string): ClientError | undefined {
    if (this.#closing.signal.aborted) return closedError();
    const { bufferSize = 64 * 1024 * 1024 } = this.options;
    if (this.#queuedSize + json.length > bufferSize) {
      const remedy = 'Await flush() now and then, or raise "bufferSize".';
      return new ClientError('BUFFER_FULL', `Unsent events may take ${bufferSize} characters. ${remedy}`);
    }
    this.#queue.push(json);
    this.#queuedSize += json.length;
    if (!this.#sending) {
      this.#sending = true;
      queueMicrotask(() => this.#drain());
    }
    return undefined;
  }

  /** Makes the next flush tell of an event that was given up on. */
  countLoss(error: ClientError): void {
    this.#lost ??= { count: 0, first: error };
    this.#lost.count++;
  }

  flush(signal?: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const abort = () => {
        this.#flushes = this.#flushes.filter((other) => other !== flush);
        reject(signal?.reason);
      };
      const flush = {
        through: this.#settled + this.#queue.length,
        done(error?: ClientError) {
          signal?.removeEventListener('abort', abort);
          if (error) reject(error);
          else resolve();
        },
      };
      signal?.addEventListener('abort', abort);
      this.#flushes.push(flush);
      this.#finishFlushes();
    });
  }

  /** Gives up on what is still unsent. */
  close(): void {
    this.#closing.abort();
    const error = new ClientError('CLOSED', 'The client was closed before the server confirmed the event.');
    this.#settle(this.#queue.map(() => error));
  }

  async #drain(): Promise<void> {
    const { signal } = this.#closing;
    let most = BATCH_EVENTS;
    let failures = 0;
    let flights: Flight[] = [];
    while (this.#queue.length > 0) {
      this.#launch(flights, most);
      const { batch, outcome: answer } = flights.shift() as Flight;
      const outcome = await answer;
      if (signal.aborted) break;
      if (Array.isArray(outcome)) {
        failures = 0;
        this.#settle(outcome);
        most = Math.min(most * 2, BATCH_EVENTS);
        continue;
      }
      flights = [];
      if (outcome === 'unanswered') continue;
      const isFiltered = failures >= REFUSALS_BEFORE_PROBE && (await this.#isFiltered(batch, outcome));
      if (signal.aborted) break;
      if (!isFiltered && canRetry(outcome)) {
        if (failures === 0) this.options.onDelay(outcome);
        await sleep(retryDelay(failures++), signal, this.options);
        continue;
      }
      failures = 0;
      if (batch.length > 1 && (isFiltered || SPLITTABLE.includes(outcome.code)))
        most = Math.ceil(batch.length / 2);
      else this.#settle(batch.map(() => outcome));
    }
    this.#sending = false;
  }

  /**
   * Adds to the batches in flight. Only a full one goes behind another: events that trickle in wait for the answer and
   * then go together, so a server that is slow to answer gets fewer and larger batches.
   */
  #launch(flights: Flight[], most: number): void {
    const { pipe } = this.options;
    if (flights.length === 0) {
      const batch = this.#batchAt(0, most);
      flights.push({ batch, outcome: pipe?.send(batch, 0) ?? this.#try(batch) });
    }
    let sent = flights.reduce((sum, { batch }) => sum + batch.length, 0);
    while (pipe && sent < this.#queue.length && flights.length < BATCHES_IN_FLIGHT) {
      const batch = this.#batchAt(sent, most);
      sent += batch.length;
      const outcome = sent < this.#queue.length && pipe.send(batch, flights.length);
      if (!outcome) return;
      flights.push({ batch, outcome });
    }
  }

  #try(batch: string[]): Promise<(ClientError | null)[] | ClientError> {
    return this.options.send(batch).catch((error: ClientError) => error);
  }

  /**
   * Whether a firewall refuses this batch for its content, so that waiting would hold up all later events for good.
   * It does if an empty batch passes, and this one is refused again straight after.
   */
  async #isFiltered(batch: string[], { proxyStatus }: ClientError): Promise<boolean> {
    if (!FIREWALL_STATUSES.includes(proxyStatus ?? 0)) return false;
    if (!Array.isArray(await this.#try([]))) return false;
    const again = await this.#try(batch);
    return !Array.isArray(again) && again.proxyStatus === proxyStatus;
  }

  #batchAt(from: number, most: number): string[] {
    const batch = this.#queue.slice(from, from + most);
    let size = 0;
    const overflow = batch.findIndex((json) => {
      size += json.length;
      return size > BATCH_SIZE;
    });
    return overflow < 0 ? batch : batch.slice(0, overflow || 1);
  }

  /** Takes one event off the queue for each outcome. */
  #settle(errors: (ClientError | null)[]): void {
    const events = this.#queue.splice(0, errors.length);
    for (const json of events) this.#queuedSize -= json.length;
    this.#settled += events.length;
    for (const [index, error] of errors.entries()) {
      if (error) this.countLoss(error);
      this.options.onSettled(error, events[index] as string);
    }
    this.#finishFlushes();
  }

  #finishFlushes(): void {
    const due = this.#flushes.filter(({ through }) => through <= this.#settled);
    if (due.length === 0) return;
    this.#flushes = this.#flushes.slice(due.length);
    let error: ClientError | undefined;
    if (this.#lost) {
      const { count, first } = this.#lost;
      const lead =
        count === 1 ? 'An event was not published:' : `${count} events were not published. The first:`;
      error = new ClientError(first.code, `${lead} ${first.message}`, { cause: first });
    }
    // A flush that is still waiting covers these events too.
    if (this.#flushes.length === 0) this.#lost = undefined;
    for (const flush of due) flush.done(error);
  }
}
