import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { isObject, type JsonObject } from '../../core/json.js';
import type { JsonRecord } from '../../ingest/jsonl/record-splitter.js';
import { fittedJson } from '../../ingest/sessions/fitted-json.js';
import type { SessionFormat, SessionReader } from '../../ingest/sessions/session-reader.js';
import type { Content, Parameters } from './batch.js';
import type { FileReader, ReadOptions } from './file-reader.js';

function readNearby(path: string | undefined, relativePath: string): string | undefined {
  try {
    return path && readFileSync(resolve(dirname(path), relativePath), 'utf8');
  } catch {
    return undefined;
  }
}

/** The session file of a coding agent. */
export class SessionFileReader implements FileReader {
  readonly parameters: Parameters;
  readonly #reader: SessionReader;
  readonly #contents: Content[] = [];

  constructor(
    format: SessionFormat,
    path: string | undefined,
    private readonly options: ReadOptions,
  ) {
    const { notes, sessionParameters } = options;
    this.parameters = sessionParameters;
    this.#reader = format.open({
      path: path ?? '',
      readNearby: (relativePath) => readNearby(path, relativePath),
      emit: (event) => this.#contents.push({ json: fittedJson(event) }),
      onUnknown: (kind) => notes.countUnknown(kind),
      onCopy: () => notes.copiedLines++,
    });
  }

  read(record: JsonRecord): Content[] {
    if (record.error !== undefined) return [{ error: record.error }];
    if (isObject(record.value)) this.#reader.read(record.value as JsonObject);
    else this.options.notes.countUnknown('');
    return this.#contents.splice(0);
  }

  settle(now: number): Content[] {
    this.#reader.settle(now);
    return this.#contents.splice(0);
  }
}
