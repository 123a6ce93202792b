import { hash } from 'node:crypto';
import { open } from 'node:fs/promises';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { QUIET } from '../../ingest/sessions/transcript.js';
import { printable } from '../../render/terminal.js';
import type { EventsEndpoint } from '../events-endpoint.js';
import { type Checkpoint, Checkpoints } from './checkpoints.js';
import type { FileImport } from './file.js';
import { type Input, type InputFile, inputsOf } from './inputs.js';
import { complain, ImportJob, type ImportOptions } from './job.js';
import { clearProgress, type Progress } from './progress.js';
import { isPlain, readRange } from './source.js';

// Files are polled. The systems' own notifications miss changes on network drives and in containers, and run out
// in large trees.

const POLL_MS = 250;
/** A look at a large folder takes a while, so the pause after it is at least this many times as long. */
const PAUSE_FACTOR = 20;
const SAVE_MS = 2000;
const TAIL_BYTES = 1024;
const OPEN_FILES = 64;

async function tailOf(path: string, end: number): Promise<string> {
  const file = await open(path);
  try {
    const length = Math.min(end, TAIL_BYTES);
    const { buffer, bytesRead } = await file.read(Buffer.alloc(length), 0, length, end - length);
    return hash('sha256', buffer.subarray(0, bytesRead)).slice(0, 16);
  } finally {
    await file.close();
  }
}

const isQuiet = ({ modifiedMs }: InputFile, atMs: number) => atMs - modifiedMs > QUIET / 1000;

/** Imports what is added to a file, or to the files of a folder. */
class Follower {
  readonly job: ImportJob;
  #checkpoints: Checkpoints | undefined;
  /** The checkpoints whose events the server has yet to acknowledge. */
  readonly #pending = new Map<string, Checkpoint>();
  #savedAt = Date.now();
  #canSave = true;
  /** The files that have changed lately. Any other is read from its beginning when it grows. */
  readonly #open = new LRUCache<string, FileImport>({ max: OPEN_FILES });

  constructor(
    private readonly input: Input,
    endpoint: EventsEndpoint,
    options: ImportOptions,
    private readonly signal: AbortSignal,
  ) {
    this.job = new ImportJob(input, endpoint, options);
    this.job.uploader.patienceMs = Number.POSITIVE_INFINITY;
  }

  /** Imports all that is new. Returns how long it took to look for that, in milliseconds. */
  async poll(): Promise<number> {
    const checkpoints = await this.#loadCheckpoints();
    const startedAt = performance.now();
    const files = inputsOf([this.input.name], () => {}).flatMap((input) => input.files);
    const due = files.filter((file) => {
      const last = checkpoints.get(resolve(file.name));
      const isSame = last?.bytes === file.bytes && last.modifiedMs === file.modifiedMs;
      return file.bytes > 0 && (!isSame || (!isQuiet(file, last.readMs) && isQuiet(file, Date.now())));
    });
    const lookMs = performance.now() - startedAt;
    const progress = this.job.progressOver(due.reduce((sum, { bytes }) => sum + bytes, 0));
    for (const file of due) {
      if (this.signal.aborted) break;
      const path = resolve(file.name);
      const { bytes, modifiedMs } = file;
      // A file that cannot be read is tried again when it changes.
      const failed = { bytes, modifiedMs, tail: '', readMs: Number.MAX_SAFE_INTEGER };
      this.#pending.set(path, failed);
      const isRead = await this.job.attempt(file, () =>
        this.#read(file, path, checkpoints.get(path), progress),
      );
      if (!isRead) this.#open.delete(path);
      if (Date.now() - this.#savedAt > SAVE_MS) await this.#commit(checkpoints);
    }
    await this.#commit(checkpoints);
    clearProgress();
    return lookMs;
  }

  /** A server with another store has none of what was sent before. */
  async #loadCheckpoints(): Promise<Checkpoints> {
    const { uploader } = this.job;
    if (!this.#checkpoints) await uploader.greet();
    if (!this.#checkpoints || this.#checkpoints.storeId !== uploader.storeId) {
      this.#checkpoints = new Checkpoints(uploader.storeId, resolve(this.input.name));
      this.#open.clear();
    }
    return this.#checkpoints;
  }

  async #read(
    file: InputFile,
    path: string,
    last: Checkpoint | undefined,
    progress: Progress,
  ): Promise<void> {
    const { bytes, modifiedMs } = file;
    const readMs = Date.now();
    const tail = await tailOf(path, bytes);
    const hasGrown =
      last && isPlain(path) && last.bytes <= bytes && (await tailOf(path, last.bytes)) === last.tail;
    const start = hasGrown ? last.bytes : 0;
    let reading = hasGrown ? this.#open.get(path) : undefined;
    if (!reading) {
      reading = this.job.begin(file, await file.open());
      reading.isReplay = true;
      for await (const chunk of readRange(path, 0, start)) await reading.push(chunk);
      if (hasGrown) await reading.settle(last.readMs * 1000);
      reading.isReplay = false;
    }
    progress.add(start);
    for await (const chunk of readRange(path, start, bytes, progress.add)) await reading.push(chunk);
    await reading.settle(readMs * 1000);
    if (isQuiet(file, readMs)) this.#open.delete(path);
    else this.#open.set(path, reading);
    this.#pending.set(path, { bytes, modifiedMs, tail, readMs });
  }

  async #commit(checkpoints: Checkpoints): Promise<void> {
    if (this.#pending.size === 0) return;
    const { uploader } = this.job;
    await uploader.finish();
    if (uploader.storeId === checkpoints.storeId)
      for (const [path, checkpoint] of this.#pending) checkpoints.set(path, checkpoint);
    this.#pending.clear();
    this.#savedAt = Date.now();
    try {
      if (this.#canSave) checkpoints.save();
    } catch (error) {
      this.#canSave = false;
      console.error(printable(`The next import will begin anew: ${(error as Error).message}`));
    }
  }
}

/** Imports the inputs, and then whatever is added to them, until the signal is given. */
export async function follow(
  inputs: Input[],
  endpoint: EventsEndpoint,
  options: ImportOptions,
  signal: AbortSignal,
): Promise<void> {
  const other = inputs.find(({ isFolder, files }) => !isFolder && !files[0]?.modifiedMs);
  if (other) return complain(`${other.name}: There is no such file or folder to follow.`);
  const followers = inputs.map((input) => new Follower(input, endpoint, options, signal));
  for (const follower of followers) {
    await follower.poll();
    follower.job.report(!signal.aborted);
  }
  if (signal.aborted) return;
  console.error('Following. Stop with Ctrl-C.');
  while (!signal.aborted) {
    let lookMs = 0;
    for (const follower of followers) lookMs += await follower.poll();
    await sleep(Math.max(POLL_MS, lookMs * PAUSE_FACTOR), undefined, { signal }).catch(() => {});
  }
  for (const { job } of followers) job.report();
}
