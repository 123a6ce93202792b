import { retryDelay, sleep } from '../backoff.js';
import type { Client } from '../client.js';
import type { Document } from '../documents.js';
import { type ClientError, closedError, isOutage } from '../errors.js';

interface Following {
  /** Called if a limit refuses the subscription. The view then goes on without it. */
  onNoRoom?: (() => void) | undefined;
  /** Called when this subscription alone has broken, and will resume. */
  disconnected?: () => void;
}

/** How a query waits out an outage. */
interface Retrying {
  /** The milliseconds before the next attempt. */
  delay(failures: number): number;
  /** Told when a query has met an outage, and again when it is over. `request` stands for that query. */
  onWaiting?(request: object, waiting: boolean): void;
}

/** The requests and subscriptions of one view, for as long as its connection lasts without a break. */
export class Session {
  readonly #ending = new AbortController();
  readonly #stops = new Set<() => void>();

  constructor(
    private readonly client: Client,
    /** Asks for a new snapshot, soon. */
    readonly changed: () => void,
    private readonly onError: (error: ClientError) => void,
    private readonly retrying: Retrying = { delay: retryDelay },
  ) {}

  get ended(): boolean {
    return this.#ending.signal.aborted;
  }

  /** Starts some work, whose failure is the view's. */
  run(work: () => Promise<void>): void {
    work().catch((error) => this.#fail(error));
  }

  /** Waits out any outage. It rejects once the session has ended, so work that awaits it stops there. */
  async query<Data, Variables>(document: Document<Data, Variables>, variables: Variables): Promise<Data> {
    const request = {};
    try {
      for (let failures = 0; !this.ended; failures++) {
        try {
          const data = await this.client.query(String(document), variables as Record<string, unknown>);
          if (!this.ended) return data as Data;
        } catch (error) {
          if (!isOutage(error as Error)) throw error;
          this.retrying.onWaiting?.(request, !this.ended);
          await this.rest(this.retrying.delay(failures));
        }
      }
    } finally {
      this.retrying.onWaiting?.(request, false);
    }
    throw closedError();
  }

  /** Asks for up to `count` things, and for half as many whenever a limit refuses the answer. */
  async asManyAsFit<Data>(count: number, ask: (count: number) => Promise<Data>): Promise<Data> {
    try {
      return await ask(count);
    } catch (error) {
      if (count === 1 || (error as ClientError).code !== 'LIMIT_EXCEEDED') throw error;
      return this.asManyAsFit(Math.ceil(count / 2), ask);
    }
  }

  subscribe<Data, Variables>(
    document: Document<Data, Variables>,
    variables: Variables,
    next: (data: Data) => void,
    { onNoRoom, disconnected }: Following = {},
  ): () => void {
    if (this.ended) return () => {};
    const stop = this.client.subscribe(document, variables, {
      next: (data) => {
        next(data);
        this.changed();
      },
      disconnected,
      error: (error) => {
        if (onNoRoom && error.code === 'LIMIT_EXCEEDED') onNoRoom();
        else this.#fail(error);
      },
    });
    this.#stops.add(stop);
    return () => {
      this.#stops.delete(stop);
      stop();
    };
  }

  /** Ends early when the session does. */
  rest(milliseconds: number): Promise<void> {
    return sleep(milliseconds, this.#ending.signal);
  }

  /** Runs `stop` when the session ends. */
  onEnd(stop: () => void): void {
    this.#stops.add(stop);
  }

  end(): void {
    this.#ending.abort();
    for (const stop of this.#stops) stop();
  }

  #fail(error: ClientError): void {
    if (!this.ended) this.onError(error);
  }
}
