import { toWords } from './blob.js';

// Each model call repeats its conversation, so a block stores text once, in a pool, and each body as a list of
// pieces of that pool. Brotli alone would make the disk as small. But reading one body would then inflate all the
// repeats, and the cache would hold a twentieth as many blocks.
//
// The layout, in 32-bit words: the number of bodies and of pieces; each body's number of pieces; each piece's
// start and length; then the pool. The start NEXT means where the last such piece ended, which compresses better.

const NEXT = -1;
/** The pool is indexed by windows of this many bytes, which do not overlap. */
const WINDOW = 32;
const LEAST_PIECE = 64;
/** Brotli finds what repeats in a smaller body than this. */
const LEAST_BODY = 256;
const TABLE_BITS = 18;
const SLICE_BYTES = 64 * 1024;

const viewOf = (bytes: Buffer) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

function slotOf(view: DataView, at: number): number {
  let hash = Math.imul(view.getInt32(at, true), 0x9e3779b1);
  hash = Math.imul(hash ^ view.getInt32(at + 9, true), 0x85ebca6b);
  hash = Math.imul(hash ^ view.getInt32(at + 19, true), 0xc2b2ae35);
  return Math.imul(hash ^ view.getInt32(at + WINDOW - 4, true), 0x27d4eb2f) >>> (32 - TABLE_BITS);
}

/** For how many bytes two places agree, up to `most`. */
function agreement(a: DataView, atA: number, b: DataView, atB: number, most: number): number {
  let length = 0;
  while (length + 4 <= most && a.getInt32(atA + length, true) === b.getInt32(atB + length, true)) length += 4;
  while (length < most && a.getUint8(atA + length) === b.getUint8(atB + length)) length++;
  return length;
}

export class BodyPacker {
  #pool = Buffer.allocUnsafe(SLICE_BYTES);
  #view = viewOf(this.#pool);
  #used = 0;
  /** One more than where in the pool a window with this hash begins. */
  #table: Int32Array | undefined;
  readonly #counts: number[] = [];
  readonly #pieces: number[] = [];
  /** How much of the present body has become pieces. */
  #done = 0;
  /** Where in the pool the present body's last piece ends, or 0. */
  #lastEnd = 0;
  /** By where a piece ends in the pool, the start and length of the piece that last came after it. */
  readonly #sequels = new Map<number, [start: number, length: number]>();

