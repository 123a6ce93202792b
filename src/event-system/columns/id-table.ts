import { IntColumn, Rows, ValueColumn } from './column.js';
import { detach } from './names.js';
import { packUuid, unpackUuid } from './uuid-words.js';

const SEED = (Math.random() * 2 ** 32) | 0;

function scramble(hash: number, word: number): number {
  const mixed = Math.imul(hash ^ word, 0x9e3779b1);
  return mixed ^ (mixed >>> 15);
}

function hashWords(a: number, b: number, c: number, d: number): number {
  return scramble(scramble(scramble(scramble(scramble(SEED, a), b), c), d), 0);
}

/** Each slot is a row and its hash, so that probing and growing need not visit the rows. */
interface Shard {
  slots: Int32Array;
  used: number;
}

function place(slots: Int32Array, row: number, hash: number): void {
  const mask = slots.length - 2;
  let slot = hash & mask;
  while (slots[slot]) slot = (slot + 2) & mask;
  slots[slot] = row;
  slots[slot + 1] = hash;
}

function grown(old: Int32Array): Int32Array {
  const slots = new Int32Array(old.length * 2);
  for (let slot = 0; slot < old.length; slot += 2) {
    if (old[slot]) place(slots, old[slot] as number, old[slot + 1] as number);
  }
  return slots;
}

/**
 * Gives each event id a row. A `Map` would take 100 bytes an id and end at 2^24 of them; here a UUID
 * takes 16 bytes and a slot. The slots are split into shards, so that growing never stalls the server.
 */
export class IdTable {
  /** Memory held by ids that are not UUIDs. */
  textBytes = 0;
  readonly #rows = new Rows();
  /** Four a row: the UUID, or the hash of any other id. */
  readonly #words = new IntColumn();
  readonly #texts = new ValueColumn<string>();
  readonly #shards: (Shard | undefined)[] = new Array(256).fill(undefined);
  // The id last looked up.
  readonly #key = new Int32Array(4);
  #keyText: string | undefined;

  get count(): number {
    return this.#rows.count;
  }

  /** The id's row, or 0. */
  find(id: string): number {
    const hash = this.#setKey(id);
    const { slots } = this.#shard(hash);
    return slots[this.#probe(slots, hash)] as number;
  }

  /** The id's row, new if need be. */
  add(id: string): number {
    const hash = this.#setKey(id);
    const shard = this.#shard(hash);
    const slot = this.#probe(shard.slots, hash);
    if (shard.slots[slot]) return shard.slots[slot] as number;
    const row = this.#rows.take();
    for (let word = 0; word < 4; word++) this.#words.set(row * 4 + word, this.#key[word] as number);
    if (this.#keyText !== undefined) {
      this.#texts.set(row, detach(id));
      this.textBytes += 32 + id.length * 2;
    }
    shard.slots[slot] = row;
    shard.slots[slot + 1] = hash;
    if (++shard.used > shard.slots.length * 0.375) shard.slots = grown(shard.slots);
    return row;
  }

  get(row: number): string {
    const words = this.#words;
    const at = row * 4;
    return (
      this.#texts.get(row) ??
      unpackUuid(words.get(at), words.get(at + 1), words.get(at + 2), words.get(at + 3))
    );
  }

  remove(row: number): void {
    for (let word = 0; word < 4; word++) this.#key[word] = this.#words.get(row * 4 + word);
    this.#keyText = this.#texts.get(row);
    const hash = this.#keyHash();
    const shard = this.#shard(hash);
    const { slots } = shard;
    const mask = slots.length - 2;
    let slot = this.#probe(slots, hash);
    slots[slot] = 0;
    // Rows that had probed past the freed slot must find their place again.
    for (slot = (slot + 2) & mask; slots[slot]; slot = (slot + 2) & mask) {
      const moved = slots[slot] as number;
      slots[slot] = 0;
      place(slots, moved, slots[slot + 1] as number);
    }
    shard.used--;
    const text = this.#texts.get(row);
    if (text !== undefined) this.textBytes -= 32 + text.length * 2;
    this.#texts.set(row, undefined);
    this.#rows.free(row);
  }

  #setKey(id: string): number {
    const key = this.#key;
    this.#keyText = packUuid(id, key) ? undefined : id;
    if (this.#keyText !== undefined) {
      let hash = SEED;
      for (let at = 0; at < id.length; at++) hash = scramble(hash, id.charCodeAt(at));
      key.fill(hash);
    }
    return this.#keyHash();
  }

  #keyHash(): number {
    const key = this.#key;
    return hashWords(key[0] as number, key[1] as number, key[2] as number, key[3] as number);
  }

  #shard(hash: number): Shard {
    const shard = this.#shards[hash >>> 24] ?? { slots: new Int32Array(8), used: 0 };
    this.#shards[hash >>> 24] = shard;
    return shard;
  }

  /** The slot that holds the key, else the empty one where it belongs. */
  #probe(slots: Int32Array, hash: number): number {
    const mask = slots.length - 2;
    const words = this.#words;
    const key = this.#key;
    for (let slot = hash & mask; ; slot = (slot + 2) & mask) {
      const row = slots[slot] as number;
      const at = row * 4;
      if (
        row === 0 ||
        (slots[slot + 1] === hash &&
          words.get(at + 3) === key[3] &&
          words.get(at + 2) === key[2] &&
          words.get(at + 1) === key[1] &&
          words.get(at) === key[0] &&
          this.#texts.get(row) === this.#keyText)
      ) {
        return slot;
      }
    }
  }
}
