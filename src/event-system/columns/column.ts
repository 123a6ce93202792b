// Headers live in typed arrays, one per field, which takes half the memory of objects and gives the
// garbage collector nothing to trace. Pages are allocated on first use, so growing never copies much and
// a field that no event has costs nothing. There are two classes so that each access site sees one array type.

const PAGE_BITS = 12;
const PAGE_SIZE = 1 << PAGE_BITS;
const PAGE_MASK = PAGE_SIZE - 1;

/** The first page starts small, since many tables hold only one run. */
function pageSizeFor(row: number): number {
  return Math.min(PAGE_SIZE, Math.max(16, 2 ** (33 - Math.clz32(row))));
}

function pagesOf<Page extends Int32Array | Float64Array>(values: Page): Page[] {
  return Array.from(
    { length: Math.ceil(values.length / PAGE_SIZE) },
    (_, page) => values.subarray(page * PAGE_SIZE, (page + 1) * PAGE_SIZE) as Page,
  );
}

export interface Column {
  get(row: number): number;
  set(row: number, value: number): void;
}

/** 32-bit integers, 0 until set. */
export class IntColumn implements Column {
  #pages: (Int32Array | undefined)[] = [];

  /** It shares their memory. */
  static of(values: Int32Array): IntColumn {
    const column = new IntColumn();
    column.#pages = pagesOf(values);
    return column;
  }

  get(row: number): number {
    const page = this.#pages[row >>> PAGE_BITS];
    const at = row & PAGE_MASK;
    return page === undefined || at >= page.length ? 0 : (page[at] as number);
  }

  set(row: number, value: number): void {
    let page = this.#pages[row >>> PAGE_BITS];
    if (page === undefined || (row & PAGE_MASK) >= page.length) {
      if (value === 0) return;
      const grown = new Int32Array(pageSizeFor(row));
      if (page) grown.set(page);
      page = this.#pages[row >>> PAGE_BITS] = grown;
    }
    page[row & PAGE_MASK] = value;
  }
}

/** Doubles, `blank` until set. */
export class FloatColumn implements Column {
  #pages: (Float64Array | undefined)[] = [];

  constructor(readonly blank = 0) {}

  /** It shares their memory. */
  static of(values: Float64Array): FloatColumn {
    const column = new FloatColumn();
    column.#pages = pagesOf(values);
    return column;
  }

  get(row: number): number {
    const page = this.#pages[row >>> PAGE_BITS];
    const at = row & PAGE_MASK;
    return page === undefined || at >= page.length ? this.blank : (page[at] as number);
  }

  set(row: number, value: number): void {
    let page = this.#pages[row >>> PAGE_BITS];
    if (page === undefined || (row & PAGE_MASK) >= page.length) {
      if (Object.is(value, this.blank)) return;
      const grown = new Float64Array(pageSizeFor(row)).fill(this.blank);
      if (page) grown.set(page);
      page = this.#pages[row >>> PAGE_BITS] = grown;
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
      page = row < PAGE_SIZE ? [undefined] : new Array(PAGE_SIZE).fill(undefined);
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
