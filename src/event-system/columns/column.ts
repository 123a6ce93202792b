// Headers live in typed arrays, one per field, which takes half the memory of objects and gives the
// garbage collector nothing to trace. Pages are allocated on first use, so growing never copies and
// a field that no event has costs nothing. There are two classes so that each access site sees one array type.

const PAGE_BITS = 12;
const PAGE_SIZE = 1 << PAGE_BITS;
const PAGE_MASK = PAGE_SIZE - 1;

export interface Column {
  get(row: number): number;
  set(row: number, value: number): void;
}

/** 32-bit integers, 0 until set. */
export class IntColumn implements Column {
  readonly #pages: (Int32Array | undefined)[] = [];

  get(row: number): number {
    const page = this.#pages[row >>> PAGE_BITS];
    return page === undefined ? 0 : (page[row & PAGE_MASK] as number);
  }

  set(row: number, value: number): void {
    let page = this.#pages[row >>> PAGE_BITS];
    if (page === undefined) {
      if (value === 0) return;
      page = new Int32Array(PAGE_SIZE);
      this.#pages[row >>> PAGE_BITS] = page;
    }
    page[row & PAGE_MASK] = value;
  }
}

/** Doubles, `blank` until set. */
export class FloatColumn implements Column {
  readonly #pages: (Float64Array | undefined)[] = [];

  constructor(readonly blank = 0) {}

  get(row: number): number {
    const page = this.#pages[row >>> PAGE_BITS];
    return page === undefined ? this.blank : (page[row & PAGE_MASK] as number);
  }

  set(row: number, value: number): void {
    let page = this.#pages[row >>> PAGE_BITS];
    if (page === undefined) {
      if (Object.is(value, this.blank)) return;
      page = new Float64Array(PAGE_SIZE).fill(this.blank);
      this.#pages[row >>> PAGE_BITS] = page;
    }
    page[row & PAGE_MASK] = value;
  }
}

/** Any JavaScript values, undefined until set. */
export class ValueColumn<T> {
  readonly #pages: ((T | undefined)[] | undefined)[] = [];

  get(row: number): T | undefined {
    return this.#pages[row >>> PAGE_BITS]?.[row & PAGE_MASK];
  }

  set(row: number, value: T | undefined): void {
    let page = this.#pages[row >>> PAGE_BITS];
    if (page === undefined) {
      if (value === undefined) return;
      page = new Array(PAGE_SIZE).fill(undefined);
      this.#pages[row >>> PAGE_BITS] = page;
    }
    page[row & PAGE_MASK] = value;
  }
}

/** Hands out the row numbers of a table, from 1, and reuses freed ones. Row 0 means "none". */
export class Rows {
  #highest = 0;
  readonly #free: number[] = [];

  get highest(): number {
    return this.#highest;
  }

  get count(): number {
    return this.#highest - this.#free.length;
  }

  take(): number {
    return this.#free.pop() ?? ++this.#highest;
  }

  free(row: number): void {
    this.#free.push(row);
  }
}
