import type { Duplex } from 'node:stream';
import type { Batch } from '../../live/sink.js';

const BEFORE_ID = '{"id":'.length;
const WORD_BYTES = 8;

const headerBytes = (length: number) => (length < 126 ? 2 : length < 65_536 ? 4 : 10);

/** Returns where the frame's payload begins. */
function writeHeader(buffer: Buffer, at: number, length: number): number {
  buffer[at] = 0x81; // a final frame of text; a server's frames are not masked (RFC 6455, section 5.2)
  if (length < 126) return buffer.writeUInt8(length, at + 1);
  if (length < 65_536) return buffer.writeUInt16BE(length, buffer.writeUInt8(126, at + 1));
  return buffer.writeBigUInt64BE(BigInt(length), buffer.writeUInt8(127, at + 1));
}

/** One message as a websocket frame. */
export function frameOf(message: string): Buffer {
  const length = Buffer.byteLength(message);
  const buffer = Buffer.allocUnsafe(headerBytes(length) + length);
  buffer.write(message, writeHeader(buffer, 0, length));
  return buffer;
}

/** How the `next` messages of one operation begin. */
export class Opening {
  readonly text: string;
  readonly bytes: number;
  /**
   * The operation's id, and a little of what follows it, eight bytes to a number: for so few bytes, a call that copies
   * them costs more than the copying. No eight bytes of UTF-8 spell a NaN, whose bits might not be kept.
   */
  readonly words: number[] = [];

  /** @param id As JSON. */
  constructor(id: string) {
    const buffer = Buffer.from(`{"id":${id},"type":"next","payload":`);
    this.text = buffer.toString();
    this.bytes = buffer.length;
    for (let at = 0; at < Buffer.byteLength(id); at += WORD_BYTES)
      this.words.push(buffer.readDoubleLE(BEFORE_ID + at));
  }
}

/**
 * A batch of graphql-ws `next` messages as websocket frames, back to back in one buffer. Subscribers'
 * messages differ only in the operation id, so the buffer is built for the first subscriber with an id of some
 * length, and each other's id is written into it just before it goes to that subscriber's socket.
 */
class Frames {
  readonly openingBytes: number;
  #buffer: Buffer;
  #view: DataView | undefined;
  readonly #idOffsets: number[] = [];
  /** Whether a socket still holds the buffer, so that it must not be changed. */
  #lent = false;

  /** @param other The same batch, for ids of another length. */
  constructor(
    results: readonly string[],
    { text, bytes }: Opening,
    readonly other: Frames | undefined,
  ) {
    this.openingBytes = bytes;
    const lengths = results.map((result) => bytes + Buffer.byteLength(result) + 1);
    let size = 0;
    for (const length of lengths) size += headerBytes(length) + length;
    const buffer = Buffer.allocUnsafe(size);
    for (let index = 0, at = 0; at < size; index++) {
      const length = lengths[index] as number;
      at = writeHeader(buffer, at, length);
      this.#idOffsets.push(at + BEFORE_ID);
      at += buffer.write(`${text}${results[index]}}`, at);
    }
    this.#buffer = buffer;
  }

  readdress({ words }: Opening): void {
    if (this.#lent) {
      this.#buffer = Buffer.from(this.#buffer);
      this.#view = undefined;
    }
    this.#view ??= new DataView(this.#buffer.buffer, this.#buffer.byteOffset, this.#buffer.length);
    const view = this.#view;
    const offsets = this.#idOffsets;
    // Frame by frame, so that each part of the buffer is fetched into the processor's cache once.
    for (let index = 0; index < offsets.length; index++) {
      const at = offsets[index] as number;
      for (let word = 0; word < words.length; word++)
        view.setFloat64(at + word * WORD_BYTES, words[word] as number, true);
    }
  }

  writeTo(socket: Duplex): boolean {
    socket.write(this.#buffer);
    this.#lent = socket.writableLength > 0;
    return !this.#lent;
  }
}

/** Sends a batch to one operation in a single write. Returns whether the kernel has taken all, as is usual. */
export function writeBatch(socket: Duplex, opening: Opening, batch: Batch): boolean {
  const built = batch.encoded.websocket as Frames | undefined;
  let frames = built;
  while (frames && frames.openingBytes !== opening.bytes) frames = frames.other;
  if (frames) frames.readdress(opening);
  else {
    frames = new Frames(batch.results, opening, built);
    batch.encoded.websocket = frames;
  }
  return frames.writeTo(socket);
}
