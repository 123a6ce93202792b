import { v7 as uuidv7 } from 'uuid';
import type { EventInput } from '../events/event.js';
import { retryDelay, sleep } from './backoff.js';
import { encodeEvent } from './encode-event.js';
import { ClientError, type ClientErrorCode, closedError, isOutage, isolate } from './errors.js';
import { PublishBatchDocument, type PublishBatchMutation } from './generated/graphql.js';

export interface PublisherOptions {
  /** Characters of JSON that unsent events may take. Past it, new events are refused and reported. Default: 64 Mi. */
  bufferSize?: number | undefined;
  /** Told of each event that the client gives up on. Default: `console.error`, once for the same cause in a row. */
  onPublishError?: ((error: ClientError, event: EventInput) => void) | undefined;
  /** Told when publishing meets an outage, through which it keeps trying. Default: `console.warn`. */
  onPublishDelay?: ((error: ClientError) => void) | undefined;
}

/** Well within the server's default limits, and small enough for a slow link. A larger event goes alone. */
const BATCH_EVENTS = 1000;
const BATCH_SIZE = 512 * 1024;
const REQUEST_START = `{"query":${JSON.stringify(PublishBatchDocument)},"variables":{"events":[`;

/** Refusals of a whole request that a smaller one may escape: it was too large, or held a bad event. */
const SPLITTABLE: ClientErrorCode[] = ['BAD_USER_INPUT', 'LIMIT_EXCEEDED', 'INTERNAL_SERVER_ERROR'];

/** Buffers events and sends them one batch at a time, which keeps their order through retries. */
export class Publisher {
  readonly #queue: string[] = [];
  #queuedSize = 0;
  /** How many events have left the queue, stored or given up on. */
  #settled = 0;
  #flushes: { through: number; done(error?: ClientError): void }[] = [];
  /** The events given up on that no flush has told of yet. */
  #lost: { count: number; first: ClientError } | undefined;
  #lastLogged: string | undefined;
  #sending = false;
  readonly #closing = new AbortController();

  constructor(
    private readonly post: (body: string) => Promise<PublishBatchMutation>,
    private readonly options: PublisherOptions,
  ) {}

  publish(input: EventInput): string {
    const given = input?.id;
    const event = { ...input, id: given == null || given === '' ? uuidv7() : given };
    const refusal = this.#closing.signal.aborted ? closedError() : this.#enqueue(event);
    if (refusal) this.#report(refusal, event);
    return event.id;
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

  #enqueue(event: EventInput): ClientError | undefined {
    let json: string;
    try {
      json = encodeEvent(event);
    } catch (cause) {
      const [reason] = String((cause as Error)?.message).split('\n');
      return new ClientError('BAD_USER_INPUT', `The event cannot be written as JSON: ${reason}.`, { cause });
    }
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

  async #drain(): Promise<void> {
    const { signal } = this.#closing;
    let most = BATCH_EVENTS;
    let failures = 0;
    while (this.#queue.length > 0) {
      const batch = this.#nextBatch(most);
      const outcome = await this.#send(batch).catch((error: ClientError) => error);
      if (signal.aborted) break;
      if (!Array.isArray(outcome) && isOutage(outcome)) {
        if (failures === 0) isolate(() => (this.options.onPublishDelay ?? warnOfDelay)(outcome));
        await sleep(retryDelay(failures++), signal);
        continue;
      }
      failures = 0;
      if (Array.isArray(outcome)) {
        this.#settle(outcome);
        most = Math.min(most * 2, BATCH_EVENTS);
      } else if (batch.length > 1 && SPLITTABLE.includes(outcome.code)) most = Math.ceil(batch.length / 2);
      else this.#settle(batch.map(() => outcome));
    }
    this.#sending = false;
  }

  #nextBatch(most: number): string[] {
    const batch = this.#queue.slice(0, most);
    let size = 0;
    const overflow = batch.findIndex((json) => {
      size += json.length;
      return size > BATCH_SIZE;
    });
    return overflow < 0 ? batch : batch.slice(0, overflow || 1);
  }

  /** Resolves to the error, if any, of each event. */
  async #send(batch: string[]): Promise<(ClientError | null)[]> {
    const { publishBatch } = await this.post(`${REQUEST_START}${batch.join()}]}}`);
    return publishBatch.results.map(({ code, reason }) =>
      code ? new ClientError(code as ClientErrorCode, reason ?? code) : null,
    );
  }

  /** Takes one event off the queue for each outcome. */
  #settle(errors: (ClientError | null)[]): void {
    const events = this.#queue.splice(0, errors.length);
    for (const json of events) this.#queuedSize -= json.length;
    this.#settled += events.length;
    for (const [index, error] of errors.entries()) {
      if (error) this.#report(error, JSON.parse(events[index] as string));
      else this.#lastLogged = undefined;
    }
    this.#finishFlushes();
  }

  #report(error: ClientError, event: EventInput): void {
    this.#lost ??= { count: 0, first: error };
    this.#lost.count++;
    const { onPublishError } = this.options;
    if (onPublishError) isolate(() => onPublishError(error, event));
    else if (error.message !== this.#lastLogged) {
      this.#lastLogged = error.message;
      console.error(`Eventail: the event ${JSON.stringify(event.id)} was not published. ${error.message}`);
    }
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

function warnOfDelay(error: ClientError): void {
  console.warn(`Eventail: events are waiting to be published. ${error.message}`);
}
