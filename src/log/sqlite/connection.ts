import { closeSync, fdatasync, fstatSync, openSync, readSync, statSync } from 'node:fs';
import { promisify } from 'node:util';
import Database from 'better-sqlite3';
import { isBusy } from './busy.js';
import { setUp } from './format.js';

/** How long a piece of long work may hold the event loop. */
export const SLICE_MS = 5;

const BUSY_MS = 10;

const DURABLE = 'PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON';

// Only a checkpoint can be kept waiting, by a backup that is reading, and the server must not stand still for it.
// The read at the end makes SQLite open the WAL.
const SERVING = `
  PRAGMA journal_mode = WAL;
  PRAGMA journal_size_limit = ${64 * 1024 * 1024};
  PRAGMA wal_autocheckpoint = 0;
  SELECT 1 FROM log;
  PRAGMA busy_timeout = ${BUSY_MS}`;

// From "Database File Format" and "WAL-mode File Format" at sqlite.org. A frame is one page in the WAL.
const FILE_SIGNATURE = 20;
const WAL_HEADER = 32;
const FRAME_HEADER = 24;

function read(descriptor: number, offset: number, length: number): Buffer {
  // Every commit reads several times, and memory from the pool costs a fraction of a new allocation.
  const bytes = Buffer.allocUnsafe(length).fill(0);
  readSync(descriptor, bytes, 0, length, offset);
  return bytes;
}

/** A file that is held open, so that it can be told from another that has taken its name. */
class OpenFile {
  readonly descriptor: number;
  readonly #inode: bigint;

  constructor(readonly path: string) {
    this.descriptor = openSync(path, 'r+');
    this.#inode = fstatSync(this.descriptor, { bigint: true }).ino;
  }

  get inPlace(): boolean {
    return statSync(this.path, { bigint: true, throwIfNoEntry: false })?.ino === this.#inode;
  }
}

export interface WalState {
  frames: number;
  /** How many of the frames a checkpoint has copied into the main file. */
  copied: number;
  /** It changes whenever the WAL starts again from its first frame. */
  salt: Buffer;
  lastChecksum: number | undefined;
}

/**
 * - `detached`: the WAL or its index has lost its name. What it holds can still be saved.
 * - `displaced`: the main file has lost its name.
 * - `overwritten`: another program has written over one of the files, and a checkpoint would do harm.
 */
export type Condition = 'intact' | 'detached' | 'displaced' | 'overwritten';

/** One connection to a store, and a direct view of the three files that it has open. */
export class Connection {
  readonly db: Database.Database;
  readonly pageSize: number;
  readonly #files: OpenFile[] = [];
  readonly #main: OpenFile;
  readonly #wal: OpenFile;
  readonly #index: OpenFile;
  readonly #signature: Buffer;
  readonly #statements = new Map<string, Database.Statement>();
  #isLockedOut = false;

  constructor(path: string) {
    this.db = new Database(path, { fileMustExist: true, timeout: 0 });
    try {
      setUp(this.db.exec(DURABLE));
      this.db.exec(SERVING);
      this.pageSize = this.db.pragma('page_size', { simple: true }) as number;
      for (const suffix of ['', '-wal', '-shm']) this.#files.push(new OpenFile(path + suffix));
      [this.#main, this.#wal, this.#index] = this.#files as [OpenFile, OpenFile, OpenFile];
      this.#signature = read(this.descriptor, 0, FILE_SIGNATURE);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** The main file's. */
  get descriptor(): number {
    return this.#main.descriptor;
  }

  prepare<Row = unknown>(sql: string): Database.Statement<unknown[], Row> {
    if (!this.#statements.has(sql)) this.#statements.set(sql, this.db.prepare(sql));
    return this.#statements.get(sql) as Database.Statement<unknown[], Row>;
  }

  /** Runs several reads under one lock. Each would otherwise spend half its time on taking that. */
  reading<T>(read: () => T): T {
    if (this.db.inTransaction) return read();
    this.prepare('BEGIN').run();
    try {
      return read();
    } finally {
      if (this.db.inTransaction) this.prepare('COMMIT').run();
    }
  }

  /** Returns whether no reader was in the way. `TRUNCATE` also empties the WAL. */
  checkpoint(mode: 'PASSIVE' | 'TRUNCATE'): boolean {
    return this.db.pragma(`wal_checkpoint(${mode})`, { simple: true }) === 0;
  }

  /**
   * Runs `work` as one transaction, and lets other turns run between its steps if it takes long.
   * Reads on this connection see what it has written so far.
   */
  async transact(work: () => Iterable<unknown> | undefined, committed: () => void): Promise<void> {
    const { db } = this;
    let cacheSize: unknown;
    this.#begin();
    try {
      let end = performance.now() + SLICE_MS;
      for (const _ of work() ?? []) {
        if (performance.now() < end) continue;
        // With a small cache SQLite writes as it goes, and with this sync little is left for the COMMIT.
        cacheSize ??= db.pragma('cache_size', { simple: true });
        db.pragma('cache_size = -1000');
        await promisify(fdatasync)(this.#wal.descriptor);
        if (!db.inTransaction) throw new Error('The transaction was rolled back.');
        end = performance.now() + SLICE_MS;
      }
      this.prepare('COMMIT').run();
      committed();
    } finally {
      if (db.inTransaction) db.exec('ROLLBACK');
      if (cacheSize && db.open) db.pragma(`cache_size = ${cacheSize}`);
    }
  }

  walState(): WalState {
    const bytes = read(this.#index.descriptor, 0, 100);
    const words = new Uint32Array(bytes.buffer, bytes.byteOffset, 25);
    return {
      frames: words[4] ?? 0,
      lastChecksum: words[6],
      salt: bytes.subarray(32, 40),
      copied: words[24] ?? 0,
    };
  }

  /** The numbers of the pages that were written after the WAL had this state. */
  *pagesSince(before: WalState): Generator<number> {
    const { frames, salt } = this.walState();
    for (let frame = salt.equals(before.salt) ? before.frames : 0; frame < frames; frame++) {
      yield this.#frameHeader(frame).readUInt32BE();
    }
  }

  condition(): Condition {
    const { frames, salt, lastChecksum } = this.walState();
    const walIsWhole =
      frames === 0 ||
      (read(this.#wal.descriptor, 16, 8).equals(salt) &&
        this.#frameHeader(frames - 1).readUInt32BE(16) === lastChecksum);
    if (!walIsWhole || !read(this.descriptor, 0, FILE_SIGNATURE).equals(this.#signature))
      return 'overwritten';
    if (!this.#main.inPlace) return 'displaced';
    return this.#wal.inPlace && this.#index.inPlace ? 'intact' : 'detached';
  }

  close(): void {
    this.db.close();
    for (const { descriptor } of this.#files.splice(0)) closeSync(descriptor);
  }

  /** While another program has the write lock, only the first commit waits for it, since waiting blocks the process. */
  #begin(): void {
    const wasLockedOut = this.#isLockedOut;
    try {
      this.prepare('BEGIN IMMEDIATE').run();
      this.#isLockedOut = false;
    } catch (error) {
      this.#isLockedOut = isBusy(error);
      throw error;
    } finally {
      if (this.#isLockedOut !== wasLockedOut) this.db.pragma(`busy_timeout = ${wasLockedOut ? BUSY_MS : 0}`);
    }
  }

  #frameHeader(frame: number): Buffer {
    return read(this.#wal.descriptor, WAL_HEADER + frame * (FRAME_HEADER + this.pageSize), FRAME_HEADER);
  }
}
