import { EventailError } from '../core/errors.js';
import type { MetaStore } from './meta-store.js';

/** The layout of the tables, headers and bodies. A log with a higher version is refused, and a lower one is raised. */
export const FORMAT_VERSION = 3;

export const SECRET_BYTES = 32;

/** Why a log did not open, if that may pass with no change to the settings, as when its database is restarting. */
export class Outage extends EventailError {
  constructor(message: string) {
    super('STORE_UNAVAILABLE', message);
  }
}

/** A committed entry, without its body. */
export interface LogEntry {
  position: number;
  header: string;
}

/** Both parts are a line of text, not empty, without NUL or lone surrogates. A log never looks inside. */
export interface NewEntry {
  header: string;
  body: string;
}

/** What can be read of a row, which holds one entry or several that follow each other. See `rows.ts`. */
export interface RowParts {
  header: string;
  body: Buffer;
  /** The size of both, as they are stored. */
  bytes: number;
}

/** Its position is that of its last entry. */
export type Row<Part extends keyof RowParts> = { position: number } & Pick<RowParts, Part>;

/** A row as it is written. Its body is text if it has one entry. */
export interface NewRow {
  position: number;
  header: string;
  body: string | Buffer;
}

/** Reads rows, in log order. */
export interface RowReader {
  /** The rows after one position, up to the first that reaches another. */
  rowsAfter<Part extends keyof RowParts>(
    after: number,
    through: number,
    parts: readonly Part[],
  ): Promise<Row<Part>[]>;

  /**
   * The first row that reaches each position, each row once. If their bodies are asked for, it may end early, with
   * the one that takes them past {@link READ_BYTES}.
   * @param positions Ascending.
   */
  rowsAt<Part extends keyof RowParts>(
    positions: readonly number[],
    parts: readonly Part[],
  ): Promise<Row<Part>[]>;
}

export const READ_BYTES = 2 * 1024 * 1024;

/** Bytes that a back end keeps beside the rows, and never looks inside. Sealed entries and index segments are made of them. */
export interface Blob {
  id: number;
  bytes: Buffer;
}

/** Each kind of blob has its ids in a range of this size. Those of the later kinds lead to all others. */
const BLOB_IDS = 2 ** 48;
const BLOB_KINDS = { part: 0, manifest: 1, indexSegment: 2 };
export type BlobKind = keyof typeof BLOB_KINDS;

/** The least id of a kind, and the least of the next. */
export const idsOf = (kind: BlobKind) =>
  [BLOB_KINDS[kind] * BLOB_IDS, (BLOB_KINDS[kind] + 1) * BLOB_IDS] as const;

/** What one commit does, wholly or not at all. */
export interface Change {
  /** These take the positions after the head, in order and without gaps. */
  entries: readonly NewEntry[];
}

/** A change that may also remove entries and blobs. The head is never removed, and what is gone already is passed over. */
export interface BackEndChange extends Change {
  /** Entries to erase, ascending. With this, even if empty, the commit also waits until the file has been wiped. */
  erase?: readonly number[];
  /** The entries up to here are removed from the rows, because they have been sealed. */
  dropThrough?: number;
  blobs?: { put: readonly Blob[]; remove: readonly number[] };
}

/**
 * An append-only, totally ordered list of entries. Positions count from 1, are never reused, and
 * become visible in order. Any method may reject while the back end is down, and works again after.
 */
export interface Log {
  /** Eight hex digits, chosen when the log was created. Cursors carry it. */
  readonly id: string;

  /** Random bytes kept in the store, the same for all of its servers. Signing keys are derived from them. */
  readonly secret: Buffer;

  /** Whether bodies take up this process's memory. */
  readonly inMemory: boolean;

  /** Whether erased text may still lie in a file that this log has yet to wipe. */
  readonly wipePending?: boolean;

  /** Up to `limit` entries after a position, in order. Fewer than `limit` means that the head was reached. */
  read(after: number, limit: number): Promise<LogEntry[]>;

  /** The bodies at these positions, in the order asked; null for one that was erased. */
  readBodies(positions: readonly number[]): Promise<(string | null)[]>;

  /**
   * Takes the write lock, calls `decide` with the head position, and durably commits the change that it
   * returns. No other writer commits in between, so `decide` can settle which ids are new. It may read
   * this log; if it throws, nothing is committed and `append` rejects with its error.
   * A process runs one append at a time. After any other rejection the change may or may not be committed.
   * @returns The rows that the change's entries have become.
   */
  append(decide: (head: number) => Promise<Change>): Promise<NewRow[]>;

  /**
   * Replaces the headers at these positions in one durable commit. A position that was erased stays erased.
   * It counts as an append, but wakes no other server.
   */
  rewriteHeaders(entries: readonly LogEntry[]): Promise<void>;

  /** Makes a durable write that changes nothing, to learn whether appending works. It counts as an append. */
  probe(): Promise<void>;

  /** Called when the server has read the log. It calls `wake` whenever another process may have appended, also after an outage. */
  follow(wake: () => void): void;

  /** Calling it again does nothing. */
  close(): Promise<void>;
}

/** Where a log is kept. Its `read` and `readBodies` know only the rows, which are the entries that are not sealed. */
export interface BackEnd extends Log, RowReader {
  readonly meta: MetaStore;

  /** For a back end that several may open at once. It is equal for one store under two names, and differs for a copy. */
  readonly location?: string;

  append(decide: (head: number) => Promise<BackEndChange>): Promise<NewRow[]>;

  /** @param hinted Called with what another process has given to {@link hint}, perhaps in parts. */
  follow(wake: () => void, hinted?: (positions: number[]) => void): void;

  /** Tells the other processes which earlier entries a coming append concerns. A hint may be lost. */
  hint?(positions: readonly number[]): void;

  /** The headers at these positions, in the order asked; null for one that is not there. */
  readHeaders(positions: readonly number[]): Promise<(string | null)[]>;

  /** The ids of all blobs of a kind. */
  listBlobs(kind: BlobKind): Promise<number[]>;

  /** In the order asked; null for one that is not there. */
  readBlobs(ids: readonly number[]): Promise<(Buffer | null)[]>;
}
