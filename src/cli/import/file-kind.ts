import { EventailError } from '../../core/errors.js';
import { isObject } from '../../core/json.js';
import { catalogEntry } from '../../events/catalog.js';
import { asSourceEvent } from '../../ingest/ag-ui/source-event.js';
import { readChimeraRecord } from '../../ingest/chimera/saved-records.js';
import { readExport } from '../../ingest/exports/read-export.js';
import { findJaegerTraces } from '../../ingest/jaeger/jaeger-request.js';
import type { JsonRecord } from '../../ingest/jsonl/record-splitter.js';
import {
  otherFormatOf,
  otherFormatOfBytes,
  otherFormatOfFirst,
  refusalOf,
  shapeOf,
  typeOf,
} from '../../ingest/other-formats.js';
import { findRequest } from '../../ingest/otlp/request.js';
import { sessionFormatOf } from '../../ingest/sessions/formats.js';
import type { SessionFormat } from '../../ingest/sessions/session-reader.js';
import { isMetrics } from './record-reader.js';

/** A file is a coding agent's session, or holds records that each stand for themselves: events, spans and scores. */
export type FileKind = SessionFormat | 'records';

/** The file is of a kind that is not read. Nothing of it has been sent. */
export class OtherKindError extends Error {}

/** Whether a reader knows a record. One that throws does, and will say what is wrong when the record is read. */
function isKnownTo(read: () => unknown): boolean {
  try {
    return Boolean(read());
  } catch (error) {
    if (error instanceof EventailError) return true;
    throw error;
  }
}

export function isExport(value: unknown): boolean {
  return isKnownTo(() => readExport(value));
}

function isEventOrTrace(value: unknown): boolean {
  if (!isObject(value)) return false;
  const type = typeOf(value);
  if (isMetrics(value) || (type !== undefined && isObject(value.details))) return true;
  return isKnownTo(
    () =>
      catalogEntry(String(type)) ??
      asSourceEvent(value) ??
      readChimeraRecord(value) ??
      findRequest(value) ??
      findJaegerTraces(value),
  );
}

/** The kind of file that a record shows its file to be, if it does. Throws for one that is not read. */
export function kindShownBy(record: JsonRecord, isFirst: boolean): FileKind | undefined {
  if (record.error !== undefined) return undefined;
  const session = sessionFormatOf(record.value);
  if (session) return session;
  const refusal = isFirst && otherFormatOfFirst(record.value);
  if (refusal) throw new OtherKindError(refusal);
  return isEventOrTrace(record.value) || isExport(record.value) ? 'records' : undefined;
}

/** For a file whose first records show nothing: throws unless they may be events of the user's own types. */
export function checkOwnEvents(records: readonly JsonRecord[], head: Buffer): void {
  const values = records.flatMap((record) => (record.error === undefined ? [record.value] : []));
  const typed = values.filter(
    (value) => isObject(value) && Object.keys(value).some((key) => /^type$/i.test(key)),
  );
  if (records.length === 0 || (typed.length > 0 && typed.length * 2 >= values.length)) return;
  const opensLikeJson = /^\uFEFF?[\s[]*(?:\{\s*")/.test(head.toString());
  // The errors of its lines say more than a guess would.
  if (opensLikeJson && values.length === 0) return;
  const [first] = values;
  const asText = records[0]?.error !== undefined && !opensLikeJson;
  throw new OtherKindError(
    asText
      ? (otherFormatOfBytes(head) ?? refusalOf('text that is not JSON'))
      : (otherFormatOf(first) ?? otherFormatOfBytes(head) ?? refusalOf(shapeOf(first))),
  );
}
