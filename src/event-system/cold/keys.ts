import { hashJson } from '../../core/hash.js';
import type { Task } from '../task.js';

// A key is a 49-bit hash of something that a segment holds. A segment keeps each as two words: the hash's high 17 bits
// followed by a tag of 15 bits, and then its low 32 bits, by which they are sorted.

export const eventKey = (id: string) => hashJson(id);
export const runKey = (id: string) => hashJson(id) + 1;
export const threadKey = (id: string) => hashJson(id) + 2;
export const toolKey = (name: string) => hashJson(name) + 3;
export const conflictKey = (key: string) => hashJson(key) + 4;
export const labelKey = (key: string, value: string) => hashJson([key, value]);

const TAG_BITS = 15;
/** A tag is a group's number. This bit says that the group only waits for the event, as a parent. */
export const AWAITED = 1 << (TAG_BITS - 1);
export const GROUP_BITS = AWAITED - 1;

const restOf = (key: number) => Math.floor(key / 2 ** 32) & (2 ** (32 - TAG_BITS) - 1);
const taggedAt = (words: Uint32Array, index: number) => words[index * 2] as number;
const lowAt = (words: Uint32Array, index: number) => words[index * 2 + 1] as number;

export class KeysWriter {
  readonly #words: number[] = [];

  add(key: number, tag = 0): void {
    this.#words.push(((restOf(key) << TAG_BITS) | tag) >>> 0, key >>> 0);
  }

  finish(): Buffer {
    const { buffer } = Uint32Array.from(this.#words);
    new BigUint64Array(buffer).sort();
    return Buffer.from(buffer);
  }
}

const NONE: readonly number[] = [];

export class Keys {
  readonly count: number;
  readonly words: Uint32Array;

  /** @param content What a `KeysWriter` gave, at a multiple of four bytes in its memory. It is not copied. */
  constructor({ buffer, byteOffset, length }: Buffer) {
    this.words = new Uint32Array(buffer, byteOffset, length / 4);
    this.count = length / 8;
  }

  tagsOf(key: number): readonly number[] {
    const { words, count } = this;
    const low = key >>> 0;
    // Hashes are spread evenly, so each guess by proportion lands far closer than halving would.
    let at = Math.floor((low / 2 ** 32) * count);
    for (let guess = 0; guess < 2; guess++) {
      at += Math.round(((low - lowAt(words, at)) / 2 ** 32) * count);
      at = Math.max(0, Math.min(count - 1, at));
    }
    while (at > 0 && lowAt(words, at - 1) >= low) at--;
    while (at < count && lowAt(words, at) < low) at++;
    let tags = NONE;
    for (; at < count && lowAt(words, at) === low; at++) {
      const tagged = taggedAt(words, at);
      if (tagged >>> TAG_BITS === restOf(key)) tags = [...tags, tagged & (2 ** TAG_BITS - 1)];
    }
    return tags;
  }
}

const BLOCK_WORDS = 65_536;

const bitsOf = (mixed: number) => (1 << mixed) | (1 << (mixed >>> 5)) | (1 << (mixed >>> 10));
const mix = (low: number, rest: number) => Math.imul(low ^ Math.imul(rest, 0x85ebca6b), 0x9e3779b1) >>> 2;

/** A Bloom filter over all segments' keys, so that a new id is known to be new after one look at memory. */
export class KeyFilter {
  /** How many more keys it has room for. */
  room: number;
  readonly #words: Int32Array;
  readonly #shift: number;

  /** It takes 16 to 32 bits for each of that many keys. */
  constructor(keys: number) {
    const bits = Math.max(4, Math.ceil(Math.log2(keys / 4)));
    this.#words = new Int32Array(2 * 2 ** bits);
    this.#shift = 32 - bits;
    this.room = 4 * 2 ** bits;
  }

  get bytes(): number {
    return this.#words.byteLength;
  }

  /** Keys are sorted as the filter is, so it is filled a block at a time. List by list, each key would miss the processor's cache. */
  *add(lists: readonly Keys[]): Task<void> {
    const added = lists.map(() => 0);
    for (let block = 0; block < this.#words.length; block += BLOCK_WORDS) {
      for (const [list, keys] of lists.entries())
        added[list] = this.#addBelow(block + BLOCK_WORDS, keys, added[list] as number);
      yield;
    }
    for (const { count } of lists) this.room -= count;
  }

  mayHave(key: number): boolean {
    const mixed = mix(key >>> 0, restOf(key));
    const at = (key >>> this.#shift) * 2;
    const words = this.#words;
    return (
      (~(words[at] as number) & bitsOf(mixed)) === 0 &&
      (~(words[at + 1] as number) & bitsOf(mixed >>> 15)) === 0
    );
  }

  /** Adds the keys from an index on that belong before the word `end`, and returns the index of the next. */
  #addBelow(end: number, { words: keys, count }: Keys, from: number): number {
    const [words, shift] = [this.#words, this.#shift];
    for (let index = from; index < count; index++) {
      const low = lowAt(keys, index);
      const at = (low >>> shift) * 2;
      if (at >= end) return index;
      const mixed = mix(low, taggedAt(keys, index) >>> TAG_BITS);
      words[at] = (words[at] as number) | bitsOf(mixed);
      words[at + 1] = (words[at + 1] as number) | bitsOf(mixed >>> 15);
    }
    return count;
  }
}
