import { stringify } from 'csv-stringify/sync';
import type { Table } from './table.js';

/** A spreadsheet may trim a cell before it looks for a formula. Some read the full-width signs as the plain ones. */
const FORMULA_AT_START = /^(?=[\t\r]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20])/;
/**
 * Where lists are separated by semicolons, as in much of Europe, a spreadsheet does not see the quotes. A cell
 * then also begins after each semicolon, tab or line break. A sign there stays bare if it can call nothing, as in a
 * list's `- milk`.
 */
const FORMULA_WITHIN = /[;\t\r\n](?=[ "]*(?:[=\uff1d]|[+\-@\uff0b\uff0d\uff20][^;\t\r\n]*[(|!]))/g;

/** A spreadsheet takes a cell that begins with an apostrophe for text. */
function asText(text: string): string {
  return text.replace(FORMULA_WITHIN, "$&'").replace(FORMULA_AT_START, "'");
}

export async function* csv({ columns, batches }: Table): AsyncGenerator<Uint8Array> {
  const cellOf = (value: unknown, index: number) => {
    if (value === null || typeof value === 'number') return value;
    return asText(columns[index]?.type === 'json' ? JSON.stringify(value) : (value as string));
  };
  // Text is always quoted, which tells an empty one from a null.
  const lines = (rows: unknown[][]) => stringify(rows, { quoted_string: true });
  // Without the byte order mark, Excel reads the file in the system's legacy encoding.
  let head = `\ufeff${lines([columns.map(({ name }) => asText(name))])}`;
  for await (const rows of batches) {
    yield Buffer.from(head + lines(rows.map((row) => row.map(cellOf))));
    head = '';
  }
  yield Buffer.from(head);
}
