import type Database from 'better-sqlite3';
import { type Change, FORMAT_VERSION, type Log, type LogEntry } from './log.js';
import { openSqliteFile, type SqliteFile } from './sqlite-file.js';

/** A log in one SQLite file. Its only index is the position: an index on random ids would slow every append. */
export class SqliteLog implements Log {
  readonly id: string;
  readonly secret: Buffer;
  readonly inMemory = false;
  readonly #file: SqliteFile;
  readonly #head: Database.Statement<[], number>;
  readonly #range: Database.Statement<[number, number], LogEntry>;
  readonly #stretch: Database.Statement<[number, number], string>;
  readonly #body: Database.Statement<[number], string>;
  readonly #commit: (head: number, change: Change) => void;

  constructor(path: string) {
    this.#file = openSqliteFile(path);
    this.id = this.#file.logId;
    this.secret = this.#file.secret;
    const { db, wiper } = this.#file;
    this.#head = db.prepare<[], number>('SELECT coalesce(max(position), 0) FROM entries').pluck();
    this.#range = db.prepare(
      'SELECT position, header FROM entries WHERE position > ? ORDER BY position LIMIT ?',
    );
    this.#stretch = db
      .prepare<[number, number], string>(
        'SELECT header FROM entries WHERE position BETWEEN ? AND ? ORDER BY position',
      )
      .pluck();
    this.#body = db.prepare<[number], string>('SELECT body FROM entries WHERE position = ?').pluck();
    const insert = db.prepare('INSERT INTO entries VALUES (?, ?, ?)');
    const remove = db.prepare('DELETE FROM entries WHERE position = ?');
    this.#commit = db.transaction((head: number, { entries, erase }: Change) => {
      let position = head;
      for (const { header, body } of entries) insert.run(++position, header, body);
      if (!erase) return;
      for (const erased of erase) remove.run(erased);
      wiper.expect();
      db.exec('PRAGMA incremental_vacuum');
    });
  }

  get wipePending(): boolean {
    return this.#file.wiper.pending;
  }

  async read(after: number, limit: number): Promise<LogEntry[]> {
    // Bare strings come out of SQLite twice as fast as rows do, and a full stretch needs no positions.
    const headers = this.#stretch.all(after + 1, after + limit);
    if (headers.length < limit) return this.#range.all(after, limit);
    return headers.map((header, index) => ({ position: after + 1 + index, header }));
  }

  async readBodies(positions: readonly number[]): Promise<(string | null)[]> {
    return positions.map((position) => this.#body.get(position) ?? null);
  }

  async append(decide: (head: number) => Promise<Change>): Promise<void> {
    const head = this.#head.get() as number;
    const change = await decide(head);
    if (change.entries.length > 0) this.#commit(head, change);
    if (change.erase) this.#file.wiper.wipe();
  }

  async rewriteHeaders(entries: readonly LogEntry[]): Promise<void> {
    const { db, wiper } = this.#file;
    const update = db.prepare('UPDATE entries SET header = ? WHERE position = ?');
    db.transaction(() => {
      for (const { position, header } of entries) update.run(header, position);
      wiper.expect();
    })();
    wiper.wipe();
  }

  async probe(): Promise<void> {
    this.#file.db.pragma(`user_version = ${FORMAT_VERSION}`);
  }

  follow(): void {
    // The file lock keeps other writers out.
  }

  async close(): Promise<void> {
    this.#file.close();
  }
}
