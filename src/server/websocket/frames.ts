import type { Duplex } from 'node:stream';
import type { Batch } from '../../live/sink.js';

const OPENING = '{"id":';
const MIDDLE = ',"type":"next","payload":';

/**
 * A batch of graphql-ws `next` messages as websocket frames, back to back in one buffer. Subscribers'
 * messages differ only in the operation id, so the buffer is built once for each length of id, and
 * each subscriber's id is written into it just before it goes to that subscriber's socket.
 */
class Frames {
  #buffer: Buffer;
  readonly #idOffsets: number[] = [];
  /** Whether a socket still holds the buffer, so that it must not be changed. */
  #lent = false;

  constructor(
    results: readonly string[],
    readonly idBytes: number,
  ) {
    const lengths = results.map(
      (result) => OPENING.length + idBytes + MIDDLE.length + Buffer.byteLength(result) + 1,
    );
    const size = lengths.reduce(
      (sum, length) => sum + length + (length < 126 ? 2 : length < 65_536 ? 4 : 10),
      0,
    );
    const buffer = Buffer.allocUnsafe(size);
    let at = 0;
    for (const [index, length] of lengths.entries()) {
      buffer[at++] = 0x81; // a final frame of text; a server's frames are not masked (RFC 6455, section 5.2)
      if (length < 126) at = buffer.writeUInt8(length, at);
      else if (length < 65_536) at = buffer.writeUInt16BE(length, buffer.writeUInt8(126, at));
      else at = buffer.writeBigUInt64BE(BigInt(length), buffer.writeUInt8(127, at));
      at += buffer.write(OPENING, at, 'latin1');
      this.#idOffsets.push(at);
      at += idBytes;
      at += buffer.write(`${MIDDLE}${results[index]}}`, at);
    }
    this.#buffer = buffer;
  }

  writeTo(socket: Duplex, id: Buffer): void {
    if (this.#lent) this.#buffer = Buffer.from(this.#buffer);
    const buffer = this.#buffer;
    for (const offset of this.#idOffsets) buffer.set(id, offset);
    socket.write(buffer);
    // Usually the kernel has taken it all by now, and the buffer can serve the next subscriber.
    this.#lent = socket.writableLength > 0;
  }
}

/** Sends a batch to one operation in a single write. `id` is the operation's id as JSON. */
export function writeBatch(socket: Duplex, id: Buffer, batch: Batch): void {
  batch.encoded.websocket ??= [];
  const built = batch.encoded.websocket as Frames[];
  let frames = built.find(({ idBytes }) => idBytes === id.length);
  if (!frames) {
    frames = new Frames(batch.results, id.length);
    built.push(frames);
  }
  frames.writeTo(socket, id);
}
