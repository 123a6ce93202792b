import { isObject, type JsonObject, type JsonValue } from '../../core/json.js';
import { readLangfuse } from './langfuse.js';
import { readLangSmith } from './langsmith.js';
import { type Exported, joined } from './plain-span.js';
import { readSdkSpan } from './sdk-spans.js';

/** The keys under which APIs and programs keep their lists. */
const WRAPPERS = ['data', 'spans', 'runs', 'traces'];
const WRAPPER_DEPTH = 4;

function read(record: JsonValue | undefined, depth: number): Exported | undefined {
  if (depth > WRAPPER_DEPTH) return undefined;
  if (Array.isArray(record)) {
    const all = record.map((item) => read(item, depth + 1));
    const known = all.filter((each) => each !== undefined);
    const others = { spans: [], scores: [], otherItems: all.length - known.length };
    return known.length > 0 ? joined([...known, others]) : undefined;
  }
  if (!isObject(record)) return undefined;
  const own = readLangfuse(record) ?? readLangSmith(record) ?? readSdkSpan(record);
  if (own || 'type' in record) return own;
  return WRAPPERS.map((key) => read(record[key], depth + 1)).find(Boolean);
}

/** The spans and scores in a record of Langfuse, LangSmith, Phoenix or an SDK; undefined for any other record. */
export function readExport(record: unknown): Exported | undefined {
  return read(record as JsonObject, 0);
}
