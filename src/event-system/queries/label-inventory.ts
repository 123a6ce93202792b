import { labelValue } from '../../conventions/index.js';
import type { Tables } from '../tables.js';
import type { Task } from '../task.js';

export interface LabelValue {
  value: string;
  runCount: number;
}

const SLICE_VALUES = 2048;

export function* labelKeys({ runIndex }: Tables): Task<string[]> {
  yield* runIndex.refresh();
  return [...runIndex.byLabel.keys()].sort();
}

/** The most common first, then by value. */
export function commonest(values: LabelValue[], count: number): LabelValue[] {
  return values.sort((a, b) => b.runCount - a.runCount || (a.value < b.value ? -1 : 1)).slice(0, count);
}

export function* labelValues(
  { runIndex }: Tables,
  key: string,
  prefix: string,
  count: number,
): Task<LabelValue[]> {
  yield* runIndex.refresh();
  const lists = runIndex.byLabel.get(labelValue(key));
  // By value, since one that loses and regains its runs during a pause is met twice.
  let found = new Map<string, LabelValue>();
  let seen = 0;
  for (const value of lists?.keys() ?? []) {
    if (value.startsWith(prefix)) found.set(value, { value, runCount: lists?.get(value).size ?? 0 });
    if (++seen % SLICE_VALUES !== 0) continue;
    found = new Map(commonest([...found.values()], count).map((each) => [each.value, each]));
    yield;
  }
  return commonest([...found.values()], count);
}
