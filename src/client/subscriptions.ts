import { retryDelay } from './backoff.js';
import { type ClientError, closedError, isOutage, isolate } from './errors.js';
import { HeadCursorDocument, type HeadCursorQuery } from './generated/graphql.js';
import type { Http } from './http.js';
import type { Resumable } from './resumable.js';
import { Socket } from './socket.js';

export type ConnectionState = 'connecting' | 'connected' | 'reconnecting' | 'closed';

export interface SubscriptionOptions {
  /** Told how the websocket is, and why if it is `reconnecting`. It is open only while there are subscriptions. */
  onStateChange?: ((state: ConnectionState, cause?: ClientError) => void) | undefined;
  /** Milliseconds between pings. A websocket that is silent for three of them is replaced. Default: 5,000. */
  heartbeatMs?: number | undefined;
}

export interface Subscriber {
  readonly resumable: Resumable;
  /** Its start is fixed. May be called again. */
  started(): void;
  /** @param key The event's cursor, or the run's or span's id. */
  next(data: Record<string, unknown>, key: string): void;
  /** It has ended: with an error, or else because the client was closed. */
  end(error?: Error): void;
  connected?: (() => void) | undefined;
  disconnected?: ((cause?: ClientError) => void) | undefined;
}

const HEAD_REQUEST = JSON.stringify({ query: HeadCursorDocument });
/** How long the socket outlives the last subscription, so that replacing one does not reconnect. */
const LINGER_MS = 250;
/** An attempt that lasted this long has worked, even if it delivered nothing. */
const STABLE_MS = 10_000;

/** Keeps all of a client's subscriptions going, over one websocket at a time. */
export class Subscriptions {
  /** Each subscriber, and while it is on the socket, the function that takes it off. */
  readonly #all = new Map<Subscriber, (() => void) | null>();
  readonly #heartbeatMs: number;
  #socket: Socket | undefined;
  #state: ConnectionState = 'closed';
  #attempt: ReturnType<typeof setTimeout> | undefined;
  #linger: ReturnType<typeof setTimeout> | undefined;
  #failures = 0;
  #attachedAt = Number.POSITIVE_INFINITY;
  /** Doubles when a socket falls silent, since one large event on a slow link looks the same. */
  #patience = 1;
  #open = false;
  #closed = false;

  constructor(
    private readonly http: Http,
    private readonly options: SubscriptionOptions,
  ) {
    this.#heartbeatMs = options.heartbeatMs ?? 5000;
  }

