import { EventailError } from '../../core/errors.js';
import { isObject } from '../../core/json.js';
import { DEFAULT_LIMITS, type Limits } from '../../core/limits.js';
import { toJson } from '../../core/to-json.js';
import { StreamFollower } from '../../ingest/ag-ui/stream-follower.js';
import { readEventRecord, toJsonLine } from '../../ingest/jsonl/event-record.js';
import type { JsonRecord } from '../../ingest/jsonl/record-splitter.js';
import { otherFormatOf } from '../../ingest/other-formats.js';
import type { RawEvent } from '../../ingest/raw-event.js';
import type { Content } from './batch.js';
import { traceContents } from './trace-contents.js';

/** What this process can hold of one record. The server, whose limits may have been raised, judges the events. */
export const LIMITS: Limits = {
  ...DEFAULT_LIMITS,
  requestBytes: 256 * 1024 * 1024,
  jsonDepth: 1000,
  jsonContainers: 16_000_000,
};

/** Tells which format each record of a file has, and what to upload for it. */
export class RecordReader {
  /** A collector writes metrics to the same file as traces. */
  hasMetrics = false;
  readonly #stream: StreamFollower;

  constructor(runId: string | undefined) {
    this.#stream = new StreamFollower(runId);
  }

  /** Either a plain event, which still needs its ids, or contents that are ready. */
  read(record: JsonRecord): { event?: RawEvent; contents: Content[] } {
    if (record.error !== undefined) {
      this.#stream.skip();
      return { contents: [{ error: record.error }] };
    }
    try {
      const contents = this.#contentsOf(record.value);
      return contents
        ? { contents }
        : { event: readEventRecord(toJson(record.value, 'The record', LIMITS)), contents: [] };
    } catch (error) {
      if (!(error instanceof EventailError)) throw error;
      return { contents: [{ error: error.message }] };
    }
  }

  #contentsOf(value: unknown): Content[] | undefined {
    const placed = this.#stream.place(value);
    // Each AG-UI event is told its place, so that the file may be cut into requests anywhere.
    if (placed)
      return [{ json: toJsonLine({ ...placed.event, runId: placed.runId, eventIndex: placed.index }) }];
    if (
      isObject(value) &&
      !('type' in value) &&
      ('resourceMetrics' in value || 'resource_metrics' in value)
    ) {
      this.hasMetrics = true;
      return [];
    }
    const contents = traceContents(value);
    const error = contents ? undefined : otherFormatOf(value);
    return error ? [{ error, once: true }] : contents;
  }
}
