import { badInput } from '../../core/errors.js';
import type { Limits } from '../../core/limits.js';
import { type JsonRecord, type Place, RecordSplitter, type Records } from './record-splitter.js';
import { SseUnwrapper } from './sse-unwrapper.js';

/** A record that was not stored, as `POST /events` reports it. */
export interface LineError {
  line: number;
  reason: string;
  /** The limit that it is past, if that is why. */
  limit?: string | undefined;
}

/** The answer of `POST /events`. */
export interface IngestReport {
  stored: number;
  duplicates: number;
  dropped: number;
  rejected: number;
  errors: LineError[];
}

/** The header in which `POST /events` names the store, so that a client knows whether what it has sent is still there. */
export const STORE_HEADER = 'eventail-store';

/** A whole array may stand on one line, so an item is named by its number too. */
export function lineError({ line, item }: Place, reason: string): LineError {
  return { line, reason: item ? `Item ${item} of the array: ${reason}` : reason };
}

/** Begins a new list wherever the splitter offers a pause. */
function* inLists(records: Records): Generator<Iterable<JsonRecord>> {
  let isDone = false;
  function* list(): Generator<JsonRecord> {
    let step = records.next();
    for (; step.value; step = records.next()) yield step.value;
    isDone = step.done === true;
  }
  while (!isDone) yield list();
}

/** Finds the JSON records in UTF-8 bytes, also those of a saved stream of server-sent events. Chunks may be cut anywhere. */
export class RecordDecoder {
  readonly #splitter: RecordSplitter;
  readonly #unwrapper = new SseUnwrapper();
  // It is never flushed: half a character at the end is part of a line that is cut off, and is reported as that.
  readonly #decoder = new TextDecoder('utf-8', { fatal: true });

  constructor(limits: Limits) {
    this.#splitter = new RecordSplitter(limits);
  }

  push(chunk: Uint8Array): Records {
    let text: string;
    try {
      text = this.#decoder.decode(chunk, { stream: true });
    } catch {
      throw badInput('This is not UTF-8 text. Save it as UTF-8, uncompressed, and try again.');
    }
    return this.#splitter.push(this.#unwrapper.push(text));
  }

  *end(): Records {
    yield* this.#splitter.push(this.#unwrapper.end());
    yield* this.#splitter.end();
  }
}

/** The records in some chunks, in lazy lists that each take little time to read. Each must be read to its end before the next. */
export async function* readRecords(
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  limits: Limits,
): AsyncGenerator<Iterable<JsonRecord>> {
  const decoder = new RecordDecoder(limits);
  for await (const chunk of chunks) yield* inLists(decoder.push(chunk));
  yield* inLists(decoder.end());
}
