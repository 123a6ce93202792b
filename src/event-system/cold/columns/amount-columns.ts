import { type Amounts, NOTHING, WIDTH } from '../../part/amounts.js';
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

/** Returns the function that gives a row's amounts. Nothing is decoded until that is called. */
export function amountsReader(
  columns: Pick<ColumnSet<AmountsName>, 'column' | 'decode'>,
): (row: number) => Amounts {
  let places: Int32Array | undefined;
  let measures: Float64Array[] = [];
  return (row) => {
    if (!places) {
      places = columns.decode('amounts', Int32Array);
      for (let at = 0, count = 0; at < places.length; at++) if (places[at]) places[at] = ++count;
      measures = MEASURES.map((name) => columns.column(name));
    }
    const place = places[row] as number;
    if (place === 0) return NOTHING;
    const amounts = NOTHING.slice();
    for (let at = 0; at < WIDTH; at++) amounts[at] = (measures[at] as Float64Array)[place - 1] as number;
    return amounts;
  };
}
