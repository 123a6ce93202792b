import { randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { pipeline } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { createGunzip } from 'node:zlib';
import { now } from '../../core/time.js';

/** A pipe may never end, so only this much of it is read before the import begins. */
const READ_AHEAD_MS = 1000;
const READ_AHEAD_BYTES = 64 * 1024 * 1024;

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
  read(onBytes: (bytes: number) => void): AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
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

export const isGzip = (path: string) => /\.gz$/i.test(path);

/** The bytes of a file between two offsets, unpacked if it is a `.gz` file. */
export async function* readRange(
  path: string,
  start: number,
  end: number,
  onBytes?: (bytes: number) => void,
): AsyncGenerator<Uint8Array> {
  if (end <= start) return;
  const file = createReadStream(path, { start, end: end - 1, highWaterMark: 256 * 1024 });
  let counted = 0;
  for await (const chunk of isGzip(path)
    ? pipeline(file, createGunzip({ chunkSize: 256 * 1024 }), () => {})
    : file) {
    onBytes?.(file.bytesRead - counted);
    counted = file.bytesRead;
    yield chunk;
  }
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
    preview: () => readRange(path, 0, bytes),
    read: (onBytes) => readRange(path, 0, bytes, onBytes),
    close() {},
  };
}
