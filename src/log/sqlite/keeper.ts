import { closeSync, openSync, readFileSync, statSync, truncateSync } from 'node:fs';
import { SqlProcess } from './sql-process.js';

const USER_VERSION_OFFSET = 60;
const TAKE_LOCK = 'PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE; PRAGMA locking_mode = EXCLUSIVE; COMMIT';
const SOLE_ACCESS = 'PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; ROLLBACK';
const ATTACH = 'PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; SELECT 1 FROM log';

const hasCode = (error: unknown, code: string) => (error as { code?: string }).code === code;

async function unlessBusy(work: Promise<void>, who: string): Promise<void> {
  try {
    await work;
  } catch (error) {
    if (!hasCode(error, 'SQLITE_BUSY')) throw error;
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
  readonly #path: string;
  readonly #lockPath: string;
  #process = new SqlProcess();
  /** The process that has taken the lock file. */
  #locked: SqlProcess | undefined;
  #holding: Promise<void> | undefined;
  #stopped = false;

  constructor(path: string) {
    this.#path = path;
    this.#lockPath = `${path}-lock`;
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
    await unlessBusy(this.#process.exec(this.#path, SOLE_ACCESS), ', or another program does');
    await this.#process.close(this.#path);
    await this.#process.exec(this.#lockPath, `PRAGMA user_version = ${mark}`);
  }

  /** Resolves once both locks are held. If the process was killed, it starts another. */
  hold(): Promise<void> {
    if (!this.#process.running && !this.#stopped) {
      this.#process = new SqlProcess();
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
    return this.#process.exec(this.#path, 'PRAGMA wal_checkpoint(PASSIVE)');
  }

  stop(): Promise<void> {
    this.#stopped = true;
    return this.#process.stop();
  }

  async #attach(): Promise<void> {
    if (this.#locked !== this.#process) await this.#takeLockFile();
    await this.#process.close(this.#path);
    await this.#process.exec(this.#path, ATTACH);
  }

  async #takeLockFile(): Promise<void> {
    const child = this.#process;
    const take = async () => {
      closeSync(openSync(this.#lockPath, 'a', 0o600));
      await child.close(this.#lockPath);
      await unlessBusy(child.exec(this.#lockPath, TAKE_LOCK), '');
    };
    await take().catch((error) => {
      if (!hasCode(error, 'SQLITE_NOTADB')) throw error;
      truncateSync(this.#lockPath);
      return take();
    });
    this.#locked = child;
  }
}
