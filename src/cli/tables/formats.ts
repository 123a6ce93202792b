import { csv } from './csv.js';
import type { Table } from './table.js';

async function* jsonl({ columns, batches }: Table): AsyncGenerator<Uint8Array> {
  const keys = columns.map(({ name }) => `${JSON.stringify(name)}:`);
  const line = (row: unknown[]) => `{${row.map((cell, index) => keys[index] + JSON.stringify(cell))}}\n`;
  for await (const rows of batches) yield Buffer.from(rows.map(line).join(''));
}

/** The library is loaded only when it is needed, since every command would wait for it. */
async function* parquet(table: Table): AsyncGenerator<Uint8Array> {
  yield* (await import('./parquet.js')).parquet(table);
}

/** Each turns a table into a file's bytes, and is named by that file's ending. */
export const FORMATS = { jsonl, csv, parquet };

export type Format = keyof typeof FORMATS;
