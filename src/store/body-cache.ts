/** What an entry takes beside its characters. */
const ENTRY_BYTES = 64;

/** One store's bodies in one half of the space. */
interface Half {
  texts: Map<number, string>;
  bytes: number;
}

const emptyHalf = (): Half => ({ texts: new Map(), bytes: 0 });

/**
 * Room for the bodies of several stores. Every commit passes through, so there is no order of use to keep up: when the
 * young half is full, the old half is dropped whole.
 */
export class BodySpace {
  /** The caches that hold anything. */
  readonly caches = new Set<BodyCache>();
  youngBytes = 0;

  constructor(readonly maxBytes: number) {}
}

/** One store's bodies as text, by position. */
export class BodyCache {
  /** Counts the times that it was cleared. */
  clearings = 0;
  #young = emptyHalf();
  #old = emptyHalf();

  constructor(private readonly space: BodySpace) {}

  get bytes(): number {
    return this.#young.bytes + this.#old.bytes;
  }

  get(position: number): string | undefined {
    return this.#young.texts.get(position) ?? this.#old.texts.get(position);
  }

  set(position: number, text: string): void {
    const { space } = this;
    // A character takes one byte or two, and which cannot be told cheaply.
    const bytes = text.length * 2 + ENTRY_BYTES;
    if (bytes > space.maxBytes / 2) return;
    if (space.youngBytes + bytes > space.maxBytes / 2) for (const cache of space.caches) cache.#age();
    if (this.#young.bytes === 0) space.caches.add(this);
    this.#young.texts.set(position, text);
    this.#young.bytes += bytes;
    space.youngBytes += bytes;
  }

  clear(): void {
    this.clearings++;
    this.#age();
    this.#age();
  }

  #age(): void {
    this.space.youngBytes -= this.#young.bytes;
    this.#old = this.#young;
    this.#young = emptyHalf();
    if (this.bytes === 0) this.space.caches.delete(this);
  }
}
