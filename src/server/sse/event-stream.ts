import type { ServerResponse } from 'node:http';
import type { Batch, Sink } from '../../live/sink.js';
import type { Backlog } from '../backlog.js';

/** How long an `EventSource` waits before it reconnects. */
const RETRY_MS = 1000;

function encode({ results, cursorAt }: Batch): Buffer {
  let text = '';
  for (const [index, result] of results.entries()) {
    const cursor = cursorAt(index);
    text += `event: next\n${cursor ? `id: ${cursor}\n` : ''}data: ${result}\n\n`;
  }
  return Buffer.from(text);
}

/** @param id What the client is to send as `Last-Event-ID` until it is given another. */
export function beginStream(response: ServerResponse, id: string): void {
  response.writeHead(200, {
    'content-type': 'text/event-stream',
    'cache-control': 'no-cache',
    'x-accel-buffering': 'no',
  });
  response.write(`retry: ${RETRY_MS}\nid: ${id}\n\n`);
}

/** SSE has no error message: a last result carries the error, and then the stream completes. */
export function endStream(response: ServerResponse, result: object, id: string | null): void {
  const last = `event: next\n${id ? `id: ${id}\n` : ''}data: ${JSON.stringify(result)}\n\n`;
  response.end(`${last}event: complete\ndata:\n\n`);
}

/** One response that carries a subscription as server-sent events, in the words of the GraphQL over SSE protocol. */
export class EventStream implements Sink {
  #drained: Promise<void> | undefined;

  constructor(
    private readonly response: ServerResponse,
    private readonly backlog: Backlog,
    private readonly bufferBytes: number,
    readonly fail: (error: unknown) => void,
  ) {}

  get full(): boolean {
    const { response } = this;
    if (response.destroyed) return true;
    return (
      response.writableNeedDrain && (response.writableLength >= this.bufferBytes || this.backlog.mustDrain)
    );
  }

  drained(): Promise<void> {
    this.#drained ??= new Promise((resolve) => {
      const done = () => {
        this.#drained = undefined;
        this.response.off('drain', done).off('close', done);
        resolve();
      };
      this.response.on('drain', done).on('close', done);
    });
    return this.#drained;
  }

  send(batch: Batch): void {
    batch.encoded.sse ??= encode(batch);
    // Node would hold the write back for a tick, and it would then look like a backlog.
    const { socket } = this.response;
    socket?.cork();
    this.response.write(batch.encoded.sse);
    socket?.uncork();
    this.backlog.count();
  }

  /** A message without data sets the client's last event id, and reaches none of its listeners. */
  progress(cursor: string): void {
    this.response.write(`id: ${cursor}\n\n`);
  }

  /** A comment, which keeps proxies from closing a quiet stream. */
  ping(): void {
    if (!this.full) this.response.write(':\n\n');
  }

  /** Ending a stream properly would tell its client that the subscription is over. */
  cut(): void {
    // What has been written is still held back for this tick.
    this.response.socket?.uncork();
    this.response.destroy();
  }
}
