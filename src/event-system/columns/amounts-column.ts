import { FloatColumn, IntColumn, Rows } from './column.js';

/** Several numbers for each row, NaN until set. Few rows have any, so room is taken row by row. */
export class AmountsColumn {
  /** Written at a {@link slot}. */
  readonly values = new FloatColumn(Number.NaN);
  readonly #places = new IntColumn();
  readonly #rows = new Rows();

  constructor(readonly width: number) {}

  get bytes(): number {
    return this.#rows.count * this.width * 8;
  }

  has(row: number): boolean {
    return this.#places.get(row) !== 0;
  }

  get(row: number, measure: number): number {
    const place = this.#places.get(row);
    return place ? this.values.get(place * this.width + measure) : Number.NaN;
  }

  slot(row: number, measure: number): number {
    if (!this.has(row)) this.#places.set(row, this.#rows.take());
    return this.#places.get(row) * this.width + measure;
  }

  clear(row: number): void {
    if (!this.has(row)) return;
    for (let measure = 0; measure < this.width; measure++)
      this.values.set(this.slot(row, measure), Number.NaN);
    this.#rows.free(this.#places.get(row));
    this.#places.set(row, 0);
  }
}
