import { type Amounts, type AmountsSum, NOTHING, WIDTH } from '../../part/amounts.js';
import type { ColumnSet, ColumnSetWriter } from './column-set.js';

/** `amounts` has a value for each row: 1 if it has any, and then it has a value in each measure's column. */
export type AmountsName = 'amounts' | `measure${number}`;

const MEASURES = Array.from({ length: WIDTH }, (_, measure) => `measure${measure}` as const);

export function writeAmounts(columns: Pick<ColumnSetWriter<AmountsName>, 'column'>, amounts: Amounts): void {
  let place = 0;
  if (amounts !== NOTHING)
    for (let at = 0; at < WIDTH; at++)
      place = columns.column(MEASURES[at] as AmountsName).push(amounts[at] as number);
  columns.column('amounts').push(Math.sign(place));
}

/** Reads rows' amounts. Nothing is decoded until the first is asked for. */
export class AmountsReader {
  /** For each row, one more than its place in the measures' columns, or 0. */
  #places: Int32Array | undefined;
  /** Those that any row has. */
  #measures: { measure: number; values: Float64Array }[] = [];

  constructor(private readonly columns: Pick<ColumnSet<AmountsName>, 'column' | 'decode' | 'hasValues'>) {}

  readonly of = (row: number): Amounts => {
    const place = this.#placeOf(row);
    if (place < 0) return NOTHING;
    const amounts = NOTHING.slice();
    for (const { measure, values } of this.#measures) amounts[measure] = values[place] as number;
    return amounts;
  };

  addTo(sum: AmountsSum, row: number): void {
    const place = this.#placeOf(row);
    if (place >= 0)
      for (const { measure, values } of this.#measures) sum.addOne(measure, values[place] as number);
  }

  #placeOf(row: number): number {
    this.#places ??= this.#decode();
    return (this.#places[row] as number) - 1;
  }

  #decode(): Int32Array {
    const { columns } = this;
    const places = columns.decode('amounts', Int32Array);
    for (let at = 0, count = 0; at < places.length; at++) if (places[at]) places[at] = ++count;
    this.#measures = MEASURES.flatMap((name, measure) =>
      columns.hasValues(name) ? { measure, values: columns.column(name) } : [],
    );
    return places;
  }
}
