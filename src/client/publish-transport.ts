import NodeWebSocket from 'ws';
import type { ClientError } from './errors.js';
import type { Http } from './http.js';
import type { Outcome, Pipe } from './outbox.js';
import { batchRequest, errorsOf } from './publish-batch.js';
import { IDLE_MS, PublishConnection } from './publish-connection.js';

/** A socket is opened once this many batches have gone over HTTP, so a script that publishes a few never has one. */
const BATCHES_BEFORE_OPENING = 4;
/** After a socket has failed, HTTP is used for a time that doubles from the first of these to the second. */
const LEAST_REST_MS = 1000;
const MOST_REST_MS = 300_000;

/** In a browser bundle `ws` is a stub. A Worker may have the real one, but cannot share a socket between requests. */
function canKeepSocket(): boolean {
  return 'OPEN' in NodeWebSocket && globalThis.navigator?.userAgent !== 'Cloudflare-Workers';
}

/**
 * Carries batches to the server: over HTTP at first, and then over a websocket, which costs both sides far less.
 *
 * The socket only makes faster what HTTP has shown to work. An answer over HTTP carries an *offer*, which names the store and
 * the caller, and the socket is used only if the server gives it the same. So nothing changes behind a proxy that blocks
 * websockets, or with a `fetch` that leads elsewhere. If a batch fails on the socket, the socket is closed and the
 * batch goes over HTTP, whose answer alone decides what went wrong.
 */
export class PublishTransport implements Pipe {
  #connection: PublishConnection | undefined;
  /** The batches that have gone over HTTP without a long pause, and when the last did. */
  #posted = 0;
  #postedAt = 0;
  #restMs = LEAST_REST_MS;
  #restsUntil = 0;
  #isClosed = false;

  /** @param mayUseSocket Asked before the socket is opened, and before each batch. */
  constructor(
    private readonly http: Http,
    private readonly timeoutMs: number,
    private readonly mayUseSocket: () => boolean,
  ) {}

  /** Sends a batch over HTTP, once, and opens the socket if that is due. Resolves to the error, if any, of each event. */
  async post(batch: string[]): Promise<(ClientError | null)[]> {
    const errors = errorsOf(await this.http.post(batchRequest(batch), this.timeoutMs));
    this.#notePosted();
    return errors;
  }

  send(batch: string[], ahead: number): Promise<Outcome> | undefined {
    const connection = this.#connection;
    if (!connection?.isReady || connection.inFlight !== ahead || !this.mayUseSocket()) return undefined;
    if (ahead === 0 && (connection.isStale || connection.authorization !== this.http.authorization)) {
      connection.close();
      return undefined;
    }
    return connection.send(batch);
  }

  close(): void {
    this.#isClosed = true;
    this.#connection?.close();
  }

  #notePosted(): void {
    const now = Date.now();
    this.#posted = now - this.#postedAt > IDLE_MS ? 1 : this.#posted + 1;
    this.#postedAt = now;
    const isDue = this.#posted >= BATCHES_BEFORE_OPENING && now >= this.#restsUntil;
    if (!isDue || this.#connection || this.#isClosed) return;
    if (!this.http.socketOffer || !canKeepSocket() || !this.mayUseSocket()) return;
    try {
      this.#connection = new PublishConnection(this.http, this.timeoutMs, (hasFailed) =>
        this.#noteEnd(hasFailed),
      );
    } catch {
      // This runtime's `ws` cannot connect at all.
      this.#isClosed = true;
    }
  }

  #noteEnd(hasFailed: boolean): void {
    // One that has worked for a while was not refused or blocked, so the next is likely to work too.
    if (this.#connection?.hasLasted) this.#restMs = LEAST_REST_MS;
    this.#connection = undefined;
    if (!hasFailed) return;
    this.#restsUntil = Date.now() + this.#restMs * (0.5 + Math.random() / 2);
    this.#restMs = Math.min(this.#restMs * 2, MOST_REST_MS);
  }
}
