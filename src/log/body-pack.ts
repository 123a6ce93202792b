// Each model call repeats its conversation, so a row or a block stores text once, in a pool, and each body as a list
// of pieces of that pool. Brotli alone would make a block as small. But reading one body would then inflate all the
// repeats, and the cache would hold a twentieth as many blocks.
//
// The layout, in 32-bit words: the number of bodies and of pieces; each body's number of pieces; each piece's
// start and length; then the pool. The start NEXT means where the last such piece ended, which compresses better.

const NEXT = -1;
/** Repeats are found by a hash of this many bytes. */
const WINDOW = 32;
/**
 * The pool is indexed at every 16th byte, and a body is looked up at every 3rd. The two steps have no common factor,
 * so they meet in any repeat of 80 bytes.
 */
const [INDEX_STEP, LOOKUP_STEP] = [16, 3];
const LEAST_PIECE = 64;
/** Brotli finds what repeats in a smaller body than this. */
const LEAST_BODY = 256;
const MOST_SLOTS = 2 ** 18;

const viewOf = (bytes: Buffer) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

function hashAt(view: DataView, at: number): number {
  let hash = Math.imul(view.getInt32(at, true), 0x9e3779b1);
  hash = Math.imul(hash ^ view.getInt32(at + 9, true), 0x85ebca6b);
  hash = Math.imul(hash ^ view.getInt32(at + 19, true), 0xc2b2ae35);
  return Math.imul(hash ^ view.getInt32(at + WINDOW - 4, true), 0x27d4eb2f) >>> 14;
}

/**
 * For how many bytes two places agree, up to `most`. Eight bytes are compared as one double. Only zero has two
 * spellings as a double, and both have NUL, which no body has.
 */
function agreement(a: DataView, atA: number, b: DataView, atB: number, most: number): number {
  let length = 0;
  while (length + 8 <= most && a.getFloat64(atA + length, true) === b.getFloat64(atB + length, true))
    length += 8;
  while (length < most && a.getUint8(atA + length) === b.getUint8(atB + length)) length++;
  return length;
}

export class BodyPacker {
  #pool: Buffer;
  #view: DataView;
  #used = 0;
  /** One more than where in the pool a window with this hash begins. */
  #table: Int32Array | undefined;
  readonly #slots: number;
  readonly #counts: number[] = [];
  readonly #pieces: number[] = [];
  /** How much of the present body has become pieces. */
  #done = 0;
  /** Where in the pool the present body's last piece ends, or 0. */
  #lastEnd = 0;
  /** Where in the pool each piece starts. */
  readonly #starts: number[] = [];
  /** By where a piece ends in the pool, the number of the piece that last came after it. */
  readonly #sequels = new Map<number, number>();

  /** @param expectedBytes About how large the pool may become. */
  constructor(expectedBytes = 4 * 1024 * 1024) {
    this.#pool = Buffer.allocUnsafe(Math.min(expectedBytes, 256 * 1024));
    this.#view = viewOf(this.#pool);
    this.#slots = Math.min(2 ** Math.ceil(Math.log2(1 + expectedBytes / 8)), MOST_SLOTS);
  }

  /** The size of the pack, before compression. */
  get bytes(): number {
    return 8 + (this.#counts.length + this.#pieces.length) * 4 + this.#used;
  }

  add(body: Buffer): void {
    const before = this.#pieces.length;
    this.#done = this.#lastEnd = 0;
    if (body.length >= LEAST_BODY && this.#table) this.#findRepeats(body, this.#table);
    this.#addNew(body, body.length);
    this.#counts.push((this.#pieces.length - before) / 2);
  }

  /** @param lead How many bytes to leave free before the pack. */
  finish(lead = 0): Buffer {
    const bytes = Buffer.allocUnsafe(lead + this.bytes);
    const view = viewOf(bytes);
    let at = lead;
    for (const words of [[this.#counts.length, this.#pieces.length / 2], this.#counts, this.#pieces]) {
      for (let index = 0; index < words.length; index++, at += 4)
        view.setInt32(at, words[index] as number, true);
    }
    this.#pool.copy(bytes, at, 0, this.#used);
    return bytes;
  }

  #findRepeats(body: Buffer, table: Int32Array): void {
    const view = viewOf(body);
    const [mask, last] = [table.length - 1, body.length - WINDOW];
    for (let at = 0; at <= last; ) {
      const start = (table[hashAt(view, at) & mask] as number) - 1;
      at = (start >= 0 && this.#addRepeat(body, view, at, start)) || at + LOOKUP_STEP;
    }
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
    for (
      let next = this.#sequels.get(this.#lastEnd);
      next !== undefined;
      next = this.#sequels.get(this.#lastEnd)
    ) {
      const from = this.#starts[next] as number;
      const length = this.#pieces[next * 2 + 1] as number;
      if (agreement(view, this.#done, this.#view, from, Math.min(length, body.length - this.#done)) < length)
        break;
      this.#addPiece(from, length, false);
    }
    return this.#done;
  }

  #addPiece(start: number, length: number, isNew: boolean): void {
    this.#pieces.push(isNew ? NEXT : start, length);
    if (this.#lastEnd) this.#sequels.set(this.#lastEnd, this.#starts.length);
    this.#starts.push(start);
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
    this.#table ??= new Int32Array(this.#slots);
    const [table, view, mask] = [this.#table, this.#view, this.#slots - 1];
    for (let at = start; at + WINDOW <= this.#used; at += INDEX_STEP) table[hashAt(view, at) & mask] = at + 1;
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

/** The bodies of one row or block. */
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

  /** It may be a view of the pool. */
  bytesOf(index: number): Buffer {
    const [first, end] = [this.#firsts[index] as number, this.#firsts[index + 1] as number];
    if (end - first === 1) return this.pool.subarray(this.#starts[first], this.#ends[first]);
    let length = 0;
    for (let piece = first; piece < end; piece++)
      length += (this.#ends[piece] as number) - (this.#starts[piece] as number);
    const bytes = Buffer.allocUnsafe(length);
    for (let piece = first, at = 0; piece < end; piece++)
      at += this.pool.copy(bytes, at, this.#starts[piece], this.#ends[piece]);
    return bytes;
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
    if (!this.isOnePiece(index)) return this.bytesOf(index).toString();
    const piece = this.#firsts[index] as number;
    return this.pool.toString('utf8', this.#starts[piece], this.#ends[piece]);
  }
}
