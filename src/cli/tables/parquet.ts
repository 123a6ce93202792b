import { ByteWriter, ParquetWriter, type SchemaElement } from 'hyparquet-writer';
import { parseTime } from '../../core/time.js';
import type { ColumnType, Table } from './table.js';

/** A row group is held in memory until it has this many rows, or this many characters of text. */
const GROUP_ROWS = 20_000;
const GROUP_LENGTH = 16_000_000;

const ELEMENTS: Record<ColumnType, Partial<SchemaElement>> = {
  text: { type: 'BYTE_ARRAY', converted_type: 'UTF8' },
  json: { type: 'BYTE_ARRAY', converted_type: 'UTF8' },
  integer: { type: 'INT64' },
  number: { type: 'DOUBLE' },
  time: {
    type: 'INT64',
    converted_type: 'TIMESTAMP_MICROS',
    logical_type: { type: 'TIMESTAMP', isAdjustedToUTC: true, unit: 'MICROS' },
  },
};

function stored(cell: unknown, type: ColumnType): unknown {
  if (cell === null) return null;
  if (type === 'json') return JSON.stringify(cell);
  if (type === 'time') return BigInt(parseTime(cell));
  return type === 'integer' ? BigInt(Math.round(cell as number)) : cell;
}

export async function* parquet({ columns, batches }: Table): AsyncGenerator<Uint8Array> {
  const writer = new ByteWriter();
  const schema: SchemaElement[] = [
    { name: 'root', num_children: columns.length },
    ...columns.map(({ name, type }) => ({ name, repetition_type: 'OPTIONAL' as const, ...ELEMENTS[type] })),
  ];
  const file = new ParquetWriter({ writer, schema });
  const group = columns.map((column) => ({ ...column, data: [] as unknown[] }));
  let [rowCount, length] = [0, 0];

  const writeGroup = () => {
    const columnData = group.map(({ name, data }) => ({ name, data: data.splice(0), offsetIndex: false }));
    file.write({ columnData, rowGroupSize: GROUP_ROWS });
    [rowCount, length] = [0, 0];
  };
  /** The writer goes on counting its offset in the file, and fills its buffer anew. */
  const takeBytes = () => {
    const bytes = new Uint8Array(writer.getBuffer());
    writer.index = 0;
    return bytes;
  };

  for await (const rows of batches) {
    for (const row of rows) {
      for (const [index, { type, data }] of group.entries()) {
        const value = stored(row[index], type);
        data.push(value);
        if (typeof value === 'string') length += value.length;
      }
      if (++rowCount < GROUP_ROWS && length < GROUP_LENGTH) continue;
      writeGroup();
      yield takeBytes();
    }
  }
  writeGroup();
  file.finish();
  yield takeBytes();
}
