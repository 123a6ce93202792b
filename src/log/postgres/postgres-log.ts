import { randomUUID } from 'node:crypto';
import { crc32 } from 'node:zlib';
import pg from 'pg';
import {
  type BackEnd,
  type BackEndChange,
  type BlobKind,
  idsOf,
  type LogEntry,
  type NewRow,
  READ_BYTES,
  type Row,
  type RowParts,
} from '../log.js';
import { RowLog } from '../row-log.js';
import type { Databases } from './database.js';
import { explain } from './errors.js';
import { PostgresPools } from './pools.js';
import { PostgresMetaStore } from './postgres-meta-store.js';
import { type StoreInfo, setUp } from './set-up.js';
import { type Tables, tablesIn } from './tables.js';
import { parseUrl } from './url.js';

/** "EVTL". Servers that start at once take this advisory lock, so that one creates the tables. Each project has its own. */
const SETUP_LOCK = 0x4556544c;
const LOCK_NOT_AVAILABLE = '55P03';
/** Rows removed or rewritten by one statement, so that each ends well within the timeout. */
const STATEMENT_POSITIONS = 10_000;
const STATEMENT_BYTES = 4 * 1024 * 1024;

const COLUMNS: Record<keyof RowParts, string> = {
  header: 'header',
  body: 'body',
  bytes: 'octet_length(header) + octet_length(body) AS bytes',
};
const columnsOf = (parts: readonly (keyof RowParts)[]) => parts.map((part) => COLUMNS[part]);

const selectAfter = (tables: Tables, parts: readonly (keyof RowParts)[]) => `
  SELECT position, ${columnsOf(parts)} FROM ${tables.rows}
  WHERE position > $1 AND position <= coalesce((SELECT min(position) FROM ${tables.rows} WHERE position >= $2), $2)
  ORDER BY position`;

// The length of a value is known without fetching it.
const selectAt = (tables: Tables, parts: readonly (keyof RowParts)[]) => `
  SELECT position, ${columnsOf(parts)} FROM (
    SELECT *, sum(octet_length(body)) OVER (ORDER BY position) - octet_length(body) AS before FROM ${tables.rows}
    WHERE position = ANY(ARRAY(
      SELECT (SELECT min(position) FROM ${tables.rows} WHERE position >= wanted) FROM unnest($1::bigint[]) AS wanted))
  ) AS found
  ${parts.includes('body') ? `WHERE before < ${READ_BYTES}` : ''} ORDER BY position`;

// All the rows travel as one binary value, which the statement cuts up. An array would travel as hex.
const insertRows = (tables: Tables) => `
  WITH added AS (
    INSERT INTO ${tables.rows}
    SELECT target, substr($2::bytea, start, header), substr($2::bytea, start + header, body)
    FROM unnest($1::bigint[], $3::int[], $4::int[], $5::int[]) AS cuts (target, start, header, body)
  )
  UPDATE ${tables.log} SET last_position = $6`;

/** A notification holds 8,000 bytes. */
const HINT_POSITIONS = 480;
const HINT = 'SELECT pg_notify($1, payload) FROM unnest($2::text[]) AS payload';

const rewriteRows = (tables: Tables) => `
  UPDATE ${tables.rows} SET header = substr($2::bytea, start, length)
  FROM unnest($1::bigint[], $3::int[], $4::int[]) AS cuts (target, start, length) WHERE position = target`;

// The database's own timeouts do not end a session whose client froze halfway through sending a statement.
const endStalledWriter = (tables: Tables) => `
  SELECT pg_terminate_backend(pid) FROM pg_stat_activity
  WHERE backend_xid = (SELECT xmax FROM ${tables.log}) AND application_name = current_setting('application_name')
    AND wait_event = 'ClientRead' AND state_change < now() - $1 * interval '1 millisecond'`;

/** Cuts a commit into statements, so that packing one does not hold the event loop for long. */
function* inStatements(rows: readonly NewRow[]): Generator<readonly NewRow[]> {
  let [from, length] = [0, 0];
  for (const [index, { header, body }] of rows.entries()) {
    length += header.length + body.length;
    if (length < STATEMENT_BYTES && index < rows.length - 1) continue;
    yield rows.slice(from, index + 1);
    [from, length] = [index + 1, 0];
  }
}

