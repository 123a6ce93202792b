import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readFileSync, statSync, truncateSync } from 'node:fs';
import { isBusy, whileBusy } from './busy.js';
import { type RemoteConnection, SqlProcess } from './sql-process.js';

const USER_VERSION_OFFSET = 60;
const TAKE_LOCK = 'PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE; PRAGMA locking_mode = EXCLUSIVE; COMMIT';
const SOLE_ACCESS = 'PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; ROLLBACK';
const ATTACH = 'PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; SELECT 1 FROM log';
const READ = 'SELECT 1 FROM log';

const remote = (path: string, readonly = false): RemoteConnection => ({
  connection: randomUUID(),
  path,
  readonly,
});

async function unlessBusy(work: Promise<void>, who: string): Promise<void> {
  try {
    await work;
  } catch (error) {
    if (!isBusy(error)) throw error;
    throw new Error(`another Eventail server has it open${who}. Stop that one, or share a PostgreSQL store`);
  }
}

/**
 * Holds a store's locks in a child process. On POSIX systems, a process that closes any descriptor of a file
 * loses all its locks on that file, so a program that embeds the server would drop them just by reading the store.
 *
 * There are two. One is on the `-lock` file, and keeps a second server out while backups can still read. The other
 * is SQLite's shared lock on the store, without which the next program to close the store would delete its WAL.
 */
export class Keeper {
  readonly #lockPath: string;
  readonly #lockFile: RemoteConnection;
  readonly #store: RemoteConnection;
  /** A store's last connection copies the WAL into it on closing, also if that does harm. One that only reads cannot. */
  readonly #reader: RemoteConnection;
  #process = SqlProcess.take();
  /** The process that has taken the lock file. */
  #locked: SqlProcess | undefined;
  #holding: Promise<void> | undefined;
  #stopping: Promise<void> | undefined;

  constructor(path: string) {
    this.#lockPath = `${path}-lock`;
    this.#lockFile = remote(this.#lockPath);
    this.#store = remote(path);
    this.#reader = remote(path, true);
  }

  /**
   * Call it before this process connects to the store. A lock file that was deleted or replaced says nothing of a
   * server that still holds the old one. So a lock file is trusted only if it holds its own inode number, which is
   * written there once its holder has been alone with the store.
   */
  async lock(): Promise<void> {
    await this.#takeLockFile();
    const mark = Number(statSync(this.#lockPath, { bigint: true }).ino % 0x7fffffffn) + 1;
    const bytes = readFileSync(this.#lockPath);
    if (bytes.length > 0 && bytes.readUInt32BE(USER_VERSION_OFFSET) === mark) return;
    await unlessBusy(this.#exec(this.#store, SOLE_ACCESS), ', or another program does');
    await this.#process.close(this.#store);
    await this.#exec(this.#lockFile, `PRAGMA user_version = ${mark}`);
  }

  /** Resolves once both locks are held. If the process was killed, it starts another. */
  hold(): Promise<void> {
    if (!this.#process.running && !this.#stopping) {
      this.#process = SqlProcess.take();
      this.#holding = undefined;
    }
    this.#holding ??= this.#attach().catch((error) => {
      this.#holding = undefined;
      throw error;
    });
    return this.#holding;
  }

  /** Call it when the store has a new WAL, so that the next `hold` opens that one. */
  forgetWal(): void {
    this.#holding = undefined;
  }

  /** Copies the WAL into the store, as far as no reader is in the way. */
  checkpoint(): Promise<void> {
    return this.#exec(this.#store, 'PRAGMA wal_checkpoint(PASSIVE)');
  }

  stop(): Promise<void> {
    this.#stopping ??= this.#process.release([this.#store, this.#reader, this.#lockFile]);
    return this.#stopping;
  }

  #exec(connection: RemoteConnection, sql: string, child = this.#process): Promise<void> {
    return whileBusy(() => {
      if (this.#stopping) throw new Error('it is closed');
      return child.exec(connection, sql);
    });
  }

  async #attach(): Promise<void> {
    if (this.#locked !== this.#process) await this.#takeLockFile();
    await this.#process.close(this.#store);
    await this.#process.close(this.#reader);
    await this.#exec(this.#store, ATTACH);
    await this.#exec(this.#reader, READ);
  }

  async #takeLockFile(): Promise<void> {
    const child = this.#process;
    const take = async () => {
      closeSync(openSync(this.#lockPath, 'a', 0o600));
      await child.close(this.#lockFile);
      await unlessBusy(this.#exec(this.#lockFile, TAKE_LOCK, child), '');
    };
    await take().catch((error) => {
      if (error.code !== 'SQLITE_NOTADB') throw error;
      truncateSync(this.#lockPath);
      return take();
    });
    this.#locked = child;
  }
}
