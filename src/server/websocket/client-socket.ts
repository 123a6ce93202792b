import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import type { WebSocket } from 'ws';
import { isObject } from '../../core/json.js';
import type { Batch, Sink } from '../../live/sink.js';
import type { Bearer } from '../access/access.js';
import type { Backlog } from '../backlog.js';
import { frameOf, Opening, writeBatch } from './frames.js';
import { joinBurst } from './write-burst.js';

/** Up to about this much may wait in a socket for the end of the tick. */
const BURST_BYTES = 4096;

/** One websocket: who it is, and how much it has yet to send. */
export class ClientSocket {
  /** Set before the connection is acknowledged, and so before any operation. */
  bearer: Bearer | undefined;
  /** Operations under way. */
  operations = 0;
  #isCorked = false;
  #drained: Promise<void> | undefined;
  /** How many receipts were asked for, the bytes written up to the last, and what waits for that one. */
  #receipts = 0;
  #bytesAtReceipt = 0;
  #onReceipt: ((hasCome: boolean) => void) | undefined;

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

  /**
   * Call it before a write of about this length. If that is short and the client keeps up, it will go out with the
   * rest of this tick's, and this returns true.
   */
  corkFor(length: number): boolean {
    if (length + this.socket.writableLength > BURST_BYTES) {
      this.uncork();
      return false;
    }
    if (!this.#isCorked) {
      joinBurst(this);
      this.#isCorked = true;
      this.socket.cork();
    }
    return true;
  }

  uncork(): void {
    if (!this.#isCorked) return;
    this.#isCorked = false;
    this.socket.uncork();
  }

  /** Sends a short message with the rest of this tick's. Returns false, and sends nothing, if that cannot be done. */
  sendInBurst(message: string): boolean {
    if (this.aborted || !this.corkFor(message.length)) return false;
    this.socket.write(frameOf(message));
    return true;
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

  /** Whether anything has been sent since the last receipt, and none is awaited. */
  get needsReceipt(): boolean {
    return !this.#onReceipt && (this.socket as Socket).bytesWritten !== this.#bytesAtReceipt;
  }

  /** Resolves to true when the client has confirmed all that was sent so far. A close or a later call makes it false. */
  askForReceipt(): Promise<boolean> {
    if (this.#receipts === 0)
      this.webSocket.once('close', () => setImmediate(() => this.#onReceipt?.(false)));
    this.#onReceipt?.(false);
    this.webSocket.send(`{"type":"ping","payload":{"receipt":${++this.#receipts}}}`);
    this.#bytesAtReceipt = (this.socket as Socket).bytesWritten;
    return new Promise((resolve) => {
      this.#onReceipt = resolve;
    });
  }

  /** Takes any message of the client. */
  noteReceipt(message: unknown): void {
    if (!isObject(message) || message.type !== 'pong' || !isObject(message.payload)) return;
    if (message.payload.receipt !== this.#receipts) return;
    this.#onReceipt?.(true);
    this.#onReceipt = undefined;
  }

  sinkFor(operationId: string, wantsProgress: boolean, fail: (error: unknown) => void): OperationSink {
    return new OperationSink(this, JSON.stringify(operationId), wantsProgress, fail);
  }
}

function lengthOf({ results }: Batch, opening: Opening): number {
  return results.reduce((sum, result) => sum + opening.bytes + result.length, 0);
}

export class OperationSink implements Sink {
  readonly progress?: (cursor: string) => void;
  readonly #opening: Opening;
  /** What says whether it can take more: the socket, unless it is held. */
  #gate: Pick<Sink, 'full' | 'drained'>;

  /** @param id The operation's, as JSON. */
  constructor(
    private readonly client: ClientSocket,
    id: string,
    wantsProgress: boolean,
    readonly fail: (error: unknown) => void,
  ) {
    this.#opening = new Opening(id);
    this.#gate = client;
    // Clients refuse unknown types of message, but the protocol allows a `pong` at any time and with any payload.
    if (wantsProgress)
      this.progress = (cursor) =>
        client.webSocket.send(`{"type":"pong","payload":{"id":${id},"cursor":"${cursor}"}}`);
  }

  get full(): boolean {
    return this.#gate.full;
  }

  drained(): Promise<void> {
    return this.#gate.drained();
  }

  /** Makes it count as full, until the function that this returns is called. */
  hold(): () => void {
    let release!: () => void;
    const released = new Promise<void>((resolve) => {
      release = resolve;
    });
    this.#gate = { full: true, drained: () => released };
    return () => {
      this.#gate = this.client;
      release();
    };
  }

  send(batch: Batch): void {
    const { client } = this;
    if (client.aborted) return;
    // Those who share a batch share its buffer too, so each must have sent it before the next is served.
    const isShared = batch.encoded.websocket !== undefined;
    const isCorked = client.corkFor(isShared ? Number.POSITIVE_INFINITY : lengthOf(batch, this.#opening));
    if (!writeBatch(client.socket, this.#opening, batch) && !isCorked) client.backlog.count();
  }
}
