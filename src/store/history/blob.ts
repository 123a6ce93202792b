import { randomInt } from 'node:crypto';
import { promisify } from 'node:util';
import { brotliCompress, brotliDecompress, constants, crc32 } from 'node:zlib';
import { type Blob, type BlobKind, idsOf } from '../../log/log.js';

// A blob is a CRC-32 of its id and of the rest, followed by Brotli. Node runs Brotli off the main thread.

const CHECKSUM_BYTES = 4;
const CHUNK = { chunkSize: 256 * 1024 };

/** A blob that is not there, or whose checksum is wrong. It may only have been replaced by another server. */
export class BadBlob extends Error {
  constructor(readonly id: number) {
    super(`The blob ${id} is missing or damaged.`);
  }
}

/** For `catch`: gives the error in the place of the content. */
export const orBadBlob = (error: unknown) => (error instanceof BadBlob ? error : Promise.reject(error));

const checksum = (id: number, compressed: Buffer) => crc32(compressed, crc32(String(id)));

/** Ids are random, so that servers need not agree on them, and a restored store does not use one again. */
export function newId(kind: BlobKind): number {
  const [from, until] = idsOf(kind);
  return from + randomInt(1, (until - from) / 2);
}

export async function toBlob(content: Buffer, id = newId('part')): Promise<Blob> {
  const compressed = await promisify(brotliCompress)(content, {
    params: { [constants.BROTLI_PARAM_QUALITY]: 4, [constants.BROTLI_PARAM_SIZE_HINT]: content.length },
  });
  const bytes = Buffer.concat([Buffer.alloc(CHECKSUM_BYTES), compressed]);
  bytes.writeUInt32LE(checksum(id, compressed));
  return { id, bytes };
}

export async function fromBlob(id: number, bytes: Buffer | null | undefined): Promise<Buffer> {
  if (!bytes || bytes.length < CHECKSUM_BYTES) throw new BadBlob(id);
  const compressed = bytes.subarray(CHECKSUM_BYTES);
  if (bytes.readUInt32LE() !== checksum(id, compressed)) throw new BadBlob(id);
  const content = await promisify(brotliDecompress)(compressed, CHUNK);
  // A small result is a view of a whole chunk, which a cache would keep alive.
  return content.length < CHUNK.chunkSize ? Buffer.from(content) : content;
}

export function toWords(numbers: readonly number[]): Buffer {
  const bytes = Buffer.allocUnsafe(numbers.length * 4);
  for (let at = 0; at < numbers.length; at++) bytes.writeInt32LE(numbers[at] as number, at * 4);
  return bytes;
}
