import { quote } from '../../core/errors.js';
import { monotonicReading, now } from '../../core/time.js';
import { catalogEntry } from '../../events/catalog.js';
import { toJsonLine } from '../../ingest/jsonl/event-record.js';
import { FileIds } from '../../ingest/jsonl/file-ids.js';
import { readRecords } from '../../ingest/jsonl/records.js';
import { otherFormatOfText } from '../../ingest/other-formats.js';
import { METRICS_NOTE, OTHER_LOGS_NOTE } from '../../ingest/otlp/notes.js';
import type { Content } from './batch.js';
import { LocalTimes } from './local-times.js';
import { LIMITS, RecordReader } from './record-reader.js';
import type { Source } from './source.js';
import type { Uploader } from './uploader.js';

const HEAD_BYTES = 64 * 1024;

export interface FileOptions {
  runId?: string | undefined;
  /** The time of the first monotonic reading, in microseconds since 1970. */
  startedAt?: number | undefined;
  onProgress(bytes: number): void;
}

/** When the source's monotonic clock read zero. Only a source that has such a clock is read twice for it. */
async function findClockZero(
  source: Source,
  reading: number,
  startedAt: number | undefined,
): Promise<number> {
  const reader = new RecordReader(undefined);
  let [first, last] = [reading, -1];
  for await (const records of readRecords(source.preview(), LIMITS)) {
    for (const record of records) {
      const each = monotonicReading(reader.read(record).event?.timestamp);
      if (each !== undefined) [first, last] = [Math.min(first, each), Math.max(last, each)];
    }
  }
  if (startedAt !== undefined) return startedAt - first;
  return last < 0 ? now() - reading : source.writtenAt - last;
}

async function* counted(source: Source, onProgress: (bytes: number) => void): AsyncGenerator<Uint8Array> {
  let bytes = 0;
  for await (const chunk of source.read()) {
    yield chunk;
    bytes += chunk.length;
    onProgress(bytes);
  }
}

/** If the source is not JSON but of a format that is known, one error to stand for all its unreadable records. */
async function describeText(source: Source): Promise<Content | null> {
  for await (const chunk of source.preview()) {
    const error = otherFormatOfText(Buffer.from(chunk.subarray(0, HEAD_BYTES)).toString());
    return error ? { error, once: true } : null;
  }
  return null;
}

function unknownTypesNote(example: unknown): string {
  return (
    `No event has a type that Eventail knows: the first is ${quote(example)}. They are stored as custom events, which ` +
    'form no spans, and a run only with a run id. Use the types of docs/catalog.md, or give --run-id.'
  );
}

/**
 * Reads a source to its end and uploads what it holds. Clock readings go as they are, or a second import would conflict.
 * Returns what the user should know besides the counts.
 */
export async function importFile(
  source: Source,
  uploader: Uploader,
  options: FileOptions,
): Promise<string[]> {
  const reader = new RecordReader(options.runId);
  const ids = new FileIds(source.identity, options.runId);
  const { parameters } = uploader;
  const times = new LocalTimes(parameters.timeZone, source.bytes === undefined ? now() : undefined);
  let otherFormat: Content | null | undefined;
  let [firstType, hasKnownType]: [unknown, boolean] = [undefined, false];
  uploader.onFailure = source.close;
  // A file can be imported again later. What a pipe holds would be lost.
  if (source.bytes === undefined) uploader.patienceMs = Number.POSITIVE_INFINITY;
  try {
    for await (const records of readRecords(counted(source, options.onProgress), LIMITS)) {
      for (const record of records) {
        let { event, contents } = reader.read(record);
        if (record.error !== undefined) {
          if (otherFormat === undefined) otherFormat = await describeText(source);
          if (otherFormat) contents = [otherFormat];
        }
        if (event) {
          const reading = parameters.clockZero ? undefined : monotonicReading(event.timestamp);
          if (reading !== undefined) {
            parameters.clockZero = String(await findClockZero(source, reading, options.startedAt));
          }
          contents = [{ json: toJsonLine(times.settle(ids.complete(event))) }];
          firstType ??= event.type;
        }
        hasKnownType ||= event
          ? catalogEntry(String(event.type)) !== undefined
          : contents.some(({ json }) => json);
        const { line, item } = record;
        if (!uploader.add(contents.map((content) => ({ line, item, ...content })))) await uploader.send();
      }
      // A pipe's next chunk may be long in coming.
      if (source.bytes === undefined) await uploader.send();
    }
  } finally {
    source.close();
    await uploader.finish();
  }
  const { stored, duplicates, rejected } = uploader.counts;
  return [
    ...(!hasKnownType && stored + duplicates > 0 && rejected === 0 ? [unknownTypesNote(firstType)] : []),
    ...(uploader.otherLogs > 0 ? [OTHER_LOGS_NOTE] : []),
    ...(reader.hasMetrics ? [METRICS_NOTE] : []),
  ];
}
