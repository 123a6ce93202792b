import { dig } from '../../conventions/values.js';
import { isObject, type JsonObject, type JsonValue } from '../../core/json.js';
import { typeOf } from '../other-formats.js';
import { findRequest } from '../otlp/request.js';
import { readLangfuse } from './langfuse.js';
import { readLangSmith } from './langsmith.js';
import { type Exported, joined } from './plain-span.js';
import { readSdkSpan } from './sdk-spans.js';

/** APIs and programs wrap their lists in objects, under keys of their own choosing. This is how far down one is looked for. */
const WRAPPER_DEPTH = 8;

/** Unless told otherwise, pandas writes a data frame as an object of columns, each with its cells by row. Its `split` form names them once. */
function rowsOf(frame: JsonObject): JsonObject[] | undefined {
  const { columns, data } = frame;
  if (Array.isArray(columns) && Array.isArray(data))
    return data.map((row) => Object.fromEntries(columns.map((name, at) => [name, dig(row, at) ?? null])));
  const index = frame.start_time ?? frame.startTime;
  if (!isObject(index) || !Object.values(frame).every(isObject)) return undefined;
  return Object.keys(index).map((row) =>
    Object.fromEntries(Object.entries(frame).map(([name, cells]) => [name, dig(cells, row) ?? null])),
  );
}

function readList(items: JsonValue[], depth: number): Exported | undefined {
  const known = items.flatMap((item) => read(item, depth + 1) ?? []);
  const others = { spans: [], scores: [], otherItems: items.length - known.length };
  return known.length > 0 ? joined([...known, others]) : undefined;
}

function read(record: JsonValue, depth: number): Exported | undefined {
  if (depth > WRAPPER_DEPTH) return undefined;
  if (Array.isArray(record)) return readList(record, depth);
  // The spans of an OTLP request would lose their resource and scope here.
  if (!isObject(record) || findRequest(record)) return undefined;
  const rows = typeof typeOf(record) === 'string' ? undefined : rowsOf(record);
  if (rows) return readList(rows, depth);
  const own = readLangfuse(record) ?? readLangSmith(record) ?? readSdkSpan(record);
  if (own || typeOf(record) !== undefined) return own;
  // Langfuse's download of a session only lists its traces. Their scores alone would be a partial import.
  if ('bookmarked' in record) return undefined;
  const inside = Object.values(record).flatMap((value) => read(value, depth + 1) ?? []);
  return inside.length > 0 ? joined(inside) : undefined;
}

/** The spans and scores in a record of Langfuse, LangSmith, Phoenix or an SDK; undefined for any other record. */
export function readExport(record: unknown): Exported | undefined {
  return read(record as JsonValue, 0);
}
