import type { Connection } from './connection.js';

/** A statement costs about as much as a small row, so it takes up to this many rows, or this many characters. */
const STATEMENT_ROWS = 20;
const STATEMENT_LENGTH = 64 * 1024;

/** By the number of rows. With `OR ROLLBACK`, SQLite keeps no journal for undoing a part of the statement. */
const INSERTS = Array.from(
  { length: STATEMENT_ROWS + 1 },
  (_, rows) => `INSERT OR ROLLBACK INTO entries VALUES ${Array(rows).fill('(?, ?, ?)').join(', ')}`,
);

/** Adds entries at the positions after `head`, and yields after each statement. */
export function* insertEntries(
  connection: Connection,
  head: number,
  entries: readonly { header: string; body: string | null }[],
): Generator<undefined, void> {
  let values: unknown[] = [];
  let length = 0;
  for (const [index, { header, body }] of entries.entries()) {
    const rows = values.push(head + 1 + index, header, body) / 3;
    length += body?.length ?? 0;
    if (rows < STATEMENT_ROWS && length < STATEMENT_LENGTH && index < entries.length - 1) continue;
    connection.prepare(INSERTS[rows] as string).run(values);
    values = [];
    length = 0;
    yield;
  }
}
