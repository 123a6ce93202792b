import { pipeline } from 'node:stream';
import { parse } from 'csv-parse';
import type { JsonRecord } from '../../ingest/jsonl/record-splitter.js';
import { refusalOfTable } from '../../ingest/other-formats.js';
import { isExport, OtherKindError } from './file-kind.js';
import { LIMITS } from './record-reader.js';

// A row of a table is read as the JSON object with the same fields. Its `line` is its number, as a spreadsheet shows it.

async function* textOf(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  for await (const chunk of chunks) yield decoder.decode(chunk, { stream: true });
}

/** An empty cell is null. Any other is text, since only a format's reader knows which columns hold JSON. */
export async function* csvRows(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<JsonRecord> {
  const parser = parse({
    record_delimiter: ['\r\n', '\n', '\r'],
    skip_records_with_empty_values: true,
    relax_column_count: true,
    relax_quotes: true,
    max_record_size: LIMITS.requestBytes,
    // A file that is cut off inside quotes would otherwise fail the stream, and lose the rows that wait in it.
    skip_records_with_error: true,
    on_skip: () => void parser.push([]),
  });
  let columns: string[] | undefined;
  let line = 0;
  for await (const cells of pipeline(textOf(chunks), parser, () => {}) as AsyncIterable<string[]>) {
    line++;
    if (!columns) columns = cells;
    else if (cells.length !== columns.length)
      yield { line, error: `This row does not have the table's ${columns.length} cells. It may be cut off.` };
    else
      yield {
        line,
        containers: 1,
        value: Object.fromEntries(columns.map((name, index) => [name, cells[index] || null])),
      };
  }
}

/** Holds one row group in memory at a time. */
export async function* parquetRows(
  path: string,
  onBytes?: (bytes: number) => void,
): AsyncGenerator<JsonRecord> {
  // Few imports need these, and the second compiles WebAssembly as it loads.
  const { asyncBufferFromFile, parquetMetadataAsync, parquetReadObjects, toJson } = await import('hyparquet');
  const { compressors } = await import('hyparquet-compressors');
  const file = await asyncBufferFromFile(path);
  const metadata = await parquetMetadataAsync(file);
  // By default a time becomes a Date, which has no microseconds.
  const parsers = {
    timestampFromMicroseconds: (micros: bigint) => micros,
    timestampFromNanoseconds: (nanos: bigint) => nanos / 1000n,
  };
  let line = 0;
  for (const group of metadata.row_groups) {
    const range = { rowStart: line, rowEnd: line + Number(group.num_rows) };
    for (const row of await parquetReadObjects({ file, metadata, compressors, parsers, ...range })) {
      // JSON has null for the NaN with which data frames mark a missing number.
      yield { line: ++line, containers: 1, value: JSON.parse(JSON.stringify(toJson(row))) };
    }
    onBytes?.(file.byteLength / metadata.row_groups.length);
  }
}

/** Refuses a table that is no tool's export. Many a table has a column `type`, and its rows would pass for events. */
export async function* exportedRows(rows: AsyncIterable<JsonRecord>): AsyncGenerator<JsonRecord[]> {
  const held: JsonRecord[] = [];
  let isKnown = false;
  try {
    for await (const row of rows) {
      held.push(row);
      if (!isKnown && row.error === undefined) {
        if (!isExport(row.value)) throw new OtherKindError(refusalOfTable(row.value));
        isKnown = true;
      }
      if (isKnown) yield held.splice(0);
    }
  } catch (error) {
    if (isKnown || error instanceof OtherKindError) throw error;
    throw new OtherKindError(`This cannot be read as a table: ${(error as Error).message}`);
  }
  if (held.length > 0) throw new OtherKindError(refusalOfTable(undefined));
}
