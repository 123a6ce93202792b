import { randomInt } from 'node:crypto';
import { promisify } from 'node:util';
import { brotliCompress, brotliDecompress, brotliDecompressSync, constants, crc32 } from 'node:zlib';
import { type Blob, type BlobKind, idsOf } from '../../log/log.js';

// A blob is a CRC-32 of its id and of the rest, followed by Brotli. Node runs Brotli off the main thread.
// A *plain* blob has its content as it is. That is for hashes, which hardly shrink, and are read for all of history at once.

const CHECKSUM_BYTES = 4;
const CHUNK_BYTES = 256 * 1024;
/** Less than this is inflated sooner than another thread can be asked to. */
const SMALL_BYTES = 8 * 1024;

/** A blob that is not there, or whose checksum is wrong. It may only have been replaced by another server. */
export class BadBlob extends Error {
  constructor(readonly id: number) {
    super(`The blob ${id} is missing or damaged.`);
  }
}

/** For `catch`: gives the error in the place of the content. */
export const orBadBlob = (error: unknown) => (error instanceof BadBlob ? error : Promise.reject(error));

/** Brotli's levels. From the first to the last, prose takes four times as long, and becomes an eighth smaller. */
export const QUALITY = { quick: 2, data: 4, prose: 6 };

function withChecksum(name: string, payload: Buffer): Buffer {
  const bytes = Buffer.concat([Buffer.alloc(CHECKSUM_BYTES), payload]);
  bytes.writeUInt32LE(crc32(payload, crc32(name)));
  return bytes;
}

function payloadOf(id: number, name: string, bytes: Buffer | null | undefined): Buffer {
  if (!bytes || bytes.length < CHECKSUM_BYTES) throw new BadBlob(id);
  const payload = bytes.subarray(CHECKSUM_BYTES);
  if (bytes.readUInt32LE() !== crc32(payload, crc32(name))) throw new BadBlob(id);
  return payload;
}

/** Ids are random, so that servers need not agree on them, and a restored store does not use one again. */
export function newId(kind: BlobKind): number {
  const [from, until] = idsOf(kind);
  return from + randomInt(1, (until - from) / 2);
}

export async function toBlob(content: Buffer, id = newId('part'), quality = QUALITY.data): Promise<Blob> {
  const compressed = await promisify(brotliCompress)(content, {
    // Each chunk of output is one more trip to the thread pool, and waits for a turn of the event loop.
    chunkSize: Math.floor(content.length / 2) + constants.Z_DEFAULT_CHUNK,
    params: { [constants.BROTLI_PARAM_QUALITY]: quality, [constants.BROTLI_PARAM_SIZE_HINT]: content.length },
  });
  return { id, bytes: withChecksum(`${id}`, compressed) };
}

/** @param size Of its content, if that is known. It is then inflated in one step. */
export async function fromBlob(
  id: number,
  bytes: Buffer | null | undefined,
  size = CHUNK_BYTES,
): Promise<Buffer> {
  const payload = payloadOf(id, `${id}`, bytes);
  if (payload.length < SMALL_BYTES && size <= CHUNK_BYTES) return Buffer.from(brotliDecompressSync(payload));
  const content = await promisify(brotliDecompress)(payload, { chunkSize: size + constants.Z_MIN_CHUNK });
  // A small result is a view of a whole chunk, which a cache would keep alive.
  return content.length < size ? Buffer.from(content) : content;
}

/** @param kind Goes into its checksum, so that only a reader who names the same kind takes it. */
export function toPlainBlob(content: Buffer, id: number, kind = 'plain'): Blob {
  return { id, bytes: withChecksum(`${id} ${kind}`, content) };
}

/** Gives a view of `bytes`. */
export async function fromPlainBlob(
  id: number,
  bytes: Buffer | null | undefined,
  kind = 'plain',
): Promise<Buffer> {
  return payloadOf(id, `${id} ${kind}`, bytes);
}

export function toWords(numbers: readonly number[]): Buffer {
  const bytes = Buffer.allocUnsafe(numbers.length * 4);
  for (let at = 0; at < numbers.length; at++) bytes.writeInt32LE(numbers[at] as number, at * 4);
  return bytes;
}
