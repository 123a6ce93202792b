import type { Order } from './order.js';
import { RowList } from './row-list.js';

const EMPTY = new RowList();

/** A sorted list of rows for each key. A key with one row takes no list, so rare keys cost no more than common ones. */
export class KeyedLists<Key> {
  readonly #lists = new Map<Key, RowList | number>();

  constructor(private readonly order: Order) {}

  /** How many keys have rows. */
  get size(): number {
    return this.#lists.size;
  }

  keys(): Iterable<Key> {
    return this.#lists.keys();
  }

  /** For reading, until the next change. */
  get(key: Key): RowList {
    const list = this.#lists.get(key) ?? EMPTY;
    return typeof list === 'number' ? RowList.of([list]) : list;
  }

  add(key: Key, row: number): void {
    if (!this.#lists.has(key)) {
      this.#lists.set(key, row);
      return;
    }
    const list = this.get(key);
    list.insert(row, this.order);
    this.#lists.set(key, list);
  }

  remove(key: Key, row: number): void {
    const list = this.get(key);
    list.remove(row, this.order);
    if (list.size === 0) this.#lists.delete(key);
  }
}
