import {
  type BackEnd,
  type BackEndChange,
  type BlobKind,
  FORMAT_VERSION,
  idsOf,
  type LogEntry,
} from '../log.js';
import type { Connection } from './connection.js';
import { insertEntries } from './insert-entries.js';
import { SqliteMetaStore } from './sqlite-meta-store.js';
import { StoreFile } from './store-file.js';
import { Wiper } from './wiper.js';

const HEAD = 'SELECT coalesce(max(position), 0) FROM entries';
const RANGE =
  'SELECT position, header FROM entries WHERE position > ? AND position <= ? ORDER BY position LIMIT ?';
const byPosition = (column: string) =>
  `SELECT (SELECT ${column} FROM entries WHERE position = value AND position <= ?) FROM json_each(?) ORDER BY rowid`;
const [HEADERS, BODIES] = [byPosition('header'), byPosition('body')];
const DROP = 'DELETE FROM entries WHERE position > ? AND position <= ?';
const STRETCH = 'SELECT header FROM entries WHERE position BETWEEN ? AND ? ORDER BY position';

/** A log in one SQLite file. Its only index is the position: an index on random ids would slow every append. */
export class SqliteLog implements BackEnd {
  readonly id: string;
  readonly secret: Buffer;
  readonly inMemory = false;
  readonly meta: SqliteMetaStore;
  readonly #file: StoreFile;
  readonly #wiper: Wiper;
  /** The last committed position while an append is under way. Reads must not show the rows after it. */
  #visible = Number.MAX_SAFE_INTEGER;

  private constructor(file: StoreFile) {
    const log = file.connection.prepare<{ id: string; secret: Buffer }>('SELECT id, secret FROM log').get();
    if (!log) throw new Error('The table "log" of the store is empty.');
    this.id = log.id;
    this.secret = log.secret;
    this.meta = new SqliteMetaStore(file);
    this.#file = file;
    this.#wiper = new Wiper(file);
  }

  static async open(path: string): Promise<SqliteLog> {
    const file = await StoreFile.open(path);
    try {
      return new SqliteLog(file);
    } catch (error) {
      await file.close();
      throw error;
    }
  }

  get wipePending(): boolean {
    return this.#wiper.pending;
  }

  async read(after: number, limit: number): Promise<LogEntry[]> {
    const { connection } = this.#file;
    // Bare strings come out of SQLite twice as fast as rows do, and a full stretch needs no positions.
    const headers = connection
      .prepare<string>(STRETCH)
      .pluck()
      .all(after + 1, Math.min(after + limit, this.#visible));
    if (headers.length < limit) return connection.prepare<LogEntry>(RANGE).all(after, this.#visible, limit);
    return headers.map((header, index) => ({ position: after + 1 + index, header }));
  }

  async readBodies(positions: readonly number[]): Promise<(string | null)[]> {
    // One statement takes the read lock once. A statement for each body would spend half its time on that.
    const bodies = this.#file.connection.prepare<string | null>(BODIES).pluck();
    return bodies.all(this.#visible, JSON.stringify(positions));
  }

  async readHeaders(positions: readonly number[]): Promise<(string | null)[]> {
    return this.#file.connection
      .prepare<string | null>(HEADERS)
      .pluck()
      .all(this.#visible, JSON.stringify(positions));
  }

  async listBlobs(kind: BlobKind): Promise<number[]> {
    return this.#file.connection
      .prepare<number>('SELECT id FROM blobs WHERE id >= ? AND id < ?')
      .pluck()
      .all(...idsOf(kind));
  }

  async readBlobs(ids: readonly number[]): Promise<(Buffer | null)[]> {
    const blob = this.#file.connection.prepare<Buffer>('SELECT bytes FROM blobs WHERE id = ?').pluck();
    return ids.map((id) => blob.get(id) ?? null);
  }

  async append(decide: (head: number) => Promise<BackEndChange>): Promise<void> {
    const head = this.#file.connection.prepare(HEAD).pluck().get() as number;
    const { entries, erase, drop, blobs } = await decide(head);
    const insert = (connection: Connection) => insertEntries(connection, head, entries);
    if (erase || drop || blobs) {
      // All in one turn, since a read between two would miss rows that may yet come back.
      const work = (connection: Connection) => {
        Array.from(insert(connection));
        const remove = connection.prepare('DELETE FROM entries WHERE position = ?');
        for (const position of erase ?? []) remove.run(position);
        if (drop) connection.prepare(DROP).run(drop.after, drop.through);
        for (const id of blobs?.remove ?? []) connection.prepare('DELETE FROM blobs WHERE id = ?').run(id);
        for (const { id, bytes } of blobs?.put ?? [])
          connection.prepare('INSERT INTO blobs VALUES (?, ?)').run(id, bytes);
      };
      return erase ? this.#wiper.commit(work) : this.#wiper.commitAndWipeLater(work);
    }
    if (entries.length === 0) return;
    this.#visible = head;
    try {
      await this.#file.commit(insert);
    } finally {
      this.#visible = Number.MAX_SAFE_INTEGER;
    }
    await this.#file.checkpoint();
  }

  rewriteHeaders(entries: readonly LogEntry[]): Promise<void> {
    return this.#wiper.commit((connection) => {
      const update = connection.prepare('UPDATE entries SET header = ? WHERE position = ?');
      for (const { position, header } of entries) update.run(header, position);
    });
  }

  probe(): Promise<void> {
    return this.#file.commit(({ db }) => void db.pragma(`user_version = ${FORMAT_VERSION}`));
  }

  /** The file lock keeps other writers out, so there is nothing to follow. */
  follow(): void {
    this.#wiper.resume();
  }

  async close(): Promise<void> {
    await this.#wiper.close();
    await this.#file.close();
  }
}
