import type { Duplex } from 'node:stream';
import type { Batch } from '../../live/sink.js';

const OPENING = '{"id":';
const MIDDLE = ',"type":"next","payload":';

/** Writes an id at each offset, four bytes at a time: for so few bytes, a call of `set` costs more than the copying. */
function patch(buffer: Buffer, offsets: readonly number[], id: Buffer): void {
  if (offsets.length < 4 || id.length < 4) {
    for (const offset of offsets)
      for (let at = 0; at < id.length; at++) buffer[offset + at] = id[at] as number;
    return;
  }
  const view = new DataView(buffer.buffer, buffer.byteOffset, buffer.length);
  for (let next = 0; next < id.length; next += 4) {
    // The last word may overlap the one before it.
    const at = Math.min(next, id.length - 4);
    const word = id.readInt32LE(at);
    for (let index = 0; index < offsets.length; index++)
      view.setInt32((offsets[index] as number) + at, word, true);
  }
}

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
    patch(buffer, this.#idOffsets, id);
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
