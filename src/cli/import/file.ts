import { EventailError } from '../../core/errors.js';
import { DEFAULT_LIMITS, type Limits } from '../../core/limits.js';
import { monotonicReading, now } from '../../core/time.js';
import { toJson } from '../../core/to-json.js';
import { type RawEvent, readEventRecord, toJsonLine } from '../../ingest/jsonl/event-record.js';
import { FileIds } from '../../ingest/jsonl/file-ids.js';
import type { JsonRecord } from '../../ingest/jsonl/record-splitter.js';
import { readRecords } from '../../ingest/jsonl/records.js';
import { findRequest, readGroups } from '../../ingest/otlp/request.js';
import { convertSpans } from '../../ingest/otlp/span-events.js';
import type { Source } from './source.js';
import type { Uploader } from './uploader.js';

/** What this process can hold of one record. The server, whose limits may have been raised, judges the events. */
const LIMITS: Limits = {
  ...DEFAULT_LIMITS,
  requestBytes: 256 * 1024 * 1024,
  jsonDepth: 1000,
  jsonContainers: 16_000_000,
};

export interface FileOptions {
  runId?: string | undefined;
  /** The time of the first monotonic reading, in microseconds since 1970. */
  startedAt?: number | undefined;
  onProgress(bytes: number): void;
}

/** A record's events, and as text the reasons for those that it fails to give. */
function* eventsIn(record: JsonRecord): Generator<RawEvent | string> {
  if (record.error !== undefined) return yield record.error;
  try {
    if (!findRequest(record.value)) return yield readEventRecord(toJson(record.value, 'The record', LIMITS));
    for (const span of convertSpans(readGroups([record.value], LIMITS), DEFAULT_LIMITS)) {
      yield* span.error === undefined ? span.events : [span.error];
    }
  } catch (error) {
    if (!(error instanceof EventailError)) throw error;
    yield error.message;
  }
}

/** When the source's monotonic clock read zero. Only a source that has such a clock is read twice for it. */
async function findClockZero(
  source: Source,
  reading: number,
  startedAt: number | undefined,
): Promise<number> {
  let [first, last] = [reading, -1];
  for await (const records of readRecords(source.preview(), LIMITS)) {
    for (const record of records) {
      for (const event of eventsIn(record)) {
        const each = typeof event === 'string' ? undefined : monotonicReading(event.timestamp);
        if (each !== undefined) [first, last] = [Math.min(first, each), Math.max(last, each)];
      }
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

/** Reads a source to its end and uploads its events. Readings go as they are, or a second import would conflict. */
export async function importFile(source: Source, uploader: Uploader, options: FileOptions): Promise<void> {
  const ids = new FileIds(source.identity, options.runId);
  const { parameters } = uploader;
  uploader.onFailure = source.close;
  try {
    for await (const records of readRecords(counted(source, options.onProgress), LIMITS)) {
      for (const record of records) {
        const { line, item } = record;
        for (const event of eventsIn(record)) {
          const failed = typeof event === 'string';
          const reading = failed || parameters.clockZero ? undefined : monotonicReading(event.timestamp);
          if (reading !== undefined) {
            parameters.clockZero = String(await findClockZero(source, reading, options.startedAt));
          }
          const upload = failed ? { error: event } : { json: toJsonLine(ids.complete(event)) };
          if (!uploader.add({ line, item, ...upload })) await uploader.send();
        }
      }
      // A pipe's next chunk may be long in coming.
      if (source.bytes === undefined) await uploader.send();
    }
  } finally {
    source.close();
    await uploader.finish();
  }
}
