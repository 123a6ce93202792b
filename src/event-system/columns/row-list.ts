import type { Key, Order } from './order.js';

const BLOCK_SIZE = 1024;

/** A block is a plain array while it changes, and packed into half the space once it is full. */
type Block = number[] | Int32Array;

/** As {@link RowList.slice}, over several lists that have no row in common. */
export function sliceOfAll(
  lists: readonly RowList[],
  key: Key | null,
  order: Order,
  count: number,
  backward: boolean,
): number[] {
  const slices = lists.map((list) => list.slice(key, order, count, backward));
  if (slices.length === 1) return slices[0] as number[];
  const rows = ([] as number[]).concat(...slices).sort(order.compare);
  return (backward ? rows.reverse() : rows).slice(0, count);
}

export function sizeOf(lists: readonly RowList[]): number {
  return lists.reduce((size, list) => size + list.size, 0);
}

/**
 * A sorted list of rows, in blocks, so that an insert or removal anywhere moves only a block's worth.
 * There is one for every run, so it does not even store its order: callers pass it.
 */
export class RowList {
  size = 0;
  #blocks: Block[] = [];

  static of(sortedRows: readonly number[]): RowList {
    const list = new RowList();
    for (const row of sortedRows) list.push(row);
    return list;
  }

  /** For reading only. It shares their memory. */
  static over(sortedRows: Int32Array): RowList {
    const list = new RowList();
    list.size = sortedRows.length;
    if (list.size > 0) list.#blocks = [sortedRows];
    return list;
  }

  /** 0 if the list is empty. */
  get first(): number {
    return this.#blocks[0]?.[0] ?? 0;
  }

  get last(): number {
    if (this.size === 0) return 0;
    const block = this.#blocks[this.#blocks.length - 1] as Block;
    return block[block.length - 1] as number;
  }

  /** Adds a row that sorts after all others. */
  push(row: number): void {
    if (this.size++ === 0) {
      this.#blocks = [[row]];
      return;
    }
    const index = this.#blocks.length - 1;
    const block = this.#blocks[index] as Block;
    if (Array.isArray(block) && block.length < BLOCK_SIZE) {
      block.push(row);
    } else {
      this.#blocks[index] = new Int32Array(block);
      this.#blocks.push([row]);
    }
  }

  insert(row: number, order: Order): void {
    if (this.size === 0 || order.compare(this.last, row) < 0) {
      this.push(row);
      return;
    }
    const [index, offset] = this.#seek(order.keyOf(row), order, true);
    const block = this.#plainBlock(index);
    block.splice(offset, 0, row);
    this.size++;
    if (block.length > BLOCK_SIZE)
      this.#blocks.splice(index, 0, new Int32Array(block.splice(0, BLOCK_SIZE / 2)));
  }

  remove(row: number, order: Order): void {
    const [index, offset] = this.#seek(order.keyOf(row), order, true);
    const block = this.#plainBlock(index);
    if (block.length === 1) this.#blocks.splice(index, 1);
    else block.splice(offset, 1);
    this.size--;
  }

  /** Removes rows that it has, given in its order. Each block is moved once, however many leave it. */
  removeAll(rows: readonly number[], order: Order): void {
    for (let next = 0; next < rows.length; ) {
      const [index, offset] = this.#seek(order.keyOf(rows[next] as number), order, true);
      const block = this.#blocks[index] as Block;
      let length = offset;
      next++;
      for (let at = offset + 1; at < block.length; at++) {
        if (block[at] === rows[next]) next++;
        else block[length++] = block[at] as number;
      }
      if (length === 0) this.#blocks.splice(index, 1);
      else this.#blocks[index] = block.slice(0, length);
    }
    this.size -= rows.length;
  }

  /** Up to `count` rows strictly after a key (null: from the start), or before it going backwards. */
  slice(key: Key | null, order: Order, count: number, backward = false): number[] {
    const blocks = this.#blocks;
    const rows: number[] = [];
    let [index, offset] = key ? this.#seek(key, order, backward) : [backward ? blocks.length : 0, 0];
    if (backward) {
      while (rows.length < count && (offset > 0 || index > 0)) {
        if (offset === 0) offset = (blocks[--index] as Block).length;
        rows.push((blocks[index] as Block)[--offset] as number);
      }
      return rows;
    }
    for (; index < blocks.length && rows.length < count; index++, offset = 0) {
      const block = blocks[index] as Block;
      while (offset < block.length && rows.length < count) rows.push(block[offset++] as number);
    }
    return rows;
  }

  toArray(): number[] {
    const rows: number[] = [];
    for (const block of this.#blocks)
      for (let at = 0; at < block.length; at++) rows.push(block[at] as number);
    return rows;
  }

  /** Gives back the spare room that a growing array keeps. */
  trim(): void {
    const only = this.#blocks[0];
    if (only && this.#blocks.length === 1) this.#blocks[0] = only.slice();
  }

  #plainBlock(index: number): number[] {
    const block = this.#blocks[index] as Block;
    if (Array.isArray(block)) return block;
    const plain = Array.from(block);
    this.#blocks[index] = plain;
    return plain;
  }

  /** Where the first row after the key is, or at it if `inclusive`. Past the end, that is [blocks, 0]. */
  #seek(key: Key, order: Order, inclusive: boolean): [index: number, offset: number] {
    const blocks = this.#blocks;
    const least = inclusive ? 0 : Number.MIN_VALUE;
    let index = 0;
    for (let end = blocks.length; index < end; ) {
      const middle = (index + end) >>> 1;
      const block = blocks[middle] as Block;
      if (order.compareToKey(block[block.length - 1] as number, key) >= least) end = middle;
      else index = middle + 1;
    }
    let offset = 0;
    const block = blocks[index];
    for (let end = block?.length ?? 0; offset < end; ) {
      const middle = (offset + end) >>> 1;
      if (order.compareToKey((block as Block)[middle] as number, key) >= least) end = middle;
      else offset = middle + 1;
    }
    return [index, offset];
  }
}
