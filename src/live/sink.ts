/** Serialised results. A group's members all get the same object. */
export interface Batch {
  results: readonly string[];
  /** Where a subscriber that has this result would resume; null if that has not changed. */
  cursorAt(index: number): string | null;
  /** Transports keep their encodings of it here, so that each is built once. */
  encoded: { websocket?: unknown; sse?: unknown };
}

/** Where one subscription's results go. */
export interface Sink {
  /** Whether so much is unsent that it should be given no more for now. */
  readonly full: boolean;
  /** Resolves when it can take more, or is closed. */
  drained(): Promise<void>;
  send(batch: Batch): void;
  /** The subscriber has been sent all that concerns it up to this cursor. */
  progress?(cursor: string): void;
  /** The subscription has ended. */
  fail(error: unknown): void;
}
