import {
  type BackEnd,
  type BackEndChange,
  type BlobKind,
  FORMAT_VERSION,
  idsOf,
  type LogEntry,
  type NewRow,
  READ_BYTES,
  type Row,
  type RowParts,
} from '../log.js';
import { RowLog } from '../row-log.js';
import type { Connection } from './connection.js';
import { SqliteMetaStore } from './sqlite-meta-store.js';
import { StoreFile } from './store-file.js';
import { Wiper } from './wiper.js';

const HEAD = 'SELECT coalesce(max(position), 0) FROM entries';
const COLUMNS: Record<keyof RowParts, string> = {
  header: 'header',
  body: 'CAST(body AS BLOB) AS body',
  bytes: 'octet_length(header) + octet_length(body) AS bytes',
};
const selectRows = (parts: readonly (keyof RowParts)[]) => `
  SELECT position, ${parts.map((part) => COLUMNS[part])} FROM entries
  WHERE position > ? AND position <= ? ORDER BY position`;
/** With `OR ROLLBACK`, SQLite keeps no journal for undoing a part of the statement. */
const INSERT = 'INSERT OR ROLLBACK INTO entries VALUES (?, ?, ?)';

/** It yields after each row. */
function* insertRows(connection: Connection, rows: readonly NewRow[]): Generator<undefined, void> {
  for (const { position, header, body } of rows)
    yield void connection.prepare(INSERT).run(position, header, body);
}

/** A log in one SQLite file. Its only index is the position: an index on random ids would slow every append. */
export class SqliteLog extends RowLog implements BackEnd {
  readonly id: string;
  readonly secret: Buffer;
  readonly inMemory = false;
  readonly meta: SqliteMetaStore;
  readonly #file: StoreFile;
  readonly #wiper: Wiper;
  /** The last committed position while an append is under way. Reads must not show the rows after it. */
  #visible = Number.MAX_SAFE_INTEGER;

  private constructor(file: StoreFile) {
    super();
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

  async rowsAfter<Part extends keyof RowParts>(
    after: number,
    through: number,
    parts: readonly Part[],
  ): Promise<Row<Part>[]> {
    const select = this.#file.connection.prepare<Row<Part>>(selectRows(parts));
    const rows = select.all(after, Math.min(through - 1, this.#visible));
    const last = select.get(Math.max(after, through - 1), this.#visible);
    return last ? [...rows, last] : rows;
  }

  async rowsAt<Part extends keyof RowParts>(
    positions: readonly number[],
    parts: readonly Part[],
  ): Promise<Row<Part>[]> {
    const { connection } = this.#file;
    const select = connection.prepare<Row<Part> & Partial<RowParts>>(selectRows(parts));
    return connection.reading(() => {
      const rows: Row<Part>[] = [];
      let [reached, bytes] = [0, 0];
      for (const position of positions) {
        if (position <= reached) continue;
        const row = bytes < READ_BYTES && select.get(position - 1, this.#visible);
        if (!row) break;
        rows.push(row);
        reached = row.position;
        bytes += row.body?.length ?? 0;
      }
      return rows;
    });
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

  async append(decide: (head: number) => Promise<BackEndChange>): Promise<NewRow[]> {
    const head = this.#file.connection.prepare(HEAD).pluck().get() as number;
    const change = await decide(head);
    const { erase, dropThrough, blobs } = change;
    const { remove, rests, added } = await this.rowChanges(head, change);
    if (erase || dropThrough || blobs) {
      // All in one turn, since a read between two would miss rows that may yet come back.
      const work = (connection: Connection) => {
        for (const position of remove)
          connection.prepare('DELETE FROM entries WHERE position = ?').run(position);
        if (dropThrough) connection.prepare('DELETE FROM entries WHERE position <= ?').run(dropThrough);
        Array.from(insertRows(connection, [...rests, ...added]));
        for (const id of blobs?.remove ?? []) connection.prepare('DELETE FROM blobs WHERE id = ?').run(id);
        for (const { id, bytes } of blobs?.put ?? [])
          connection.prepare('INSERT INTO blobs VALUES (?, ?)').run(id, bytes);
      };
      await (erase ? this.#wiper.commit(work) : this.#wiper.commitAndWipeLater(work));
    } else if (added.length > 0) await this.#add(head, added);
    // A retry adds nothing, and is acknowledged all the same. Its first try may have gone into a file without a name.
    else if (!this.#file.wasSecure) await this.#file.secure();
    return added;
  }

  async #add(head: number, rows: readonly NewRow[]): Promise<void> {
    this.#visible = head;
    try {
      await this.#file.commit((connection) => insertRows(connection, rows));
    } finally {
      this.#visible = Number.MAX_SAFE_INTEGER;
    }
    await this.#file.checkpointBeside();
  }

  async rewriteHeaders(entries: readonly LogEntry[]): Promise<void> {
    const rows = await this.rowsWithHeaders(entries);
    return this.#wiper.commit((connection) => {
      const update = connection.prepare('UPDATE entries SET header = ? WHERE position = ?');
      for (const { position, header } of rows) update.run(header, position);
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
