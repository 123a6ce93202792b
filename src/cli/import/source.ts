import { randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { now } from '../../core/time.js';

/** A pipe may never end, so only this much of it is read before the import begins. */
const READ_AHEAD_MS = 1000;
const READ_AHEAD_BYTES = 64 * 1024 * 1024;

/** A file or a pipe. */
export interface Source {
  /** Stays the same when a file grows, moves or is renamed. Every pipe is new. */
  identity: string;
  /** Undefined for a pipe. */
  bytes?: number;
  /** When the end of {@link preview} was written, in microseconds since 1970. */
  writtenAt: number;
  /** As much as can be read without using it up: all of a file, the beginning of a pipe. */
  preview(): AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
  read(): AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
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
    async *read() {
      yield* ahead;
      for (let step = await next; !step.done; step = await chunks.next()) yield step.value;
    },
    close: () => stream.destroy(),
  };
}

/** Opens a path, or standard input for `-`. What is added to a file from now on is left for the next import. */
export async function openSource(path: string): Promise<Source> {
  if (path === '-') return openPipe(process.stdin);
  const stats = await stat(path, { bigint: true }).catch((error) => {
    throw error.code === 'ENOENT' ? new Error('There is no such file.') : error;
  });
  if (stats.isDirectory()) throw new Error('This is a folder. Name the files in it.');
  if (!stats.isFile()) return openPipe(createReadStream(path));
  const bytes = Number(stats.size);
  const read = () => (bytes > 0 ? createReadStream(path, { end: bytes - 1, highWaterMark: 256 * 1024 }) : []);
  return {
    identity: `${stats.ino} ${stats.birthtimeNs}`,
    bytes,
    writtenAt: Number(stats.mtimeNs / 1000n),
    preview: read,
    read,
    close() {},
  };
}