  /** The size of the pack, before compression. */
  get bytes(): number {
    return 8 + (this.#counts.length + this.#pieces.length) * 4 + this.#used;
  }

  /** It yields to offer a pause. */
  *add(body: Buffer): Generator<undefined, void> {
    const before = this.#pieces.length;
    this.#done = this.#lastEnd = 0;
    if (body.length >= LEAST_BODY) {
      const view = viewOf(body);
      for (let at = 0; at + WINDOW <= body.length; yield) at = this.#findRepeats(body, view, at);
    }
    this.#addNew(body, body.length);
    this.#counts.push((this.#pieces.length - before) / 2);
  }

  finish(): Buffer {
    const words = [[this.#counts.length, this.#pieces.length / 2], this.#counts, this.#pieces];
    return Buffer.concat([...words.map(toWords), this.#pool.subarray(0, this.#used)]);
  }

  /** Looks through one slice of a body, and returns where it stopped. */
  #findRepeats(body: Buffer, view: DataView, from: number): number {
    const end = Math.min(from + SLICE_BYTES, body.length - WINDOW + 1);
    const table = this.#table;
    if (!table) return end;
    let at = from;
    while (at < end) {
      const start = (table[slotOf(view, at)] as number) - 1;
      at = (start >= 0 && this.#addRepeat(body, view, at, start)) || at + 1;
    }
    return at;
  }

  /** Returns where in the body the repeat ends, or 0 if there is none worth a piece. */
  #addRepeat(body: Buffer, view: DataView, at: number, start: number): number {
    const ahead = agreement(view, at, this.#view, start, Math.min(body.length - at, this.#used - start));
    if (ahead < WINDOW) return 0;
    let behind = 0;
    const most = Math.min(at - this.#done, start);
    while (behind < most && body[at - behind - 1] === this.#pool[start - behind - 1]) behind++;
    if (behind + ahead < LEAST_PIECE) return 0;
    this.#addNew(body, at - behind);
    this.#addPiece(start - behind, behind + ahead, false);
    // What stands between two messages is too short to be found, but it followed this piece last time too.
    for (let next = this.#sequels.get(this.#lastEnd); next; next = this.#sequels.get(this.#lastEnd)) {
      const [from, length] = next;
      if (agreement(view, this.#done, this.#view, from, Math.min(length, body.length - this.#done)) < length)
        break;
      this.#addPiece(from, length, false);
    }
    return this.#done;
  }

  #addPiece(start: number, length: number, isNew: boolean): void {
    this.#pieces.push(isNew ? NEXT : start, length);
    if (this.#lastEnd) this.#sequels.set(this.#lastEnd, [start, length]);
    this.#lastEnd = start + length;
    this.#done += length;
  }

  /** Puts the body's bytes up to `end` into the pool. */
  #addNew(body: Buffer, end: number): void {
    const [start, length] = [this.#used, end - this.#done];
    if (length === 0) return;
    if (start + length > this.#pool.length) {
      this.#pool = Buffer.concat([this.#pool], (start + length) * 2);
      this.#view = viewOf(this.#pool);
    }
    this.#used += body.copy(this.#pool, start, this.#done, end);
    this.#addPiece(start, length, true);
    if (body.length < LEAST_BODY) return;
    this.#table ??= new Int32Array(2 ** TABLE_BITS);
    for (let at = start; at + WINDOW <= this.#used; at += WINDOW)
      this.#table[slotOf(this.#view, at)] = at + 1;
  }
}

/** Where a body goes on from one piece to the next. */
export interface Seam {
  /** Where in the pool the earlier piece ends. */
  at: number;
  /** The numbers of that piece, and of the body's last. */
  piece: number;
  last: number;
}

/** The bodies of one block. */
export class BodyPack {
  readonly count: number;
  readonly pool: Buffer;
  /** Each body's first piece, and the end of the last body's. */
  readonly #firsts: Int32Array;
  readonly #starts: Int32Array;
  readonly #ends: Int32Array;

  constructor(bytes: Buffer) {
    const view = viewOf(bytes);
    const word = (at: number) => view.getInt32(at * 4, true);
    const [count, pieces] = [word(0), word(1)];
    this.count = count;
    this.pool = bytes.subarray((2 + count + pieces * 2) * 4);
    this.#firsts = new Int32Array(count + 1);
    for (let at = 0; at < count; at++) this.#firsts[at + 1] = (this.#firsts[at] as number) + word(2 + at);
    this.#starts = new Int32Array(pieces);
    this.#ends = new Int32Array(pieces);
    for (let piece = 0, next = 0; piece < pieces; piece++) {
      const [start, length] = [word(2 + count + piece * 2), word(3 + count + piece * 2)];
      this.#starts[piece] = start === NEXT ? next : start;
      this.#ends[piece] = (this.#starts[piece] as number) + length;
      if (start === NEXT) next += length;
    }
  }

  /** The memory that it holds. */
  get bytes(): number {
    return this.pool.length + 2 * (this.#firsts.byteLength + this.#starts.byteLength * 2);
  }

  /** A body's pieces, as views of the pool. */
  piecesOf(index: number): Buffer[] {
    const pieces = [];
    for (let piece = this.#firsts[index] as number; piece < (this.#firsts[index + 1] as number); piece++)
      pieces.push(this.pool.subarray(this.#starts[piece], this.#ends[piece]));
    return pieces;
  }

  /** Whether `test` is true of where in the pool one of a body's pieces begins and ends. */
  hasPiece(index: number, test: (start: number, end: number) => boolean): boolean {
    for (let piece = this.#firsts[index] as number; piece < (this.#firsts[index + 1] as number); piece++)
      if (test(this.#starts[piece] as number, this.#ends[piece] as number)) return true;
    return false;
  }

  *seams(): Generator<Seam> {
    for (let index = 0; index < this.count; index++) {
      const last = (this.#firsts[index + 1] as number) - 1;
      for (let piece = this.#firsts[index] as number; piece < last; piece++)
        yield { at: this.#ends[piece] as number, piece, last };
    }
  }

  /** Up to `margin` bytes of the piece before a seam, and as many of what follows, as starts and ends in the pool. */
  around({ at, piece, last }: Seam, margin: number): number[] {
    const stretches = [Math.max(this.#starts[piece] as number, at - margin), at];
    for (let next = piece + 1, left = margin; next <= last && left > 0; next++) {
      const start = this.#starts[next] as number;
      const length = Math.min(left, (this.#ends[next] as number) - start);
      stretches.push(start, start + length);
      left -= length;
    }
    return stretches;
  }

  isOnePiece(index: number): boolean {
    return (this.#firsts[index + 1] as number) - (this.#firsts[index] as number) === 1;
  }

  text(index: number): string {
    if (!this.isOnePiece(index)) return Buffer.concat(this.piecesOf(index)).toString();
    const piece = this.#firsts[index] as number;
    return this.pool.toString('utf8', this.#starts[piece], this.#ends[piece]);
  }
}
