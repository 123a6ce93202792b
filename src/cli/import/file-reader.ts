import type { JsonRecord } from '../../ingest/jsonl/record-splitter.js';
import type { Content, Parameters } from './batch.js';
import type { Notes } from './notes.js';

/** What all files of one input are read with. */
export interface ReadOptions {
  /** For requests with plain events. A file makes a copy, to which it may add its clock. */
  parameters: Parameters;
  /** For requests with the events of sessions, which many files may share. */
  sessionParameters: Parameters;
  /** The time of the first monotonic reading, in microseconds since 1970. */
  startedAt?: number | undefined;
  notes: Notes;
}

/** Turns the records of one kind of file into what is uploaded. */
export interface FileReader {
  readonly parameters: Parameters;
  read(record: JsonRecord): Content[] | Promise<Content[]>;
  /** What it has held back, at the end of what has been written so far. */
  settle(now: number): Content[];
}
