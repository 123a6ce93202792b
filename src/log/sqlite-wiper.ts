import { closeSync, fstatSync, fsyncSync, openSync, readSync, realpathSync, writeSync } from 'node:fs';
import type Database from 'better-sqlite3';

const RETRY_MS = 1000;

// From "Database File Format" at sqlite.org.
const WAL_HEADER = 32;
const FRAME_HEADER = 24;
const LEAF_HEADER = 8;
const TABLE_LEAF = 0x0d;
/** Other pages begin with a page number, which could look like a leaf's mark from this size on. */
const MAX_PAGES = TABLE_LEAF * 2 ** 24 - 1;

/**
 * Removes what is left of erased rows. `secure_delete` zeroes a row where it lies, but a delete also moves
 * its neighbours between pages, and their old bytes stay in the unused middle of those pages, where a later
 * delete does not look. VACUUM would rewrite the whole file. This empties the WAL, then zeroes the unused
 * middle of each page that was in it. SQLite gives those bytes no meaning, so a crash here harms nothing.
 */
export class SqliteWiper {
  readonly #db: Database.Database;
  readonly #walPath: string;
  /** Closing a descriptor drops the process's locks on the file, so this one outlives the connection. */
  readonly #file: number;
  readonly #pageSize: number;
  /** The pages to wipe. A crash forgets which they were, and then it is all. */
  #pages: Set<number> | 'all' | null;
  #retry: NodeJS.Timeout | undefined;

  constructor(db: Database.Database, path: string) {
    db.pragma(`max_page_count = ${MAX_PAGES}`);
    this.#db = db;
    this.#walPath = `${realpathSync(path)}-wal`;
    this.#pageSize = db.pragma('page_size', { simple: true }) as number;
    this.#pages = db.prepare('SELECT unwiped FROM log').pluck().get() ? 'all' : null;
    this.#file = openSync(path, 'r+');
    this.#attempt();
  }

  get pending(): boolean {
    return this.#pages !== null;
  }

  /** Call it in the transaction that erases. */
  expect(): void {
    this.#db.exec('UPDATE log SET unwiped = 1');
  }

  /** Call it straight after that transaction. It never throws: what cannot be done now is tried again. */
  wipe(): void {
    this.#pages ??= new Set();
    try {
      if (this.#pages !== 'all') this.#addWalPages(this.#pages);
    } catch {
      this.#pages = 'all';
    }
    this.#attempt();
  }

  /** Closes the connection too, since that must come first. */
  close(): void {
    this.#attempt();
    clearTimeout(this.#retry);
    this.#db.close();
    closeSync(this.#file);
  }

  #attempt(): void {
    if (!this.#pages) return;
    clearTimeout(this.#retry);
    try {
      const [{ busy }] = this.#db.pragma('wal_checkpoint(TRUNCATE)') as [{ busy: number }];
      // It is busy while a backup reads an older state.
      if (!busy) this.#wipePages(this.#pages);
    } catch {
      // The erasure is committed, and the disk may have room later.
    }
    if (this.#pages) this.#retry = setTimeout(() => this.#attempt(), RETRY_MS).unref();
  }

  #addWalPages(pages: Set<number>): void {
    const wal = openSync(this.#walPath, 'r');
    try {
      const number = Buffer.alloc(4);
      for (let at = WAL_HEADER; readSync(wal, number, 0, 4, at) === 4; at += FRAME_HEADER + this.#pageSize) {
        pages.add(number.readUInt32BE());
      }
    } finally {
      closeSync(wal);
    }
  }

  #wipePages(pages: Set<number> | 'all'): void {
    const count = fstatSync(this.#file).size / this.#pageSize;
    const page = Buffer.alloc(this.#pageSize);
    const zeros = Buffer.alloc(this.#pageSize);
    const wipePage = (number: number) => {
      const offset = (number - 1) * page.length;
      if (readSync(this.#file, page, 0, page.length, offset) < page.length || page[0] !== TABLE_LEAF) return;
      const pointersEnd = LEAF_HEADER + 2 * page.readUInt16BE(3);
      const unused = page.subarray(pointersEnd, page.readUInt16BE(5) || page.length);
      if (unused.equals(zeros.subarray(0, unused.length))) return;
      writeSync(this.#file, zeros, 0, unused.length, offset + pointersEnd);
    };
    if (pages === 'all') for (let number = 1; number <= count; number++) wipePage(number);
    else for (const number of pages) wipePage(number);
    fsyncSync(this.#file);
    // A page that SQLite still had in its cache would be written back as it was.
    this.#db.exec('PRAGMA shrink_memory; UPDATE log SET unwiped = 0');
    this.#pages = null;
  }
}
