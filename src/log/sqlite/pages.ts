import { fstatSync, readSync, writeSync } from 'node:fs';

// All from "Database File Format" at sqlite.org.
const RESERVED_BYTES_OFFSET = 20;
const LOCK_BYTE = 2 ** 30;
const MAP_ENTRY = 5;
const ROOT_PAGE = 1;
const BRANCH_PAGE = 5;
const LEAF_FLAG = 0x08;
const TABLE_LEAF = 0x0d;

/** Returns the number at an offset, and the offset after it. */
function readVarint(page: Buffer, offset: number): [number, number] {
  let value = 0;
  for (let at = offset; ; at++) {
    const byte = page.readUInt8(at);
    value = value * 128 + (byte & 0x7f);
    if (byte < 0x80) return [value, at + 1];
  }
}

/**
 * Zeroes the bytes of a SQLite file that belong to no row. SQLite gives them no meaning, so a crash in the middle
 * harms nothing. Use it within one turn, while the WAL is empty and the write lock is held.
 */
export class Pages {
  readonly count: number;
  /** Whether any byte had to be changed. */
  changed = false;
  readonly #file: number;
  readonly #size: number;
  readonly #usable: number;
  readonly #page: Buffer;
  readonly #zeros: Buffer;
  readonly #map: Buffer;
  #mapNumber = 0;

  constructor(file: number, size: number) {
    this.#file = file;
    this.#size = size;
    this.count = Math.floor(fstatSync(file).size / size);
    this.#page = Buffer.alloc(size);
    this.#zeros = Buffer.alloc(size);
    this.#map = Buffer.alloc(size);
    this.#usable = size - this.#read(1, this.#page).readUInt8(RESERVED_BYTES_OFFSET);
  }

  /** Overflow pages are reached from the row that owns them. Free pages are cut off the file by each erasure. */
  wipe(number: number): void {
    if (number > this.count || !this.#isTreePage(number)) return;
    const page = this.#read(number, this.#page);
    const pointers = page.readUInt8(0) & LEAF_FLAG ? 8 : 12;
    const pointersEnd = pointers + 2 * page.readUInt16BE(3);
    this.#zero(number, page, pointersEnd, page.readUInt16BE(5) || 65536);
    // Holes between rows form a list in ascending order. Each begins with the next one's offset and its own size.
    for (
      let hole = page.readUInt16BE(1), last = 0;
      hole > last;
      last = hole, hole = page.readUInt16BE(hole)
    ) {
      this.#zero(number, page, hole + 4, hole + page.readUInt16BE(hole + 2));
    }
    if (page[0] !== TABLE_LEAF) return;
    for (let at = pointers; at < pointersEnd; at += 2) this.#wipeOverflow(page, page.readUInt16BE(at));
  }

  /** A long row goes on in a chain of overflow pages, and may leave the end of the last one unused. */
  #wipeOverflow(page: Buffer, cell: number): void {
    const [length, rowid] = readVarint(page, cell);
    const mostLocal = this.#usable - 35;
    const leastLocal = Math.floor(((this.#usable - 12) * 32) / 255) - 23;
    const perPage = this.#usable - 4;
    const inLastPage = (length - leastLocal) % perPage;
    // Where it fits, SQLite keeps the remainder in the leaf, so that every overflow page is full.
    if (length <= mostLocal || leastLocal + inLastPage <= mostLocal) return;
    let number = page.readUInt32BE(readVarint(page, rowid)[1] + leastLocal);
    const overflow = this.#read(number, Buffer.allocUnsafe(this.#size));
    for (let full = Math.floor((length - leastLocal) / perPage); full > 0; full--) {
      number = overflow.readUInt32BE();
      this.#read(number, overflow);
    }
    this.#zero(number, overflow, 4 + inLastPage, this.#usable);
  }

  /** Asks the pointer map: pages at fixed intervals, each of which gives the kinds of the pages after it. */
  #isTreePage(number: number): boolean {
    const interval = Math.floor(this.#usable / MAP_ENTRY) + 1;
    let mapNumber = Math.floor((number - 2) / interval) * interval + 2;
    if (mapNumber === LOCK_BYTE / this.#size + 1) mapNumber++;
    // Page 1 holds only the schema.
    if (number === 1 || number <= mapNumber) return false;
    if (mapNumber !== this.#mapNumber) this.#read(mapNumber, this.#map);
    this.#mapNumber = mapNumber;
    const kind = this.#map[MAP_ENTRY * (number - mapNumber - 1)];
    return kind === ROOT_PAGE || kind === BRANCH_PAGE;
  }

  #read(number: number, into: Buffer): Buffer {
    if (number < 1 || readSync(this.#file, into, 0, this.#size, (number - 1) * this.#size) < this.#size) {
      throw new Error(`The store has no page ${number}.`);
    }
    return into;
  }

  #zero(number: number, page: Buffer, from: number, to: number): void {
    if (to <= from || page.compare(this.#zeros, 0, to - from, from, to) === 0) return;
    writeSync(this.#file, this.#zeros, 0, to - from, (number - 1) * this.#size + from);
    this.changed = true;
  }
}
