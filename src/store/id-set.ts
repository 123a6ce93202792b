import { hash } from 'node:crypto';

const HASH_LENGTH = 16;
/** A slot holds the two halves of a hash, and the second at which it expires. That is 0 in a free slot. */
const SLOT_WORDS = 3;
const LEAST_SLOTS = 2 ** 6;
const MOST_SLOTS = 2 ** 21;
const FULL = 0.75;

/** 64 bits, in hex. With fewer, a busy store would now and then take a stranger's id for one in the set. */
export function hashId(id: string): string {
  return hash('sha256', id).slice(0, HASH_LENGTH);
}

const secondsNow = () => Math.floor(Date.now() / 1000);
const wordAt = (hashes: string, at: number) => Number.parseInt(hashes.slice(at, at + HASH_LENGTH / 2), 16);

/**
 * Hashes of ids, each until a time, in an open-addressing table of at most 24 MB. That holds 1.5 million.
 * When more come, the third of them that would expire first is forgotten.
 */
export class IdSet {
  #words = new Uint32Array(0);
  #used = 0;
  #lastExpiry = 0;

  constructor(private readonly mostSlots = MOST_SLOTS) {}

  get isEmpty(): boolean {
    return this.#lastExpiry <= secondsNow();
  }

  has(id: string): boolean {
    if (this.isEmpty) return false;
    const hashed = hashId(id);
    const at = this.#slotOf(wordAt(hashed, 0), wordAt(hashed, HASH_LENGTH / 2));
    return (this.#words[at + 2] as number) > secondsNow();
  }

  /**
   * @param hashes From {@link hashId}, one after the other.
   * @param expiry In seconds since 1970.
   */
  add(hashes: string, expiry: number): void {
    if (expiry <= secondsNow()) return;
    for (let at = 0; at < hashes.length; at += HASH_LENGTH) {
      if (this.#used >= (this.#words.length / SLOT_WORDS) * FULL) this.#rebuild();
      this.#put(wordAt(hashes, at), wordAt(hashes, at + HASH_LENGTH / 2), expiry);
    }
  }

  /** The first word of the slot that holds a hash, or else of the free one where it belongs. */
  #slotOf(high: number, low: number): number {
    const words = this.#words;
    let at = (low % (words.length / SLOT_WORDS)) * SLOT_WORDS;
    while (words[at + 2] !== 0 && (words[at] !== high || words[at + 1] !== low))
      at = (at + SLOT_WORDS) % words.length;
    return at;
  }

  #put(high: number, low: number, expiry: number): void {
    const words = this.#words;
    const at = this.#slotOf(high, low);
    if (words[at + 2] === 0) this.#used++;
    words[at] = high;
    words[at + 1] = low;
    words[at + 2] = Math.max(expiry, words[at + 2] as number);
    this.#lastExpiry = Math.max(this.#lastExpiry, expiry);
  }

  /** Moves what has not expired to a table that is at most half full. */
  #rebuild(): void {
    const old = this.#words;
    const present = secondsNow();
    const counts = new Map<number, number>();
    let live = 0;
    for (let at = 2; at < old.length; at += SLOT_WORDS) {
      const expiry = old[at] as number;
      if (expiry <= present) continue;
      counts.set(expiry, (counts.get(expiry) ?? 0) + 1);
      live++;
    }
    // From here on, `counts` says how many of each expiry are kept.
    let room = this.mostSlots / 2;
    for (const [expiry, count] of [...counts].sort(([a], [b]) => b - a)) {
      counts.set(expiry, Math.min(count, room));
      room -= Math.min(count, room);
    }
    const slots = 2 ** Math.ceil(Math.log2(Math.max(LEAST_SLOTS, 2 * live)));
    this.#words = new Uint32Array(Math.min(slots, this.mostSlots) * SLOT_WORDS);
    this.#used = 0;
    for (let at = 0; at < old.length; at += SLOT_WORDS) {
      const expiry = old[at + 2] as number;
      const left = counts.get(expiry);
      if (!left) continue;
      counts.set(expiry, left - 1);
      this.#put(old[at] as number, old[at + 1] as number, expiry);
    }
  }
}
