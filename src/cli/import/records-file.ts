import { monotonicReading, now } from '../../core/time.js';
import { catalogEntry } from '../../events/catalog.js';
import { toJsonLine } from '../../ingest/jsonl/event-record.js';
import { FileIds } from '../../ingest/jsonl/file-ids.js';
import type { JsonRecord } from '../../ingest/jsonl/record-splitter.js';
import { readRecords } from '../../ingest/jsonl/records.js';
import type { RawEvent } from '../../ingest/raw-event.js';
import { type Content, type Parameters, USUAL } from './batch.js';
import type { FileReader, ReadOptions } from './file-reader.js';
import { LocalTimes } from './local-times.js';
import { LIMITS, RecordReader } from './record-reader.js';
import type { Source } from './source.js';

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

/** A file of events, spans and scores. Clock readings go as they are, or a second import would conflict. */
export class RecordsFile implements FileReader {
  readonly parameters: Parameters;
  readonly #reader: RecordReader;
  readonly #ids: FileIds;
  readonly #times: LocalTimes;
  #firstType: unknown;
  #hasKnownType = false;

  constructor(
    private readonly source: Source,
    private readonly options: ReadOptions,
  ) {
    const { runId, timeZone } = options.parameters;
    this.parameters = { ...options.parameters };
    this.#reader = new RecordReader(runId, options.notes);
    this.#ids = new FileIds(source.identity, runId);
    this.#times = new LocalTimes(timeZone, source.bytes === undefined ? now() : undefined);
  }

  read(record: JsonRecord): Content[] | Promise<Content[]> {
    const { event, contents } = this.#reader.read(record);
    if (!event) {
      const { scores } = this.#reader;
      this.#hasKnownType ||= scores.length > 0 || contents.some(({ json }) => json);
      return scores.length < USUAL.uploads ? contents : [...contents, ...scores.splice(0)];
    }
    const reading = this.parameters.clockZero ? undefined : monotonicReading(event.timestamp);
    if (reading === undefined) return this.#contentsOf(event);
    return findClockZero(this.source, reading, this.options.startedAt).then((zero) => {
      this.parameters.clockZero = String(zero);
      return this.#contentsOf(event);
    });
  }

  settle(): Content[] {
    if (!this.#hasKnownType) this.options.notes.unknownType ??= this.#firstType;
    return this.#reader.scores.splice(0);
  }

  #contentsOf(event: RawEvent): Content[] {
    this.#firstType ??= event.type;
    this.#hasKnownType ||= catalogEntry(String(event.type)) !== undefined;
    return [{ json: toJsonLine(this.#times.settle(this.#ids.complete(event))) }];
  }
}
