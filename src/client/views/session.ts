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

/** The requests and subscriptions of one view, for as long as its connection lasts without a break. */
export class Session {
  readonly #ending = new AbortController();
  readonly #stops = new Set<() => void>();

  constructor(
    private readonly client: Client,
    /** Asks for a new snapshot, soon. */
    readonly changed: () => void,
    private readonly onError: (error: ClientError) => void,
  ) {}

  /** Starts some work, whose failure is the view's. */
  run(work: () => Promise<void>): void {
    work().catch((error) => this.#fail(error));
  }

  /** Waits out any outage. It rejects once the session has ended, so work that awaits it stops there. */
  async query<Data, Variables>(document: Document<Data, Variables>, variables: Variables): Promise<Data> {
    const { signal } = this.#ending;
    for (let failures = 0; !signal.aborted; failures++) {
      try {
        const data = await this.client.query(String(document), variables as Record<string, unknown>);
        if (!signal.aborted) return data as Data;
      } catch (error) {
        if (!isOutage(error as Error)) throw error;
        await this.rest(retryDelay(failures));
      }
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
    if (this.#ending.signal.aborted) return () => {};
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

  end(): void {
    this.#ending.abort();
    for (const stop of this.#stops) stop();
  }

  #fail(error: ClientError): void {
    if (!this.#ending.signal.aborted) this.onError(error);
  }
}
