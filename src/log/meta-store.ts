/** Keys and values are short text without NUL or lone surrogates. Begin each key with what it is for, as in `bookmark/`. */
export interface MetaEntry {
  key: string;
  value: string;
}

export interface MetaWrite {
  key: string;
  /** Null removes the entry. */
  value: string | null;
  /** In milliseconds since 1970. From then on the entry reads as missing. Default: never. */
  expiresAt?: number | undefined;
}

/** Takes the values of the keys that were asked for, null for a missing one. Of two writes to a key, the later counts. */
export type MetaUpdate = (values: (string | null)[]) => readonly MetaWrite[];

/** Each update also deletes this many expired entries more than it writes, so they cannot pile up. */
export const SWEPT_ENTRIES = 100;

/**
 * A small key-value store beside the log, for state that changes and is no event. It lies in the log's database, so
 * all servers share it and a backup holds it. Erasure does not reach it: keep nothing of an event's content here.
 * Any method may reject while the back end is down, and works again after.
 */
export interface MetaStore {
  /** In the order asked; null for a missing key. */
  read(keys: readonly string[]): Promise<(string | null)[]>;

  /** The entries whose keys begin with a prefix, in the order of the keys' UTF-8 bytes. */
  list(prefix: string): Promise<MetaEntry[]>;

  /**
   * Reads some keys, and durably commits the writes that `decide` returns, all or none. No other update commits in
   * between, on any server. If `decide` throws, nothing is committed; after any other rejection that is unknown.
   */
  update(keys: readonly string[], decide: MetaUpdate): Promise<void>;
}
