import { ENCODED_CONTENT } from '../../conventions/index.js';
import { ESCAPE_LENGTH, type Probe, SkeletonWriter, UNKNOWN } from '../../events/text/skeleton.js';
import { LONGEST_STRETCH, SkeletonFilterWriter } from '../../events/text/skeleton-filter.js';
import type { BodyPack, Seam } from '../../log/body-pack.js';

// A block's filter is of the skeleton of its bodies' JSON. A search opens only the blocks whose filter lets its text pass.

/** Raise it with any change to skeletons or their filters. A filter of another version rules nothing out, and is made anew. */
export const FILTER_VERSION = 3;

const SLICE_BYTES = 64 * 1024;
const SLICE_SEAMS = 2048;
/** A search learns which chunks of a pool have its text. */
const CHUNK_BYTES = 4096;
/** A filter's word groups take at most this share of the pool's size, which keeps them to about a tenth of the disk. */
const GROUPS_SHARE = 1 / 20;
/** A cut may turn an escape into junk at each end of a stretch, so this many more characters are read. */
const SLACK = 2 * ESCAPE_LENGTH;
/** What {@link ENCODED_CONTENT} matches must be seen whole, however short the text that is sought. */
const LEAST_REACH = 4;
/** Backslashes and invisible characters give no character. A skeleton gives up where they take this many bytes for one. */
const MOST_CHARACTER_BYTES = 32;

/** Reads the skeleton of a pack. Any `length` characters in a row of a body lie in a chunk of the pool, or across a seam. */
class PackSkeleton {
  readonly #writer = new SkeletonWriter();
  /** How many characters are read beyond a chunk, and on each side of a seam. */
  readonly #reach: number;
  readonly #around: Buffer;

  constructor(
    private readonly pack: BodyPack,
    length: number,
  ) {
    this.#reach = Math.max(length, LEAST_REACH) + SLACK;
    this.#around = Buffer.allocUnsafe(4 * this.#reach * MOST_CHARACTER_BYTES);
  }

  /** A stretch of the pool, with all the rows of characters that begin in it. */
  chunk(from: number, bytes: number): string {
    const { pool } = this.pack;
    const writer = this.#writer;
    let at = writer.add(pool, from, Math.min(from + bytes, pool.length), pool.length);
    const [wanted, limit] = [writer.length + this.#reach, at + this.#reach * MOST_CHARACTER_BYTES];
    while (writer.length < wanted && at < Math.min(limit, pool.length))
      at = writer.add(pool, at, Math.min(at + this.#reach, pool.length), pool.length);
    if (writer.length < wanted && at < pool.length) writer.giveUp();
    return this.#take();
  }

  /** What lies around the seams, a slice at a time. */
  *seams(): Generator<string> {
    /** By where a seam is in the pool, what was last read there. Most of a prompt's seams have been read before. */
    const read = new Map<number, { margin: number; stretches: number[] }>();
    let looked = 0;
    for (const seam of this.pack.seams()) {
      const known = read.get(seam.at);
      if (!known || !areEqual(known.stretches, this.pack.around(seam, known.margin)))
        read.set(seam.at, this.#addSeam(seam));
      if (++looked % SLICE_SEAMS === 0 || this.#writer.length > SLICE_BYTES) yield this.#take();
    }
    yield this.#take();
  }

  /** Reads ever more bytes around a seam, until they hold enough characters. */
  #addSeam(seam: Seam): { margin: number; stretches: number[] } {
    const { pool } = this.pack;
    const [writer, around, reach] = [this.#writer, this.#around, this.#reach];
    for (let margin = Math.ceil(reach * 1.5); ; margin *= 2) {
      const stretches = this.pack.around(seam, margin);
      let end = 0;
      for (let index = 0; index < stretches.length; index += 2) {
        for (let at = stretches[index] as number; at < (stretches[index + 1] as number); at++)
          around[end++] = pool[at] as number;
      }
      const middle = seam.at - (stretches[0] as number);
      const start = writer.length;
      const next = writer.add(around, 0, middle, end);
      const before = writer.length - start;
      writer.add(around, next, end, end);
      const after = writer.length - start - before;
      const isEnough = (before >= reach || middle < margin) && (after >= reach || end - middle < margin);
      if (!isEnough && margin < reach * MOST_CHARACTER_BYTES) {
        writer.length = start;
        continue;
      }
      if (!isEnough) writer.giveUp();
      return { margin, stretches };
    }
  }

  /** A search decodes content that is stored in base64, and a skeleton cannot. */
  #take(): string {
    const skeleton = this.#writer.take();
    return ENCODED_CONTENT.test(skeleton) ? skeleton + UNKNOWN : skeleton;
  }
}

const areEqual = (a: number[], b: number[]) => a.length === b.length && a.every((each, at) => each === b[at]);

/** It yields to offer a pause. */
export function* filterOf(pack: BodyPack): Generator<undefined, Buffer> {
  const filter = new SkeletonFilterWriter();
  const skeleton = new PackSkeleton(pack, LONGEST_STRETCH);
  for (let from = 0; from < pack.pool.length; from += SLICE_BYTES)
    yield void filter.add(skeleton.chunk(from, SLICE_BYTES));
  for (const seams of skeleton.seams()) yield void filter.add(seams);
  return filter.finish(pack.pool.length * GROUPS_SHARE);
}

/** The indexes of the bodies that may have a text. It yields to offer a pause. */
export function* bodiesWith(pack: BodyPack, probe: Probe): Generator<undefined, number[]> {
  const skeleton = new PackSkeleton(pack, probe.length);
  /** For each chunk of the pool, and for its end, how many of the chunks before it have the text. */
  const before = [0];
  let hits = 0;
  for (let from = 0; from < pack.pool.length; from += CHUNK_BYTES) {
    if (probe.isIn(skeleton.chunk(from, CHUNK_BYTES))) hits++;
    before.push(hits);
    if (from % SLICE_BYTES === 0) yield;
  }
  let atSeam = false;
  for (const seams of skeleton.seams()) {
    atSeam = probe.isIn(seams);
    if (atSeam) break;
    yield;
  }
  const found: number[] = [];
  if (hits === 0 && !atSeam) return found;
  const hasHit = (start: number, end: number) =>
    before[Math.floor(start / CHUNK_BYTES)] !== before[Math.ceil(end / CHUNK_BYTES)];
  for (let index = 0; index < pack.count; index++)
    if ((atSeam && !pack.isOnePiece(index)) || pack.hasPiece(index, hasHit)) found.push(index);
  return found;
}