/** The rows' positions, all their bytes, where each row starts in those, and the lengths of its two parts. */
function parametersOf(rows: readonly NewRow[]): [number[], Buffer, number[], number[], number[]] {
  const headers = rows.map(({ header }) => Buffer.byteLength(header));
  const bodies = rows.map(({ body }) => Buffer.byteLength(body));
  const bytes = Buffer.allocUnsafe([...headers, ...bodies].reduce((sum, length) => sum + length, 0));
  let offset = 0;
  const starts = rows.map(({ header, body }) => {
    const start = offset + 1;
    offset += bytes.write(header, offset);
    offset += typeof body === 'string' ? bytes.write(body, offset) : body.copy(bytes, offset);
    return start;
  });
  return [rows.map(({ position }) => position), bytes, starts, headers, bodies];
}

/**
 * A log that any number of servers share. Writers take turns by locking the one row that holds the head:
 * positions from a sequence would become visible out of order, and a follower would pass over the late ones.
 */
export class PostgresLog extends RowLog implements BackEnd {
  readonly id: string;
  readonly secret: Buffer;
  readonly location: string;
  readonly inMemory = false;
  readonly meta: PostgresMetaStore;
  readonly #pools: PostgresPools;
  readonly #tables: Tables;
  readonly #channel: string;
  /** Sent with each commit's notification, so that this server need not wake for its own. */
  #signature = randomUUID();

  private constructor({ id, secret, location, schema }: StoreInfo, pools: PostgresPools) {
    super();
    this.id = id;
    this.secret = secret;
    this.location = location;
    this.#tables = tablesIn(schema);
    this.meta = new PostgresMetaStore(pools, this.#tables.meta, id);
    this.#pools = pools;
    this.#channel = `eventail_${id}`;
  }

  static async open(text: string, databases: Databases, mustExist = false): Promise<PostgresLog> {
    let pools: PostgresPools | undefined;
    try {
      const url = parseUrl(text);
      const { project } = url;
      pools = new PostgresPools(url, databases);
      const lock = project === undefined ? SETUP_LOCK : `${SETUP_LOCK}, ${crc32(project) >>> 1}`;
      const info = await pools.transaction(`SELECT pg_advisory_xact_lock(${lock})`, (client) =>
        setUp(client, project, mustExist),
      );
      return new PostgresLog(info, pools);
    } catch (error) {
      pools?.close();
      throw explain(error);
    }
  }

  rowsAfter<Part extends keyof RowParts>(
    after: number,
    through: number,
    parts: readonly Part[],
  ): Promise<Row<Part>[]> {
    return this.#readRows(selectAfter(this.#tables, parts), [after, through]);
  }

  rowsAt<Part extends keyof RowParts>(
    positions: readonly number[],
    parts: readonly Part[],
  ): Promise<Row<Part>[]> {
    return this.#readRows(selectAt(this.#tables, parts), [positions]);
  }

  async #readRows<Part extends keyof RowParts>(sql: string, values: unknown[]): Promise<Row<Part>[]> {
    const { rows } = await this.#pools.readers.query(sql, values);
    return rows.map((row) => ({ ...row, position: Number(row.position), header: row.header?.toString() }));
  }

