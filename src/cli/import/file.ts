import { EventailError } from '../../core/errors.js';
import { now } from '../../core/time.js';
import type { JsonRecord, Place, Records } from '../../ingest/jsonl/record-splitter.js';
import { RecordDecoder } from '../../ingest/jsonl/records.js';
import { otherFormatOfBytes } from '../../ingest/other-formats.js';
import { type Content, type Origin, uploadOf } from './batch.js';
import { checkOwnEvents, type FileKind, kindShownBy, OtherKindError } from './file-kind.js';
import type { FileReader, ReadOptions } from './file-reader.js';
import type { InputFile } from './inputs.js';
import { LIMITS } from './record-reader.js';
import { RecordsFile } from './records-file.js';
import { SessionFileReader } from './session-file.js';
import type { Chunk, Source } from './source.js';
import type { Uploader } from './uploader.js';

/** A file's kind is told by this much of its beginning. */
const HEAD_RECORDS = 100;
const HEAD_BYTES = 64 * 1024;

export interface FileOptions extends ReadOptions {
  /** Nobody named the file, so it is read only if it has something that Eventail knows. */
  isInFolder: boolean;
}

/** Uploads one file, as its bytes come. Nothing is sent before its kind is known. */
export class FileImport {
  /** While true, what is read is not sent. That restores the state of an import which has stopped. */
  isReplay = false;
  readonly #decoder = new RecordDecoder(LIMITS);
  #head: Buffer | undefined;
  /** The records that have not shown the file's kind. */
  readonly #held: JsonRecord[] = [];
  #known: { reader: FileReader; origin: Origin } | undefined;
  #last: Place = { line: 1 };

  constructor(
    private readonly file: InputFile,
    private readonly source: Source,
    private readonly uploader: Uploader,
    private readonly options: FileOptions,
  ) {}

  async push(chunk: Chunk): Promise<void> {
    if (Array.isArray(chunk)) return this.#readAll(chunk);
    this.#head ??= Buffer.from(chunk.subarray(0, HEAD_BYTES));
    let records: Records;
    try {
      records = this.#decoder.push(chunk);
    } catch (error) {
      if (this.#known || !(error instanceof EventailError)) throw error;
      throw new OtherKindError(otherFormatOfBytes(this.#head) ?? error.message);
    }
    await this.#readAll(records);
  }

  /**
   * Call it when there are no more bytes for now. A line that is not whole is waited for.
   * @param time Nothing was written between the last line and this time.
   */
  async settle(time = now()): Promise<void> {
    if (!this.#known && this.#held.length > 0 && !this.options.isInFolder) await this.#guessKind();
    if (this.#known) await this.#send(this.#known.reader.settle(time));
  }

  async end(): Promise<void> {
    const rest = [...this.#decoder.end()];
    // The agent may be in the middle of writing its last line.
    if (this.#known?.reader instanceof SessionFileReader && rest.at(-1)?.error) {
      rest.pop();
      this.options.notes.unfinishedLines++;
    }
    await this.#readAll(rest);
    if (!this.#known) await this.#guessKind();
    await this.settle();
  }

  async #readAll(records: Iterable<JsonRecord | undefined>): Promise<void> {
    for (const record of records) {
      if (!record) continue;
      if (!this.#known) await this.#hold(record);
      else {
        this.#last = record;
        const contents = this.#known.reader.read(record);
        const sending = this.#send(Array.isArray(contents) ? contents : await contents);
        if (sending) await sending;
      }
    }
  }

  async #hold(record: JsonRecord): Promise<void> {
    const kind = kindShownBy(record, this.#held.length === 0);
    this.#held.push(record);
    if (kind) await this.#begin(kind);
    else if (this.#held.length >= HEAD_RECORDS) await this.#guessKind();
  }

  async #guessKind(): Promise<void> {
    if (this.options.isInFolder) throw new OtherKindError();
    checkOwnEvents(this.#held, this.#head ?? Buffer.alloc(0));
    await this.#begin('records');
  }

  async #begin(kind: FileKind): Promise<void> {
    const { source, options, file } = this;
    const reader =
      kind === 'records'
        ? new RecordsFile(source, options)
        : new SessionFileReader(kind, source.path, options);
    this.#known = { reader, origin: { parameters: reader.parameters, locate: file.locate } };
    await this.#readAll(this.#held.splice(0));
  }

  /** Returns a promise only if the uploader is full, since awaiting each record would slow the import. */
  #send(contents: Content[]): Promise<void> | undefined {
    const origin = this.#known?.origin;
    if (this.isReplay || !origin) return undefined;
    const hasRoom = this.uploader.add(contents.map((content) => uploadOf(this.#last, origin, content)));
    return hasRoom ? undefined : this.uploader.send();
  }
}
