import type { Duplex } from 'node:stream';
import type { WebSocket } from 'ws';
import type { Batch, Sink } from '../../live/sink.js';
import type { Bearer } from '../access/access.js';
import type { Backlog } from '../backlog.js';
import { Opening, writeBatch } from './frames.js';

/** One websocket: who it is, and how much it has yet to send. */
export class ClientSocket {
  /** Set before the connection is acknowledged, and so before any operation. */
  bearer: Bearer | undefined;
  /** Operations under way. */
  operations = 0;
  #drained: Promise<void> | undefined;

  /** @param socket The TCP socket under `webSocket`. Without compression, `ws` writes whole frames to it at once. */
  constructor(
    readonly webSocket: WebSocket,
    readonly socket: Duplex,
    readonly backlog: Backlog,
    public bufferBytes: number,
  ) {}

  get aborted(): boolean {
    return this.webSocket.readyState !== this.webSocket.OPEN;
  }

  /** A socket that is closing counts as full until it has closed, so that nothing is worked out for it. */
  get full(): boolean {
    const { socket } = this;
    if (this.aborted) return true;
    return socket.writableNeedDrain && (socket.writableLength >= this.bufferBytes || this.backlog.mustDrain);
  }

  drained(): Promise<void> {
    this.#drained ??= new Promise((resolve) => {
      const done = () => {
        this.#drained = undefined;
        this.socket.off('drain', done);
        this.webSocket.off('close', done);
        resolve();
      };
      this.socket.once('drain', done);
      this.webSocket.once('close', done);
    });
    return this.#drained;
  }

  sinkFor(operationId: string, wantsProgress: boolean, fail: (error: unknown) => void): Sink {
    return new OperationSink(this, JSON.stringify(operationId), wantsProgress, fail);
  }
}

class OperationSink implements Sink {
  readonly #opening: Opening;

  /** @param id The operation's, as JSON. */
  constructor(
    private readonly client: ClientSocket,
    private readonly id: string,
    private readonly wantsProgress: boolean,
    readonly fail: (error: unknown) => void,
  ) {
    this.#opening = new Opening(id);
  }

  get full(): boolean {
    return this.client.full;
  }

  drained(): Promise<void> {
    return this.client.drained();
  }

  send(batch: Batch): void {
    const { client } = this;
    if (!client.aborted && !writeBatch(client.socket, this.#opening, batch)) client.backlog.count();
  }

  /** Clients refuse unknown types of message, but the protocol allows a `pong` at any time and with any payload. */
  progress(cursor: string): void {
    if (this.wantsProgress)
      this.client.webSocket.send(`{"type":"pong","payload":{"id":${this.id},"cursor":"${cursor}"}}`);
  }
}