  /** Starts a subscriber, or continues one that was removed. */
  add(subscriber: Subscriber): void {
    if (this.#closed) throw closedError();
    clearTimeout(this.#linger);
    this.#all.set(subscriber, null);
    this.#attempt ??= setTimeout(() => this.#connect());
    if (this.#state === 'closed') this.#setState('connecting');
  }

  remove(subscriber: Subscriber): void {
    this.#all.get(subscriber)?.();
    if (this.#all.delete(subscriber) && this.#all.size === 0)
      this.#linger = setTimeout(() => this.#disconnect(), LINGER_MS);
  }

  /** Whether {@link pin} has nothing to do. */
  get isPinned(): boolean {
    for (const { resumable } of this.#all.keys()) if (resumable.needsHead) return false;
    return true;
  }

  /** Fixes the start of each subscription that begins "now". Whatever is sent after this, they will see. */
  async pin(): Promise<void> {
    const unpinned = [...this.#all.keys()].filter(({ resumable }) => resumable.needsHead);
    if (unpinned.length > 0) await this.#start(unpinned);
  }

  close(): void {
    this.#closed = true;
    for (const subscriber of [...this.#all.keys()]) this.#end(subscriber);
    this.#disconnect();
  }

  async #start(subscribers: Subscriber[]): Promise<void> {
    const timeoutMs = 2 * this.#heartbeatMs;
    const { headCursor } = await this.http.post<HeadCursorQuery>(HEAD_REQUEST, timeoutMs);
    for (const subscriber of subscribers) {
      subscriber.resumable.pin(headCursor);
      subscriber.started();
    }
  }

  /** HTTP goes first on every attempt: unlike a failed websocket, it tells a wrong URL or token from an outage. */
  async #connect(): Promise<void> {
    this.#attempt = undefined;
    const waiting = () => [...this.#all.keys()].filter((subscriber) => this.#all.get(subscriber) === null);
    const due = new Set(waiting());
    if (due.size === 0) return;
    const stillDue = () => waiting().filter((subscriber) => due.has(subscriber));
    try {
      await this.#start([...due]);
      for (const subscriber of stillDue()) this.#attach(subscriber);
      if (this.#open) this.#setState('connected');
    } catch (error) {
      this.#fail(stillDue(), error as Error);
    }
  }

  #attach(subscriber: Subscriber): void {
    this.#socket ??= this.#openSocket();
    this.#attachedAt = Date.now();
    const error = (error: ClientError) => this.#failOnSocket([subscriber], error);
    const detach = this.#socket.subscribe(subscriber.resumable.payload, {
      next: (data) => {
        this.#failures = 0;
        this.#patience = 1;
        try {
          const key = subscriber.resumable.accept(data);
          if (key !== null) subscriber.next(data, key);
        } catch (error) {
          this.#end(subscriber, error as Error);
        }
      },
      progress: (cursor) => subscriber.resumable.advance(cursor),
      error,
    });
    const { connected } = subscriber;
    const cancel = connected && this.#socket.confirm({ done: () => isolate(connected), error });
    this.#all.set(subscriber, () => {
      cancel?.();
      detach();
    });
  }

  #openSocket(): Socket {
    const { endpoint, authorization, token } = this.http;
    const socket = new Socket({
      endpoint,
      authorization,
      heartbeatMs: this.#heartbeatMs * this.#patience,
      onOpen: () => {
        this.#open = true;
        this.#setState('connected');
      },
      onLost: (error, wasSilent) => {
        if (wasSilent && this.#open) this.#patience = Math.min(this.#patience * 2, 16);
        this.#closeSocket();
        this.#failOnSocket([...this.#all.keys()], error);
      },
    });
    // A socket keeps the token that it began with, so a new token takes a new socket.
    void token?.replacementOf(authorization, socket.signal).then(() => {
      if (socket.signal.aborted) return;
      this.#closeSocket();
      this.#retry([...this.#all.keys()], 0);
    });
    return socket;
  }

  /** The socket has failed some subscribers. If their token has expired, the next attempt's request renews it. */
  #failOnSocket(subscribers: Subscriber[], error: ClientError): void {
    const expired =
      ['TOKEN_EXPIRED', 'UNAUTHENTICATED'].includes(error.code) && this.http.token !== undefined;
    if (expired) this.#closeSocket();
    this.#fail(expired ? [...this.#all.keys()] : subscribers, error, expired || isOutage(error));
  }

  #fail(subscribers: Subscriber[], error: Error, passes = isOutage(error)): void {
    if (!passes) {
      for (const subscriber of subscribers) this.#end(subscriber, error);
      return;
    }
    if (subscribers.length === 0) return;
    if (Date.now() - this.#attachedAt > STABLE_MS) this.#failures = 0;
    this.#attachedAt = Number.POSITIVE_INFINITY;
    this.#retry(subscribers, retryDelay(this.#failures++), error as ClientError);
    if (!this.#closed) this.#setState('reconnecting', error as ClientError);
  }

  #retry(subscribers: Subscriber[], delayMs: number, cause?: ClientError): void {
    for (const subscriber of subscribers) {
      this.#all.get(subscriber)?.();
      this.#all.set(subscriber, null);
    }
    this.#attempt ??= setTimeout(() => this.#connect(), delayMs);
    for (const subscriber of subscribers)
      if (this.#all.has(subscriber)) isolate(() => subscriber.disconnected?.(cause));
  }

  #closeSocket(): void {
    this.#socket?.close();
    this.#socket = undefined;
    this.#open = false;
  }

  #end(subscriber: Subscriber, error?: Error): void {
    this.remove(subscriber);
    isolate(() => subscriber.end(error));
  }

  #disconnect(): void {
    clearTimeout(this.#linger);
    clearTimeout(this.#attempt);
    this.#closeSocket();
    this.#attempt = undefined;
    this.#failures = 0;
    this.#setState('closed');
  }

  #setState(state: ConnectionState, cause?: ClientError): void {
    if (state === this.#state) return;
    this.#state = state;
    isolate(() => this.options.onStateChange?.(state, cause));
  }
}
