import type { Probe } from './skeleton.js';

// A Bloom filter of some skeletons. It holds two kinds of short stretches of them, each in a bitmap of its own:
//
// - *Grams*: every four characters in a row. They rule out a rare word.
// - *Word groups*: a space with three characters on each side, and a word with its spaces and two characters beyond
//   each. They rule out a rare phrase of common words. "send the bill" has "end the", "the bil" and "nd the bi".
//
// Whether a stretch counts depends on its own characters alone. So a skeleton has all the stretches of any part of it,
// also of one that begins or ends inside a word.
//
// The layout: the size of the grams' bitmap and the bits that each group sets, as 32-bit words; then the two bitmaps.

const GRAM = 4;
const PAIR_SIDE = 3;
const TRIPLE_SIDE = 2;
/** A longer word is rare enough for its grams. */
const MOST_WORD = 10;
/** The most characters in a gram or a group. */
export const LONGEST_STRETCH = MOST_WORD + 2 * (1 + TRIPLE_SIDE);

const HEAD_BYTES = 8;
const LEAST_BYTES = 16;
const MOST_GRAM_BYTES = 128 * 1024;
/** A bitmap is halved for as long as no more than this share of its bits is set. */
const FILL = 0.35;
/** With this much room a group lets one in twelve through by chance. More would hardly speed a search up. */
const MOST_BITS_PER_GROUP = 6;
/** The groups' bitmap is a multiple of this, so that it can be halved several times. */
const SIZE_STEP = 64;

const BITS_SET = Uint8Array.from({ length: 256 }, (_, byte) => byte.toString(2).replaceAll('0', '').length);

function mixed(value: number): number {
  const hash = Math.imul(value ^ (value >>> 15), 0x9e3779b1);
  return hash ^ (hash >>> 16);
}

function hashOf(skeleton: string, from: number, to: number): number {
  let hash = 0;
  for (let at = from; at < to; at++) hash = Math.imul(hash ^ skeleton.charCodeAt(at), 0x01000193);
  return mixed(hash);
}

/** Appends the hash of each word group to a list. */
function addGroups(skeleton: string, hashes: number[]): number[] {
  const { length } = skeleton;
  for (let space = skeleton.indexOf(' '), before = -1; space >= 0; ) {
    if (space >= PAIR_SIDE && space + PAIR_SIDE < length)
      hashes.push(hashOf(skeleton, space - PAIR_SIDE, space + PAIR_SIDE + 1) >> 1);
    if (before >= TRIPLE_SIDE && space - before - 1 <= MOST_WORD && space + TRIPLE_SIDE < length)
      hashes.push(hashOf(skeleton, before - TRIPLE_SIDE, space + TRIPLE_SIDE + 1) >> 1);
    before = space;
    space = skeleton.indexOf(' ', space + 1);
  }
  return hashes;
}

/** All the bits of a group lie in one 32-bit word of the bitmap, so setting or testing them is one step. */
function maskOf(hash: number, bits: number): number {
  let [mask, rest] = [0, Math.imul(hash, 0x85ebca6b)];
  for (let bit = 0; bit < bits; bit++, rest <<= 5) mask |= 1 << (rest >>> 27);
  return mask;
}

const offsetOf = (hash: number, bytes: number) => ((hash & 0x3fffffff) % (bytes >> 2)) << 2;

/** The smallest bitmap that is still worth asking. */
function shrink(bitmap: Buffer): Buffer {
  if (bitmap.length <= LEAST_BYTES || bitmap.length % 8 !== 0) return bitmap;
  const half = Buffer.allocUnsafe(bitmap.length / 2);
  let set = 0;
  for (let at = 0; at < half.length; at++) {
    half[at] = (bitmap[at] as number) | (bitmap[at + half.length] as number);
    set += BITS_SET[half[at] as number] as number;
  }
  return set > half.length * 8 * FILL ? bitmap : shrink(half);
}

export class SkeletonFilterWriter {
  readonly #grams = Buffer.alloc(MOST_GRAM_BYTES);
  readonly #groups: number[] = [];

  add(skeleton: string): void {
    const grams = this.#grams;
    for (let at = 0, gram = 0; at < skeleton.length; at++) {
      gram = (gram << 8) | skeleton.charCodeAt(at);
      if (at < GRAM - 1) continue;
      const hash = mixed(gram);
      const byte = (hash >>> 3) & (MOST_GRAM_BYTES - 1);
      grams[byte] = (grams[byte] as number) | (1 << (hash & 7));
    }
    addGroups(skeleton, this.#groups);
  }

  /** @param room About the most bytes that the word groups may take. The less they get, the less they rule out. */
  finish(room: number): Buffer {
    const hashes = this.#groups;
    const wanted = Math.min(room, (hashes.length * MOST_BITS_PER_GROUP) / 8);
    const groups = Buffer.alloc(Math.max(1, Math.ceil(wanted / SIZE_STEP)) * SIZE_STEP);
    // It rules out most when about half of its bits are set.
    const bits = Math.max(1, Math.min(3, Math.round((groups.length * 8 * 0.6) / (hashes.length || 1))));
    const view = new DataView(groups.buffer, groups.byteOffset, groups.length);
    for (let at = 0; at < hashes.length; at++) {
      const hash = hashes[at] as number;
      const offset = offsetOf(hash, groups.length);
      view.setInt32(offset, view.getInt32(offset, true) | maskOf(hash, bits), true);
    }
    const [head, grams] = [Buffer.alloc(HEAD_BYTES), shrink(this.#grams)];
    head.writeUInt32LE(grams.length);
    head.writeUInt32LE(bits, 4);
    return Buffer.concat([head, grams, shrink(groups)]);
  }
}

function hasGrams(filter: Buffer, part: string): boolean {
  const bytes = filter.readUInt32LE();
  for (let at = 0, gram = 0; at < part.length; at++) {
    gram = (gram << 8) | part.charCodeAt(at);
    const hash = mixed(gram);
    const byte = filter[HEAD_BYTES + ((hash >>> 3) & (bytes - 1))] as number;
    if (at >= GRAM - 1 && (byte & (1 << (hash & 7))) === 0) return false;
  }
  return true;
}

function hasGroups(filter: Buffer, part: string): boolean {
  const [start, bits] = [HEAD_BYTES + filter.readUInt32LE(), filter.readUInt32LE(4)];
  return addGroups(part, []).every((hash) => {
    const mask = maskOf(hash, bits);
    return (filter.readInt32LE(start + offsetOf(hash, filter.length - start)) & mask) === mask;
  });
}

/** False if none of a filter's skeletons has the text. */
export function passesFilter(filter: Buffer, probe: Probe): boolean {
  return probe.passes((part) => hasGrams(filter, part) && hasGroups(filter, part));
}
