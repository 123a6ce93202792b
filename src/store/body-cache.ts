import { firstIndex } from '../core/first-index.js';
import type { NewRow } from '../log/log.js';
import { type BodyList, bodiesOf, bodyAt } from '../log/rows.js';

/** What an entry, and a row, take beside their content. */
const ENTRY_BYTES = 64;
const ROW_BYTES = 1024;

interface CachedRow {
  position: number;
  body: Buffer;
  /** Once one of them has been asked for. */
  bodies: BodyList | undefined;
}

/** One store's bodies in one half of the space. */
interface Half {
  texts: Map<number, string>;
  /** In log order. */
  rows: CachedRow[];
  bytes: number;
}

const emptyHalf = (): Half => ({ texts: new Map(), rows: [], bytes: 0 });

function textIn({ texts, rows }: Half, position: number): string | undefined {
  const text = texts.get(position);
  if (text !== undefined) return text;
  const row = rows[firstIndex(rows.length, (at) => (rows[at] as CachedRow).position >= position)];
  if (!row) return undefined;
  row.bodies ??= bodiesOf(row.body);
  return bodyAt(row.bodies, row.position - position)?.toString();
}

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

/** One store's bodies, by position. */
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
    return textIn(this.#young, position) ?? textIn(this.#old, position);
  }

  set(position: number, text: string): void {
    // A character takes one byte or two, and which cannot be told cheaply.
    if (this.#makeRoom(text.length * 2 + ENTRY_BYTES)) this.#young.texts.set(position, text);
  }

  /** Keeps a row that has just been committed as it is. Its bodies lie outside the heap, so they cost no collection. */
  addRow({ position, body }: NewRow): void {
    if (typeof body === 'string') this.set(position, body);
    // A small buffer is a part of a larger one, and keeps all of that.
    else if (this.#makeRoom(body.buffer.byteLength + ROW_BYTES))
      this.#young.rows.push({ position, body, bodies: undefined });
  }

  clear(): void {
    this.clearings++;
    this.#age();
    this.#age();
  }

  /** Counts bytes towards the young half. Returns false if they are too many for it. */
  #makeRoom(bytes: number): boolean {
    const { space } = this;
    if (bytes > space.maxBytes / 2) return false;
    if (space.youngBytes + bytes > space.maxBytes / 2) for (const cache of space.caches) cache.#age();
    if (this.#young.bytes === 0) space.caches.add(this);
    this.#young.bytes += bytes;
    space.youngBytes += bytes;
    return true;
  }

  #age(): void {
    this.space.youngBytes -= this.#young.bytes;
    this.#old = this.#young;
    this.#young = emptyHalf();
    if (this.bytes === 0) this.space.caches.delete(this);
  }
}
