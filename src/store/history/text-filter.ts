import { caseless } from '../../events/filter.js';
import type { BodyPack } from './body-pack.js';

// A record's filter has a bit for each four characters in a row, called a gram, of its bodies' JSON in lower case.
// A text can be in the record only if the bits of all its grams are set. JSON escapes each character by itself,
// so the grams of a text are taken from the text as JSON would write it.

const GRAM = 4;
/** The most that a character takes. */
const CHARACTER_BYTES = 4;
const SLICE_BYTES = 64 * 1024;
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

/**
 * Stretches of a pack's text, in lower case, that together hold all that its bodies have of up to `margin` bytes in a row.
 * Such a row lies in the pool, or else across pieces of a body.
 */
function* stretchesOf(pack: BodyPack, margin: number): Generator<string> {
  for (let at = 0; at < pack.pool.length; at += SLICE_BYTES)
    yield caseless(pack.pool.toString('utf8', at, at + SLICE_BYTES + margin));
  for (let index = 0; index < pack.count; index++) {
    if (pack.isOnePiece(index)) continue;
    const ends = pack
      .piecesOf(index)
      .flatMap((piece) =>
        piece.length > 2 * margin ? [piece.subarray(0, margin), piece.subarray(-margin)] : piece,
      );
    yield caseless(Buffer.concat(ends).toString());
  }
}

/** It yields to offer a pause. */
export function* filterOf(pack: BodyPack): Generator<undefined, Buffer> {
  const filter = Buffer.alloc(MOST_BYTES);
  const set = (hash: number) => {
    const byte = (hash >>> 3) & (MOST_BYTES - 1);
    filter[byte] = (filter[byte] as number) | (1 << (hash & 7));
  };
  for (const stretch of stretchesOf(pack, CHARACTER_BYTES * GRAM)) yield void eachGram(stretch, set);
  return shrink(filter);
}

/** It yields to offer a pause. */
export function* mayHaveText(pack: BodyPack, text: string): Generator<undefined, boolean> {
  for (const stretch of stretchesOf(pack, CHARACTER_BYTES * text.length)) {
    if (stretch.includes(text)) return true;
    yield;
  }
  return false;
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
