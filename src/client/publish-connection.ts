import type { Socket } from 'node:net';
import { GRAPHQL_TRANSPORT_WS_PROTOCOL, MessageType, parseMessage } from 'graphql-ws/client';
import NodeWebSocket from 'ws';
import { unreachable } from './errors.js';
import type { PublishBatchMutation } from './generated/graphql.js';
import type { Http } from './http.js';
import type { Outcome } from './outbox.js';
import { batchRequest, errorsOf } from './publish-batch.js';
import { WS_OPTIONS } from './ws-options.js';

/** A connection that is still being made keeps a Node process alive, so the attempt is short. */
const CONNECT_MS = 3000;
/** A socket that has been idle for longer may have died unnoticed, as while a serverless process was frozen. */
export const IDLE_MS = 10_000;

/**
 * One websocket, on which each batch is a mutation of graphql-transport-ws. The messages are put together here since
 * the events are JSON already, which graphql-ws's client would have to parse and write again.
 */
export class PublishConnection {
  readonly authorization: string | undefined;
  isReady = false;
  readonly #offer: string | undefined;
  readonly #webSocket: NodeWebSocket;
  /** It keeps the process alive only while a batch is in flight, as a request would. */
  #socket: Socket | undefined;
  /** What settles each batch in flight, by its operation's id, oldest first. */
  readonly #inFlight = new Map<string, (outcome: Outcome) => void>();
  #operations = 0;
  /** By the wall clock, which unlike a timer's goes on while the process is frozen. */
  readonly #openedAt = Date.now();
  #activeAt = this.#openedAt;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #hasEnded = false;

  constructor(
    private readonly http: Http,
    private readonly timeoutMs: number,
    private readonly onEnd: (hasFailed: boolean) => void,
  ) {
    this.authorization = http.authorization;
    this.#offer = http.socketOffer;
    const init = JSON.stringify({ type: MessageType.ConnectionInit, payload: { publishing: true } });
    this.#webSocket = new NodeWebSocket(http.endpoint, GRAPHQL_TRANSPORT_WS_PROTOCOL, {
      ...WS_OPTIONS,
      headers: Object.fromEntries(http.headers),
      perMessageDeflate: false,
      finishRequest: (request) =>
        request
          .once('socket', (socket) => {
            this.#socket = socket.unref();
          })
          .end(),
    })
      .on('open', () => this.#webSocket.send(init))
      .on('message', (data) => this.#receive(String(data)))
      .on('error', () => this.#end(true))
      .on('close', () => this.#end(true));
    this.#watch();
  }

  get inFlight(): number {
    return this.#inFlight.size;
  }

  get isStale(): boolean {
    return this.#quietMs > IDLE_MS;
  }

  get hasLasted(): boolean {
    return this.#activeAt - this.#openedAt > IDLE_MS;
  }

  /** A clock that was set back counts as time that has passed. */
  get #quietMs(): number {
    return Math.abs(Date.now() - this.#activeAt);
  }

  send(batch: string[]): Promise<Outcome> {
    const id = String(++this.#operations);
    if (this.#inFlight.size === 0) {
      this.#socket?.ref();
      this.#activeAt = Date.now();
    }
    this.#webSocket.send(`{"id":"${id}","type":"subscribe","payload":${batchRequest(batch)}}`);
    return new Promise((settle) => this.#inFlight.set(id, settle));
  }

  close(): void {
    this.#end(false);
  }

  #receive(text: string): void {
    try {
      const message = parseMessage(text);
      if (message.type === MessageType.Next && !message.payload.errors)
        this.#answer(message.id, message.payload.data as PublishBatchMutation);
      else if (message.type === MessageType.ConnectionAck) this.#begin(message.payload?.offer);
      else if (message.type === MessageType.Ping) this.#webSocket.send('{"type":"pong"}');
      else if (message.type === MessageType.Next || message.type === MessageType.Error) this.#end(true);
    } catch {
      this.#end(true);
    }
  }

  #begin(offer: unknown): void {
    // A runtime that does not show the socket could not let it go of the process.
    if (offer === this.#offer && this.#socket) this.isReady = !this.#hasEnded;
    else this.#end(true);
  }

  #answer(id: string, data: PublishBatchMutation): void {
    this.#inFlight.get(id)?.(errorsOf(data));
    this.#inFlight.delete(id);
    this.#activeAt = Date.now();
    if (this.#inFlight.size === 0) this.#socket?.unref();
  }

  /** One timer looks after all three waits, so that a batch needs none of its own. */
  #watch(): void {
    const isWaiting = this.#inFlight.size > 0;
    const left = (isWaiting ? this.timeoutMs : this.isReady ? IDLE_MS : CONNECT_MS) - this.#quietMs;
    if (left > 0) {
      this.#timer = setTimeout(() => this.#watch(), Math.min(left, this.timeoutMs));
      (this.#timer as { unref?(): void }).unref?.();
    } else if (isWaiting)
      this.#end(true, unreachable(this.http.endpoint, `no answer in ${this.timeoutMs} ms`));
    else this.#end(!this.isReady);
  }

  #end(hasFailed: boolean, outcome: Outcome = 'unanswered'): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    this.isReady = false;
    clearTimeout(this.#timer);
    // A closing handshake with a dead peer would keep a Node process waiting.
    this.#webSocket.terminate();
    for (const settle of this.#inFlight.values()) settle(outcome);
    this.#inFlight.clear();
    this.onEnd(hasFailed);
  }
}
