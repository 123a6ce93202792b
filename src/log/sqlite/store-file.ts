import { closeSync, existsSync, mkdirSync, openSync, realpathSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { EventailError } from '../../core/errors.js';
import { Mutex } from '../../core/mutex.js';
import { Outage } from '../log.js';
import { whileBusy } from './busy.js';
import { Connection } from './connection.js';
import { checkFormat } from './format.js';
import { Keeper } from './keeper.js';

const WATCH_MS = 200;
/** A WAL of this size is copied into the main file. */
const CHECKPOINT_BYTES = 4 * 1024 * 1024;
/** More than this is copied by the keeper's process, so that the event loop goes on. */
const INLINE_CHECKPOINT_BYTES = 8 * 1024 * 1024;

const NOT_BUILT =
  'SQLite is not built for this Node. Allow the install script of better-sqlite3 and run "npm rebuild better-sqlite3", or use --store memory';

/** A lock of another program, and trouble with the disk. */
const OUTAGES = /^(?:SQLITE_(?:BUSY|IOERR|FULL|CORRUPT)|(?:EIO|ENOSPC|EDQUOT|ESTALE)$)/;

const TROUBLES = {
  detached:
    'its -wal or -shm file was deleted or replaced, and a reader keeps the server from making new ones',
  displaced: 'the file was moved, deleted or replaced while in use. Put it back, or restart the server',
  overwritten: 'the file or its -wal was overwritten while in use. Restart the server',
};

function refuse(path: string, error: unknown): EventailError {
  const { message, code = '' } = error as NodeJS.ErrnoException;
  const reason = /bindings file|NODE_MODULE_VERSION/.test(message) ? NOT_BUILT : message;
  const sentence = `Cannot use ${JSON.stringify(path)} as the store: ${reason}.`;
  return OUTAGES.test(code) ? new Outage(sentence) : new EventailError('STORE_UNAVAILABLE', sentence);
}

/** A store's files, for this process alone. It sees to it that a commit lies where the next start will look. */
export class StoreFile {
  /** Whether the last call of {@link secure} succeeded. */
  wasSecure = true;
  readonly #path: string;
  readonly #keeper: Keeper;
  readonly #watch: NodeJS.Timeout;
  /** The log and the meta store share the connection, and a long transaction spans several turns of the event loop. */
  readonly #commits = new Mutex();
  #connection: Connection | undefined;
  /** The keeper's checkpoint, while it is under way, and how many frames the WAL had when it began. */
  #copying: { done: Promise<void>; frames: number } | undefined;
  #closing: Promise<void> | undefined;

  private constructor(path: string, keeper: Keeper, connection: Connection) {
    this.#path = path;
    this.#keeper = keeper;
    this.#connection = connection;
    // Commits in a deleted WAL last only as long as this process, so they cannot wait for the next write.
    this.#watch = setInterval(() => this.secure().catch(() => {}), WATCH_MS).unref();
  }

  /** Opens the store, or creates it. */
  static async open(name: string): Promise<StoreFile> {
    let keeper: Keeper | undefined;
    let connection: Connection | undefined;
    try {
      mkdirSync(dirname(name), { recursive: true });
      // SQLite gives its WAL the mode of the main file.
      if (!existsSync(name)) closeSync(openSync(name, 'a', 0o600));
      const path = realpathSync(name);
      await whileBusy(() => checkFormat(path));
      keeper = new Keeper(path);
      await keeper.lock();
      connection = await whileBusy(() => new Connection(path));
      await keeper.hold();
      return new StoreFile(path, keeper, connection);
    } catch (error) {
      await keeper?.stop();
      connection?.close();
      throw refuse(name, error);
    }
  }

  /** It may be replaced at any `await`. */
  get connection(): Connection {
    if (this.#closing) throw new Error('The store is closed.');
    this.#connection ??= new Connection(this.#path);
    return this.#connection;
  }

  /** Resolves once the locks are held and all commits so far are in files that have their names. */
  async secure(): Promise<void> {
    try {
      do await this.#keeper.hold();
      while (this.#mend());
      this.wasSecure = true;
    } catch (error) {
      this.wasSecure = false;
      throw refuse(this.#path, error);
    }
  }

  /** Runs `work` as one transaction. Once this resolves, the commit may be acknowledged. */
  commit(
    work: (connection: Connection) => Iterable<unknown> | undefined,
    committed?: (connection: Connection) => void,
  ): Promise<void> {
    return this.#commits.run(async () => {
      await this.secure();
      const { connection } = this;
      await connection.transact(
        () => work(connection),
        () => committed?.(connection),
      );
      await this.secure();
    });
  }

  /** Copies a WAL that has grown into the main file. A failure does no harm: the commits are safe in the WAL. */
  async checkpoint(): Promise<void> {
    await this.#copying?.done;
    this.#beginCheckpoint();
    await this.#copying?.done;
  }

  /**
   * Like {@link checkpoint}, but small commits go on while the keeper copies a large one. The WAL starts again only
   * once all of it is copied, so a large commit that finds the last one still in it waits, or the WAL could grow for ever.
   */
  async checkpointBeside(): Promise<void> {
    const connection = this.#connection;
    if (!connection || this.#closing) return;
    const { frames, copied } = connection.walState();
    const grownBytes = (frames - (this.#copying?.frames ?? copied)) * connection.pageSize;
    if (grownBytes > INLINE_CHECKPOINT_BYTES && (this.#copying || copied > 0)) await this.checkpoint();
    else if (frames * connection.pageSize >= CHECKPOINT_BYTES) this.#beginCheckpoint();
  }

  /** Empties the WAL, unless a commit is under way, a backup is reading, or there is too much to copy in one turn. */
  emptyWal(): boolean {
    const { connection } = this;
    const { frames, copied } = connection.walState();
    if ((frames - copied) * connection.pageSize > INLINE_CHECKPOINT_BYTES) return false;
    return (
      !connection.db.inTransaction && connection.condition() === 'intact' && connection.checkpoint('TRUNCATE')
    );
  }

  close(): Promise<void> {
    // `#close` uses the connection before its first await, and so before this field is set.
    this.#closing ??= this.#close();
    return this.#closing;
  }

  async #close(): Promise<void> {
    clearInterval(this.#watch);
    try {
      this.#mend();
    } catch {
      // While the keeper has the store open, SQLite closes without touching the files.
      this.#connection?.close();
    }
    await this.#copying?.done;
    await this.#keeper.stop();
    this.#connection?.close();
  }

  /** A small one has ended when this returns. */
  #beginCheckpoint(): void {
    if (this.#copying) return;
    try {
      const { connection } = this;
      const { frames, copied } = connection.walState();
      if ((frames - copied) * connection.pageSize > INLINE_CHECKPOINT_BYTES) {
        const end = () => {
          this.#copying = undefined;
        };
        this.#copying = { done: this.#keeper.checkpoint().then(end, end), frames };
      } else if (frames * connection.pageSize >= CHECKPOINT_BYTES) connection.checkpoint('PASSIVE');
    } catch {
      // The disk may have room next time.
    }
  }

  /** Returns whether it had to start a new WAL, and throws if the files cannot take a commit. */
  #mend(): boolean {
    const { connection } = this;
    const condition = connection.condition();
    if (condition === 'intact') return false;
    // The open descriptors still reach the files, whatever became of their names.
    if (condition === 'displaced') connection.checkpoint('PASSIVE');
    if (condition !== 'detached' || !connection.checkpoint('TRUNCATE')) throw new Error(TROUBLES[condition]);
    connection.close();
    this.#connection = undefined;
    for (const suffix of ['-wal', '-shm']) rmSync(this.#path + suffix, { force: true });
    this.#keeper.forgetWal();
    this.#connection = new Connection(this.#path);
    return true;
  }
}
