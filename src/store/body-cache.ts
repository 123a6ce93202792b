/** What an entry takes beside its characters. */
const ENTRY_BYTES = 64;

/**
 * Bodies as text, by position, bounded in bytes. Every commit passes through, so there is no order of
 * use to keep up: when the young half is full, the old half is dropped whole.
 */
export class BodyCache {
  /** Counts the times that it was cleared. */
  clearings = 0;
  #young = new Map<number, string>();
  #old = new Map<number, string>();
  #youngBytes = 0;
  #oldBytes = 0;

  constructor(readonly maxBytes: number) {}

  get bytes(): number {
    return this.#youngBytes + this.#oldBytes;
  }

  get(position: number): string | undefined {
    return this.#young.get(position) ?? this.#old.get(position);
  }

  set(position: number, text: string): void {
    // A character takes one byte or two, and which cannot be told cheaply.
    const bytes = text.length * 2 + ENTRY_BYTES;
    if (bytes > this.maxBytes / 2) return;
    if (this.#youngBytes + bytes > this.maxBytes / 2) this.#age();
    this.#young.set(position, text);
    this.#youngBytes += bytes;
  }

  clear(): void {
    this.clearings++;
    this.#age();
    this.#age();
  }

  #age(): void {
    this.#old = this.#young;
    this.#oldBytes = this.#youngBytes;
    this.#young = new Map();
    this.#youngBytes = 0;
  }
}
