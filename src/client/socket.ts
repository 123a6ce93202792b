import { type Client, createClient, type SubscribePayload } from 'graphql-ws/client';
import NodeWebSocket from 'ws';
import { ClientError, type ClientErrorCode, fromServer, type ServerError } from './errors.js';
import { WS_OPTIONS } from './ws-options.js';

// Node 20 has no WebSocket, and that of later versions cannot drop a dead connection.
// In a browser bundle, `ws` is a stub of one line.
const IN_NODE = 'OPEN' in NodeWebSocket;

/** Close codes that another attempt would only meet again. */
const REFUSALS: Record<number, ClientErrorCode> = {
  1009: 'LIMIT_EXCEEDED',
  4400: 'BAD_USER_INPUT',
  4401: 'UNAUTHENTICATED',
  4403: 'TOKEN_EXPIRED',
  4406: 'BAD_RESPONSE',
};

/** Heartbeats without any message, after which the connection counts as dead. */
const SILENT_BEATS = 3;

export interface SocketOptions {
  endpoint: URL;
  authorization: string | undefined;
  heartbeatMs: number;
  onOpen(): void;
  /** Called once, unless `close` comes first. The socket's operations hear nothing more. */
  onLost(error: ClientError, wasSilent: boolean): void;
}

export interface SocketSink {
  next(data: Record<string, unknown>): void;
  /** All that concerns it up to this cursor has been delivered. */
  progress(cursor: string): void;
  error(error: ClientError): void;
}

/** One websocket, for as long as it lasts. graphql-ws would reconnect with the first variables, so it never does. */
export class Socket {
  readonly #client: Client;
  readonly #watchdog: ReturnType<typeof setInterval>;
  /** The id of each operation, by its payload, and its sink, by that id. */
  readonly #ids = new WeakMap<SubscribePayload, string>();
  readonly #sinks = new Map<unknown, SocketSink>();
  #operations = 0;
  #raw: WebSocket | NodeWebSocket | undefined;
  readonly #ending = new AbortController();

  constructor({ endpoint, authorization, heartbeatMs, onOpen, onLost }: SocketOptions) {
    const lose = (code: ClientErrorCode, reason: string, wasSilent = false) => {
      if (this.#ended) return;
      this.close();
      onLost(new ClientError(code, `The websocket to ${endpoint.origin} was lost: ${reason}.`), wasSilent);
    };
    // Beats are counted, not timed, so a process that was busy or asleep does not blame the connection.
    let silentBeats = 0;
    this.#watchdog = setInterval(() => {
      if (++silentBeats > SILENT_BEATS) lose('UNREACHABLE', 'it fell silent', true);
    }, heartbeatMs);

    const keep = (raw: WebSocket | NodeWebSocket) => {
      this.#raw = raw;
    };
    this.#client = createClient({
      url: endpoint.href.replace('http', 'ws'),
      connectionParams: { authorization },
      webSocketImpl: class extends (IN_NODE ? NodeWebSocket : (WebSocket as never)) {
        constructor(url: string, protocol: string) {
          super(url, protocol, ...(IN_NODE ? [{ ...WS_OPTIONS, maxPayload: 0 }] : []));
          keep(this);
        }
      },
      lazy: false,
      onNonLazyError() {},
      retryAttempts: 0,
      keepAlive: heartbeatMs,
      generateID: (payload) => this.#ids.get(payload) as string,
      on: {
        pong: (received, payload) => {
          if (received && !this.#ended) this.#sinks.get(payload?.id)?.progress(payload?.cursor as string);
        },
        connected: () => this.#ended || onOpen(),
        message() {
          silentBeats = 0;
        },
        error: (error) => lose('UNREACHABLE', (error as Error).message || 'the connection failed'),
        closed(event) {
          const { code, reason } = event as CloseEvent;
          lose(REFUSALS[code] ?? 'UNREACHABLE', `${reason || 'it was closed'} (${code})`);
        },
      },
    });
  }

  /** Aborts when the socket is lost or closed. */
  get signal(): AbortSignal {
    return this.#ending.signal;
  }

  get #ended(): boolean {
    return this.signal.aborted;
  }

  /** The protocol confirms no subscription. But the server takes messages in order, so a query's answer does. */
  confirm(sink: { done(): void; error(error: ClientError): void }): () => void {
    const stop = this.subscribe(
      { query: '{ __typename }' },
      {
        next() {
          stop();
          sink.done();
        },
        progress() {},
        error: sink.error,
      },
    );
    return stop;
  }

  /** A result with errors counts as an error: to pass over it would be to miss an event. */
  subscribe(request: SubscribePayload, sink: SocketSink): () => void {
    const payload = { ...request, extensions: { progress: true } };
    const id = String(++this.#operations);
    this.#ids.set(payload, id);
    this.#sinks.set(id, sink);
    let stopped = false;
    const fail = (error: ClientError) => stopped || this.#ended || sink.error(error);
    const stop = this.#client.subscribe<Record<string, unknown>>(payload, {
      next: ({ data, errors }) => {
        if (errors || !data) fail(fromServer(errors ?? []));
        else if (!this.#ended) sink.next(data);
      },
      // Anything but a list is a failure of the connection, which is reported when that has closed.
      error: (errors) => Array.isArray(errors) && fail(fromServer(errors as ServerError[])),
      complete: () => fail(new ClientError('UNREACHABLE', 'The server ended the subscription.')),
    });
    return () => {
      stopped = true;
      this.#sinks.delete(id);
      stop();
    };
  }

  close(): void {
    this.#ending.abort();
    clearInterval(this.#watchdog);
    Promise.resolve(this.#client.dispose()).catch(() => {});
    // A closing handshake with a dead peer would keep a Node process waiting.
    if (this.#raw && 'terminate' in this.#raw) this.#raw.terminate();
    else this.#raw?.close();
  }
}
