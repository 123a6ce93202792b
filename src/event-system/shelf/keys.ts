import { hashJson } from '../../core/hash.js';

// A key is a 49-bit hash of something that a volume holds. A volume keeps its keys sorted, each as two words:
// the hash's low 32 bits, and then its high 17 bits followed by a tag of 15 bits.

export const eventKey = (id: string) => hashJson(id);
export const runKey = (id: string) => hashJson(id) + 1;
export const threadKey = (id: string) => hashJson(id) + 2;
export const toolKey = (name: string) => hashJson(name) + 3;
export const labelKey = (key: string, value: string) => hashJson([key, value]);

const TAG_BITS = 15;
/** A tag is a family's number. This bit says that the family only waits for the event, as a parent. */
export const AWAITED = 1 << (TAG_BITS - 1);
export const FAMILY_BITS = AWAITED - 1;

const restOf = (key: number) => Math.floor(key / 2 ** 32) & (2 ** (32 - TAG_BITS) - 1);

export class KeysWriter {
  readonly #words: number[] = [];

  add(key: number, tag = 0): void {
    this.#words.push(((restOf(key) << TAG_BITS) | tag) >>> 0, key >>> 0);
  }

  /** Adds each key's two words to two lists, in the order of the keys. */
  writeTo(firsts: number[], seconds: number[]): void {
    const words = Uint32Array.from(this.#words);
    new BigUint64Array(words.buffer).sort();
    for (let at = 0; at < words.length; at += 2) {
      seconds.push(words[at] as number);
      firsts.push(words[at + 1] as number);
    }
  }
}

const NONE: readonly number[] = [];

export class Keys {
  constructor(
    readonly firsts: Uint32Array,
    readonly seconds: Uint32Array,
  ) {}

  tagsOf(key: number): readonly number[] {
    const { firsts, seconds } = this;
    const first = key >>> 0;
    // Hashes are spread evenly, so each guess by proportion lands far closer than halving would.
    let at = Math.floor((first / 2 ** 32) * firsts.length);
    for (let guess = 0; guess < 2; guess++) {
      at += Math.round(((first - (firsts[at] as number)) / 2 ** 32) * firsts.length);
      at = Math.max(0, Math.min(firsts.length - 1, at));
    }
    while (at > 0 && (firsts[at - 1] as number) >= first) at--;
    while (at < firsts.length && (firsts[at] as number) < first) at++;
    let tags = NONE;
    for (; at < firsts.length && firsts[at] === first; at++) {
      const second = seconds[at] as number;
      if (second >>> TAG_BITS === restOf(key)) tags = [...tags, second & (2 ** TAG_BITS - 1)];
    }
    return tags;
  }
}

const bitsOf = (mixed: number) => (1 << mixed) | (1 << (mixed >>> 5)) | (1 << (mixed >>> 10));
const mix = (first: number, rest: number) => Math.imul(first ^ Math.imul(rest, 0x85ebca6b), 0x9e3779b1) >>> 2;

/** A Bloom filter over all volumes' keys, so that a new id is known to be new after one look at memory. */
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

  add({ firsts, seconds }: Keys): void {
    const words = this.#words;
    for (let index = 0; index < firsts.length; index++) {
      const first = firsts[index] as number;
      const mixed = mix(first, (seconds[index] as number) >>> TAG_BITS);
      const at = (first >>> this.#shift) * 2;
      words[at] = (words[at] as number) | bitsOf(mixed);
      words[at + 1] = (words[at + 1] as number) | bitsOf(mixed >>> 15);
    }
    this.room -= firsts.length;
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
}
