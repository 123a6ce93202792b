const KiB = 1024;
const MiB = 1024 * KiB;

/** How history is cut up. A store reads the same whatever sizes wrote it. */
export const SIZES = {
  /** Rows wait until there are this many bytes of them. */
  leastBytes: 256 * KiB,
  /** A segment spans fewer positions than this, so that its headers can be held at once. */
  segmentPositions: 2 ** 17,
  /** A segment's bodies, with repeats stored once. A replay needs all of them at once, so they must fit the cache. */
  segmentBytes: 32 * MiB,
  /** A segment's entries, repeats included. */
  segmentRawBytes: 512 * MiB,
  /** A block ends with the first thread that takes it past this size. Reading one event inflates that much. */
  blockBytes: MiB,
  /** A block ends at one of these even in the middle of a run. Its largest body does not count towards the bytes. */
  mostBlockBytes: 4 * MiB,
  mostBlockEntries: 8192,
  /** One commit adds or removes entries until it has one of these, so that publishing goes on in between. */
  stepRows: 2000,
  stepBytes: MiB,
  /** An index segment ends with the first run group that takes it past this many events. Erasing one run writes that many anew. */
  indexSegmentEvents: 32_768,
  /** A run group stays in memory until the log has grown by this many positions without it. A start reads these again. */
  quietPositions: 65_536,
  /** With more events than this in memory, large writes wait for eviction. */
  mostHotEvents: 500_000,
  /** A chunk ends with the first span that takes it past this many events. Reading one event's span loads that many. */
  chunkEvents: 1024,
  /** A run with this many events in memory is cut into chunks. */
  longRunEvents: 65_536,
  /** At most this many chunks come back into memory for one late event, or for several that are looked at together. */
  mostReloadedChunks: 64,
};

export type Sizes = typeof SIZES;
