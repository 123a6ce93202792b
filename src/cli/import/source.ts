import { randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { pipeline } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { createGunzip } from 'node:zlib';
import { Decompress } from 'fzstd';
import { now } from '../../core/time.js';
import type { JsonRecord } from '../../ingest/jsonl/record-splitter.js';
import { csvRows, exportedRows, parquetRows } from './tables.js';

/** A pipe may never end, so only this much of it is read before the import begins. */
const READ_AHEAD_MS = 1000;
const READ_AHEAD_BYTES = 64 * 1024 * 1024;

/** Some bytes of a text, or some rows of a table. */
export type Chunk = Uint8Array | JsonRecord[];

/** A file or a pipe. */
export interface Source {
  /** The absolute path, if it is one file. */
  path?: string;
  /** Stays the same when a file grows, moves or is renamed. Every pipe is new. */
  identity: string;
  /** Undefined for a pipe. */
  bytes?: number;
  /** When the end of {@link preview} was written, in microseconds since 1970. */
  writtenAt: number;
  /** As much as can be read without using it up: all of a file, the beginning of a pipe. */
  preview(): AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
  /** `onBytes` is told how many more of its bytes have been read. */
  read(onBytes: (bytes: number) => void): AsyncIterable<Chunk> | Iterable<Chunk>;
  /** Ends a {@link read} that is waiting for more. */
  close(): void;
}

async function openPipe(stream: NodeJS.ReadStream | ReturnType<typeof createReadStream>): Promise<Source> {
  const chunks: AsyncIterator<Uint8Array, undefined> = stream[Symbol.asyncIterator]();
  const ahead: Uint8Array[] = [];
  let next = chunks.next();
  await next;
  let writtenAt = now();
  const timeUp = sleep(READ_AHEAD_MS, undefined, { ref: false });
  for (let bytes = 0; bytes < READ_AHEAD_BYTES; next = chunks.next()) {
    const chunk = (await Promise.race([next, timeUp]))?.value;
    if (!chunk) break;
    ahead.push(chunk);
    bytes += chunk.length;
    writtenAt = now();
  }
  // Closing early fails this read, perhaps before anything awaits it.
  next.catch(() => {});
  return {
    identity: randomUUID(),
    writtenAt,
    preview: () => ahead,
    async *read(onBytes) {
      onBytes(ahead.reduce((sum, chunk) => sum + chunk.length, 0));
      yield* ahead;
      for (let step = await next; !step.done; step = await chunks.next()) {
        onBytes(step.value.length);
        yield step.value;
      }
    },
    close: () => stream.destroy(),
  };
}

const PACKED = /\.(?:gz|zst)$/i;
const CSV = /\.csv(?:\.gz|\.zst)?$/i;
const PARQUET = /\.parquet$/i;
const CHUNK_BYTES = 256 * 1024;

/** Whether a file can be read from the middle, so that only what is added to it needs reading. */
export const isPlain = (path: string) => ![PACKED, CSV, PARQUET].some((ending) => ending.test(path));

/** Node.js 20 has no Zstandard of its own. */
async function* unzstd(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const unpacked: Uint8Array[] = [];
  const stream = new Decompress((chunk) => unpacked.push(chunk.slice()));
  for await (const chunk of chunks) {
    stream.push(chunk);
    yield* unpacked.splice(0);
  }
  stream.push(new Uint8Array(), true);
  yield* unpacked;
}

/** The bytes of a file between two offsets, unpacked if it is a `.gz` or `.zst` file. */
async function* readBytes(
  path: string,
  start: number,
  end: number,
  onBytes?: (bytes: number) => void,
): AsyncGenerator<Uint8Array> {
  if (end <= start) return;
  const file = createReadStream(path, { start, end: end - 1, highWaterMark: CHUNK_BYTES });
  let chunks: AsyncIterable<Uint8Array> = file;
  if (/\.gz$/i.test(path)) chunks = pipeline(file, createGunzip({ chunkSize: CHUNK_BYTES }), () => {});
  else if (/\.zst$/i.test(path)) chunks = unzstd(file);
  let counted = 0;
  try {
    for await (const chunk of chunks) {
      onBytes?.(file.bytesRead - counted);
      counted = file.bytesRead;
      yield chunk;
    }
  } catch (error) {
    if (chunks === file || 'syscall' in (error as Error)) throw error;
    throw new Error(`This cannot be unpacked, and may be cut off: ${(error as Error).message}.`);
  }
}

/** What a file holds between two offsets. Unless it {@link isPlain}, they must be its ends. */
export async function* readRange(
  path: string,
  start: number,
  end: number,
  onBytes?: (bytes: number) => void,
): AsyncGenerator<Chunk> {
  if (end <= start) return;
  if (PARQUET.test(path)) yield* exportedRows(parquetRows(path, onBytes));
  else if (CSV.test(path)) yield* exportedRows(csvRows(readBytes(path, start, end, onBytes)));
  else yield* readBytes(path, start, end, onBytes);
}

/** Opens a path, or standard input for `-`. What is added to a file from now on is left for the next import. */
export async function openSource(path: string): Promise<Source> {
  if (path === '-') return openPipe(process.stdin);
  const stats = await stat(path, { bigint: true }).catch((error) => {
    throw error.code === 'ENOENT' ? new Error('There is no such file.') : error;
  });
  if (!stats.isFile()) return openPipe(createReadStream(path));
  const bytes = Number(stats.size);
  return {
    path: resolve(path),
    identity: `${stats.ino} ${stats.birthtimeNs}`,
    bytes,
    writtenAt: Number(stats.mtimeNs / 1000n),
    preview: () => readBytes(path, 0, bytes),
    read: (onBytes) => readRange(path, 0, bytes, onBytes),
    close() {},
  };
}
