import { fstatSync, fsyncSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Connection, SLICE_MS, type WalState } from './connection.js';
import { Pages } from './pages.js';
import type { StoreFile } from './store-file.js';

const RETRY_MS = 1000;
/** An erasure waits for a sweep that has at most this much left. A longer one would hold up other writes. */
const AWAITED_SWEEP_BYTES = 128 * 1024 * 1024;

/**
 * Removes what is left of erased rows. `secure_delete` zeroes a row where it lies, but SQLite also moves rows
 * between pages, and their old bytes stay in parts of those pages where a later delete does not look. VACUUM would
 * rewrite the whole file. This empties the WAL, then zeroes the unused parts of each page that the commit wrote.
 *
 * Other programs, such as the one that made a backup, leave old bytes anywhere. So it also sweeps the whole file in
 * the background: once after opening it, and again whenever another program has written. All work is done in slices.
 */
export class Wiper {
  /** Whether erased text may remain. The column `log.unwiped` remembers it across a crash. */
  pending: boolean;
  readonly #file: StoreFile;
  readonly #written = new Set<number>();
  /** The next page of the sweep, if one is under way. */
  #sweep: number | undefined = 1;
  #lastSeen: { connection: Connection; dataVersion: unknown } | undefined;
  #timer: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(file: StoreFile) {
    this.#file = file;
    this.pending = Boolean(file.connection.prepare('SELECT unwiped FROM log').pluck().get());
    this.#slice();
  }

  /** Goes on with the sweep. Until now it would only have slowed the server's start. */
  resume(): void {
    this.#schedule(true);
  }

  /** Commits a change that deletes or moves rows, and wipes after it. What cannot be wiped now is tried again. */
  async commit(work: (connection: Connection) => void): Promise<void> {
    await this.#commit(work, true);
    await this.#wipeWhile(() => this.#written.size > 0 || this.#sweepBytes() <= AWAITED_SWEEP_BYTES);
  }

  /**
   * For a change that erases nothing, such as sealing. The old bytes that it leaves are wiped soon, and at the
   * latest by the next erasure, which may concern them.
   */
  async commitAndWipeLater(work: (connection: Connection) => void): Promise<void> {
    await this.#commit(work, false);
    await this.#file.checkpointBeside();
  }

  /** Finishes what erasures are owed, if nothing is in the way. */
  async close(): Promise<void> {
    await this.#wipeWhile(() => true);
    this.#closed = true;
    clearTimeout(this.#timer);
  }

  #commit(work: (connection: Connection) => void, erases: boolean): Promise<void> {
    let before: WalState;
    return this.#file.commit(
      (connection) => {
        before = connection.walState();
        work(connection);
        if (erases) connection.db.exec('UPDATE log SET unwiped = 1');
        connection.db.exec('PRAGMA incremental_vacuum');
        return undefined;
      },
      (connection) => {
        this.pending ||= erases;
        for (const number of connection.pagesSince(before)) this.#written.add(number);
        if (!this.#timer) this.#schedule(false);
      },
    );
  }

  async #wipeWhile(worthWaiting: () => boolean): Promise<void> {
    let progress = true;
    while (progress && this.pending && !this.#closed && worthWaiting()) {
      await nextTurn();
      progress = await this.#step();
    }
  }

  async #step(): Promise<boolean> {
    await this.#file.secure().then(
      () => this.#file.checkpoint(),
      () => {},
    );
    const progress = this.#slice();
    this.#schedule(progress);
    return progress;
  }

  #schedule(soon: boolean): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#closed || (!this.pending && this.#sweep === undefined && this.#written.size === 0)) return;
    this.#timer = setTimeout(() => this.#step(), soon ? SLICE_MS : RETRY_MS).unref();
  }

  #sweepBytes(): number {
    if (this.#sweep === undefined) return 0;
    const { descriptor, pageSize } = this.#file.connection;
    return fstatSync(descriptor).size - this.#sweep * pageSize;
  }

  /** Returns false if a backup is reading or the disk is full. */
  #slice(): boolean {
    try {
      if (!this.#file.emptyWal()) return false;
      const { connection } = this.#file;
      // The write lock keeps other programs from changing a page between its reading and its wiping.
      if (!connection.db.transaction(() => this.#wipePages(connection)).immediate()) return false;
      if (this.pending && this.#written.size === 0 && this.#sweep === undefined) {
        connection.db.exec('UPDATE log SET unwiped = 0');
        this.pending = false;
      }
      return true;
    } catch {
      return false;
    }
  }

  #wipePages(connection: Connection): boolean {
    if (connection.walState().frames > 0) return false;
    // SQLite changes this number when another connection has written.
    const dataVersion = connection.db.pragma('data_version', { simple: true });
    if (this.#lastSeen?.connection !== connection || this.#lastSeen.dataVersion !== dataVersion)
      this.#sweep = 1;
    this.#lastSeen = { connection, dataVersion };

    const pages = new Pages(connection.descriptor, connection.pageSize);
    const end = performance.now() + SLICE_MS;
    try {
      for (const number of this.#written) {
        pages.wipe(number);
        this.#written.delete(number);
        if (performance.now() > end) return true;
      }
      while (this.#sweep !== undefined) {
        pages.wipe(this.#sweep);
        this.#sweep = this.#sweep < pages.count ? this.#sweep + 1 : undefined;
        if (performance.now() > end) break;
      }
      return true;
    } finally {
      if (pages.changed) {
        // A page that SQLite still had in its cache would be written back as it was.
        connection.db.pragma('shrink_memory');
        fsyncSync(connection.descriptor);
      }
    }
  }
}
