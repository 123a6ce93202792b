import { EventailError } from '../../core/errors.js';
import { isObject } from '../../core/json.js';
import { DEFAULT_LIMITS, type Limits } from '../../core/limits.js';
import { toJson } from '../../core/to-json.js';
import { StreamFollower } from '../../ingest/ag-ui/stream-follower.js';
import { requestOf, scoreEventOf } from '../../ingest/exports/plain-span.js';
import { readExport } from '../../ingest/exports/read-export.js';
import { readEventRecord, toJsonLine } from '../../ingest/jsonl/event-record.js';
import type { JsonRecord } from '../../ingest/jsonl/record-splitter.js';
import { otherFormatOf, shapeOf } from '../../ingest/other-formats.js';
import type { RawEvent } from '../../ingest/raw-event.js';
import type { Content } from './batch.js';
import { Notes } from './notes.js';
import { requestContents, traceContents } from './trace-contents.js';

/** What this process can hold of one record. The server, whose limits may have been raised, judges the events. */
export const LIMITS: Limits = {
  ...DEFAULT_LIMITS,
  requestBytes: 256 * 1024 * 1024,
  jsonDepth: 1000,
  jsonContainers: 16_000_000,
};

/** A collector writes metrics to the same file as traces. */
export function isMetrics(value: unknown): boolean {
  return isObject(value) && !('type' in value) && ('resourceMetrics' in value || 'resource_metrics' in value);
}

/** Tells which format each record of a file has, and what to upload for it. */
export class RecordReader {
  readonly #stream: StreamFollower;
  /** They wait, since a request holds either spans or events. */
  readonly scores: Content[] = [];

  constructor(
    runId: string | undefined,
    private readonly notes = new Notes(),
  ) {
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
      if (contents) return { contents };
      const event = readEventRecord(toJson(record.value, 'The record', LIMITS));
      if (event.type != null) return { event, contents: [] };
      return {
        contents: [{ error: `This is no event, since it has no "type". It is ${shapeOf(record.value)}.` }],
      };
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
    if (isMetrics(value)) {
      this.notes.hasMetrics = true;
      return [];
    }
    const contents = traceContents(value) ?? this.#exportedContents(value);
    const error = contents ? undefined : otherFormatOf(value);
    return error ? [{ error, once: true }] : contents;
  }

  #exportedContents(value: unknown): Content[] | undefined {
    const exported = readExport(value);
    if (!exported) return undefined;
    const { spans, scores, otherScores = 0, otherItems, bareTraces = 0 } = exported;
    const contents = requestContents(
      spans.map((span) => () => requestOf(span)),
      true,
    );
    for (const score of scores) this.scores.push({ json: toJsonLine(scoreEventOf(score)) });
    this.notes.otherScores += otherScores;
    this.notes.hasBareTraces ||= bareTraces > 0;
    this.notes.hasSteps ||= spans.length > bareTraces;
    if (otherItems)
      contents.push({ error: `${otherItems} of the items in this list are neither spans nor scores.` });
    return contents;
  }
}
