import { caseless } from '../../events/filter.js';
import type { BodyPack } from './body-pack.js';

// A record's filter has a bit for each four characters in a row, called a gram, of its bodies' JSON in lower case.
// A text can be in the record only if the bits of all its grams are set. JSON escapes each character by itself,
// so the grams of a text are taken from the text as JSON would write it.

const GRAM = 4;
/** The most that a character takes. */
const CHARACTER_BYTES = 4;
const SLICE_BYTES = 64 * 1024;
const SLICE_SEAMS = 8192;
/** A search learns which blocks of a pool have its text. */
const BLOCK_BYTES = 4096;
const [LEAST_BYTES, MOST_BYTES] = [16, 128 * 1024];
/** A filter is halved for as long as no more than this share of its bits is set. */
const FILL = 0.35;

const BITS_SET = Uint8Array.from({ length: 256 }, (_, byte) => byte.toString(2).replaceAll('0', '').length);

function eachGram(text: string, visit: (hash: number) => void): void {
  for (let at = 0, gram = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    gram = (gram << 8) | ((code + (code >>> 8) * 31) & 255);
    if (at < GRAM - 1) continue;
    const hash = Math.imul(gram ^ (gram >>> 15), 0x9e3779b1);
    visit(hash ^ (hash >>> 16));
  }
}

/** The smallest filter that is still worth asking. */
function shrink(filter: Buffer): Buffer {
  if (filter.length <= LEAST_BYTES) return filter;
  const half = Buffer.allocUnsafe(filter.length / 2);
  let set = 0;
  for (let at = 0; at < half.length; at++) {
    half[at] = (filter[at] as number) | (filter[at + half.length] as number);
    set += BITS_SET[half[at] as number] as number;
  }
  return set > half.length * 8 * FILL ? filter : shrink(half);
}

// Up to `margin` bytes in a row of a body lie in the pool, or else across a seam between its pieces.

/** A stretch of the pool in lower case, with all the rows that begin in it. */
const poolText = ({ pool }: BodyPack, from: number, length: number, margin: number) =>
  caseless(pool.toString('utf8', from, from + length + margin));

/** The text around the seams in lower case, a slice at a time. */
function* seamTexts(pack: BodyPack, margin: number): Generator<string> {
  const slice = Buffer.allocUnsafe(SLICE_BYTES + 2 * margin);
  let [used, looked] = [0, 0];
  for (const seam of pack.seams(margin)) {
    for (let at = 0; seam && at < seam.length; at += 2)
      used += pack.pool.copy(slice, used, seam[at], seam[at + 1]);
    if (used < SLICE_BYTES && ++looked % SLICE_SEAMS !== 0) continue;
    yield caseless(slice.toString('utf8', 0, used));
    used = 0;
  }
  yield caseless(slice.toString('utf8', 0, used));
}

/** It yields to offer a pause. */
export function* filterOf(pack: BodyPack): Generator<undefined, Buffer> {
  const filter = Buffer.alloc(MOST_BYTES);
  const set = (hash: number) => {
    const byte = (hash >>> 3) & (MOST_BYTES - 1);
    filter[byte] = (filter[byte] as number) | (1 << (hash & 7));
  };
  const margin = CHARACTER_BYTES * GRAM;
  for (let from = 0; from < pack.pool.length; from += SLICE_BYTES)
    yield void eachGram(poolText(pack, from, SLICE_BYTES, margin), set);
  for (const text of seamTexts(pack, margin)) yield void eachGram(text, set);
  return shrink(filter);
}

/** The indexes of the bodies that may have a text. It yields to offer a pause. */
export function* bodiesWith(pack: BodyPack, text: string): Generator<undefined, number[]> {
  const margin = CHARACTER_BYTES * text.length;
  const block = Math.max(BLOCK_BYTES, 4 * margin);
  /** For each block of the pool, and for its end, how many of the blocks before it have the text. */
  const before = [0];
  let hits = 0;
  for (let from = 0; from < pack.pool.length; from += block) {
    if (poolText(pack, from, block, margin).includes(text)) hits++;
    before.push(hits);
    if (from % SLICE_BYTES < block) yield;
  }
  let atSeam = false;
  for (const seams of seamTexts(pack, margin)) {
    atSeam = seams.includes(text);
    if (atSeam) break;
    yield;
  }
  const found: number[] = [];
  if (hits === 0 && !atSeam) return found;
  const hasHit = (start: number, end: number) =>
    before[Math.floor(start / block)] !== before[Math.ceil(end / block)];
  for (let index = 0; index < pack.count; index++)
    if ((atSeam && !pack.isOnePiece(index)) || pack.hasPiece(index, hasHit)) found.push(index);
  return found;
}

/**
 * A text as JSON writes it. Null if it has half of a surrogate pair, which a body holds only as part of a character.
 * @param needle Made `caseless` already.
 */
export function storedForm(needle: string): string | null {
  return /\p{Surrogate}/u.test(needle) ? null : JSON.stringify(needle).slice(1, -1);
}

export function gramsOf(text: string): number[] {
  const grams = new Set<number>();
  eachGram(text, (hash) => grams.add(hash));
  return [...grams];
}

export function hasGrams(filter: Buffer, grams: readonly number[]): boolean {
  return grams.every((hash) => (filter[(hash >>> 3) & (filter.length - 1)] as number) & (1 << (hash & 7)));
}