  async listBlobs(kind: BlobKind): Promise<number[]> {
    const { rows } = await this.#pools.readers.query(
      `SELECT id FROM ${this.#tables.blobs} WHERE id >= $1 AND id < $2`,
      [...idsOf(kind)],
    );
    return rows.map(({ id }) => Number(id));
  }

  async readBlobs(ids: readonly number[]): Promise<(Buffer | null)[]> {
    if (ids.length === 0) return [];
    const { rows } = await this.#pools.readers.query(
      `SELECT id, bytes FROM ${this.#tables.blobs} WHERE id = ANY($1::bigint[])`,
      [ids],
    );
    const blobs = new Map<number, Buffer>(rows.map(({ id, bytes }) => [Number(id), bytes]));
    return ids.map((id) => blobs.get(id) ?? null);
  }

  async append(decide: (head: number) => Promise<BackEndChange>): Promise<NewRow[]> {
    let rows: NewRow[] = [];
    await this.#withLock(async (client, head) => {
      const change = await decide(head);
      const { entries, dropThrough, blobs } = change;
      const { remove, rests, added } = await this.rowChanges(head, change);
      rows = added;
      for (let from = 0; from < remove.length; from += STATEMENT_POSITIONS) {
        const positions = remove.slice(from, from + STATEMENT_POSITIONS);
        await client.query(`DELETE FROM ${this.#tables.rows} WHERE position = ANY($1::bigint[])`, [
          positions,
        ]);
      }
      if (dropThrough)
        await client.query(`DELETE FROM ${this.#tables.rows} WHERE position <= $1`, [dropThrough]);
      for (const some of inStatements([...rests, ...added]))
        await client.query(insertRows(this.#tables), [...parametersOf(some), head + entries.length]);
      if (blobs?.remove.length)
        await client.query(`DELETE FROM ${this.#tables.blobs} WHERE id = ANY($1::bigint[])`, [blobs.remove]);
      for (const { id, bytes } of blobs?.put ?? [])
        await client.query(`INSERT INTO ${this.#tables.blobs} VALUES ($1, $2)`, [id, bytes]);
      return { hasAppended: entries.length > 0 };
    });
    return rows;
  }

  // Under the write lock, like an erasure, so that no two writers wait for each other's rows.
  rewriteHeaders(entries: readonly LogEntry[]): Promise<void> {
    return this.#withLock(async (client) => {
      const rows = await this.rowsWithHeaders(entries);
      for (let from = 0; from < rows.length; from += STATEMENT_POSITIONS) {
        const some = rows.slice(from, from + STATEMENT_POSITIONS).map((row) => ({ ...row, body: '' }));
        await client.query(rewriteRows(this.#tables), parametersOf(some).slice(0, 4));
      }
    });
  }

  probe(): Promise<void> {
    return this.#withLock(async (client) => {
      await client.query(`UPDATE ${this.#tables.log} SET last_position = last_position`);
    });
  }

  follow(wake: () => void, hinted?: (positions: number[]) => void): void {
    const hear = (payload?: string) => {
      const [signature, ...positions] = payload?.split(' ') ?? [];
      if (signature === this.#signature) return;
      if (positions.length > 0) hinted?.(positions.map(Number));
      else wake();
    };
    this.#pools.listen({ channel: this.#channel, wake: hear });
  }

  hint(positions: readonly number[]): void {
    const payloads: string[] = [];
    for (let from = 0; from < positions.length; from += HINT_POSITIONS)
      payloads.push([this.#signature, ...positions.slice(from, from + HINT_POSITIONS)].join(' '));
    this.#pools.readers.query(HINT, [this.#channel, payloads]).catch(() => {});
  }

  async close(): Promise<void> {
    this.#pools.close();
  }

  async #withLock(
    work: (client: pg.Client, head: number) => Promise<{ hasAppended: boolean } | undefined>,
  ): Promise<void> {
    const pools = this.#pools;
    const lock = `SELECT last_position FROM ${this.#tables.log} FOR UPDATE`;
    // A transaction that notifies holds a lock of the whole cluster while it commits, so all projects would take turns.
    const notify = () => `NOTIFY ${pg.escapeIdentifier(this.#channel)}, '${this.#signature}'`;
    try {
      await pools.transaction(lock, (client, [log]) => work(client, Number(log?.last_position)), {
        after: (done) => (done?.hasAppended ? notify() : undefined),
      });
    } catch (error) {
      // If the commit goes through after all, its notification is news.
      this.#signature = randomUUID();
      if ((error as pg.DatabaseError).code === LOCK_NOT_AVAILABLE) {
        await pools.readers.query(endStalledWriter(this.#tables), [pools.timeoutMs]).catch(() => {});
      }
      throw error;
    }
  }
}
