import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { handleProtocols, type Server } from 'graphql-ws';
import { type WebSocket, WebSocketServer } from 'ws';
import type { Budget } from '../../core/budget.js';
import { EventailError } from '../../core/errors.js';
import type { Limits } from '../../core/limits.js';
import { Mutex } from '../../core/mutex.js';
import { principalOf } from '../access/access.js';
import { Backlog } from '../backlog.js';
import { expose } from '../graphql/format-error.js';
import type { Logger } from '../logger.js';
import { ClientSocket } from './client-socket.js';
import { Inbox } from './inbox.js';
import type { Peer } from './protocol.js';

/** A peer that gives no sign of life for one whole interval is dropped, and resumes by cursor. */
const PING_MS = 30_000;
/** It gets one more interval for each this many unsent bytes, so that a large event can cross a slow link. */
const BYTES_PER_PING = 256 * 1024;

const TRY_AGAIN_LATER = 1013;

/** Accepts websockets, joins them to the protocol and keeps watch on them. */
export class WebSockets {
  readonly #server: WebSocketServer;
  /** Each connection, and how many pings it has let pass without a sign of life. */
  readonly #missed = new Map<ClientSocket, number>();
  readonly #timer = setInterval(() => this.#ping(), PING_MS).unref();

  constructor(
    private readonly protocol: Server<Peer>,
    private readonly limits: Limits,
    private readonly budget: Budget,
    private readonly logger: Logger,
  ) {
    // Compression must stay off: the hub writes its own frames between those of `ws`.
    this.#server = new WebSocketServer({
      noServer: true,
      clientTracking: false,
      perMessageDeflate: false,
      maxPayload: limits.requestBytes,
      handleProtocols,
    });
  }

  get count(): number {
    return this.#missed.size;
  }

  /** Whether a query or mutation is under way on any socket. */
  get busy(): boolean {
    return [...this.#missed.keys()].some((client) => client.operations > 0);
  }

  /** @param inPath The project that the request's path names, if it names one. */
  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer, inPath: string | undefined): void {
    this.#server.handleUpgrade(request, socket, head, (webSocket) =>
      this.#open(webSocket, socket, request, inPath),
    );
  }

  /** Closes every socket with "going away", upon which clients reconnect. */
  close(): void {
    clearInterval(this.#timer);
    this.#server.close();
    for (const { webSocket } of this.#missed.keys()) webSocket.close(1001, 'The server is shutting down');
  }

  terminate(): void {
    for (const { webSocket } of this.#missed.keys()) webSocket.terminate();
  }

  #open(webSocket: WebSocket, socket: Duplex, request: IncomingMessage, inPath: string | undefined): void {
    const client = new ClientSocket(
      webSocket,
      socket,
      new Backlog(this.budget, socket),
      this.limits.socketBufferBytes,
    );
    const showsLife = () => this.#missed.has(client) && this.#missed.set(client, 0);
    this.#missed.set(client, 0);
    // A pong may wait behind much data, so taking data counts too.
    socket.on('data', showsLife).on('drain', showsLife);
    // `ws` has closed the socket with the fitting code by the time that it reports a bad frame.
    webSocket.on('error', (error) =>
      this.logger.debug({ code: (error as NodeJS.ErrnoException).code }, 'Bad websocket frame'),
    );
    const peer: Peer = { client, request, inPath, admissions: new Mutex() };
    const closed = this.protocol.opened(
      {
        protocol: webSocket.protocol,
        send: (data) =>
          client.sendInBurst(data)
            ? undefined
            : new Promise((resolve) => webSocket.send(data, () => resolve())),
        close: (code, reason) => webSocket.close(code, reason?.slice(0, 40)),
        onMessage: (handle) => this.#listen(peer, handle),
      },
      peer,
    );
    webSocket.once('close', (code, reason) => {
      this.#missed.delete(client);
      void closed(code, String(reason));
    });
  }

  #listen(peer: Peer, handle: (message: string) => Promise<void>): void {
    const { client } = peer;
    const { webSocket, socket } = client;
    const principal = () => (client.bearer ? principalOf(client.bearer) : null);
    const receive = async (message: unknown) => {
      // A receipt may come while the socket is closing.
      client.noteReceipt(message);
      if (client.aborted) return;
      // Every message may need an answer, so a client that does not read is not listened to either.
      if (client.full) inbox.hold(client.drained());
      const rest = principal()?.rest();
      if (rest) inbox.hold(rest);
      // graphql-ws takes a message that is parsed already, and refuses what is not an object.
      await handle((typeof message === 'string' ? null : message) as never);
    };
    const inbox = new Inbox(
      webSocket,
      socket,
      () => peer.project?.store.budget ?? this.budget,
      () => principal()?.limits,
      receive,
      (error) => {
        const { code, message } = expose(error, this.logger);
        const status =
          code === 'STORE_UNAVAILABLE' ? TRY_AGAIN_LATER : error instanceof EventailError ? 4400 : 4500;
        // A reason may have 123 bytes, and a parser's message quotes the client's text.
        webSocket.close(status, `${code}: ${message}`.replace(/[^ -~]/g, '?').slice(0, 120));
        // The client's own close frame would come behind the message that there is no room for.
        if (status === TRY_AGAIN_LATER) socket.end(() => socket.destroy());
      },
    );
  }

  #ping(): void {
    for (const [client, missed] of this.#missed) {
      this.#missed.set(client, missed + 1);
      if (missed <= client.socket.writableLength / BYTES_PER_PING) client.webSocket.ping();
      else client.webSocket.terminate();
    }
  }
}
