import { labelValue } from '../../conventions/index.js';
import { hashJson } from '../../core/hash.js';
import type { Parts } from '../cold/parts.js';
import type { IndexSnapshot } from '../cold/snapshot.js';
import { eachPart } from '../part/index-part.js';
import type { Task } from '../task.js';

export interface LabelValue {
  value: string;
  runCount: number;
}

const SLICE_VALUES = 2048;
/** With more values than this, they are counted in several passes, each of which takes a share of them. */
const MOST_VALUES = 250_000;

export function* labelKeys(parts: Parts): Task<string[]> {
  const keys = new Set<string>();
  for (const part of (yield* parts.runSnapshot()).all())
    for (const key of yield* part.labelKeys()) keys.add(key);
  return [...keys].sort();
}

/** The most common first, then by value. */
export function commonest(values: LabelValue[], count: number): LabelValue[] {
  return values.sort((a, b) => b.runCount - a.runCount || (a.value < b.value ? -1 : 1)).slice(0, count);
}

/** How many runs have each wanted value; null if there are more than `most` such values. */
function* countValues(
  snapshot: IndexSnapshot,
  key: string,
  wanted: (value: string) => boolean,
  most: number,
): Task<Map<string, number> | null> {
  const counts = new Map<string, number>();
  let seen = 0;
  yield* eachPart(snapshot.withLabelKey(key), ['runs'], function* (part) {
    for (const [value, runs] of (yield* part.runs()).labelCounts(key)) {
      if (runs > 0 && wanted(value) && counts.set(value, (counts.get(value) ?? 0) + runs).size > most)
        return false;
      if (++seen % SLICE_VALUES === 0) yield;
    }
    return true;
  });
  return counts.size > most ? null : counts;
}

export function* labelValues(parts: Parts, given: string, prefix: string, count: number): Task<LabelValue[]> {
  const snapshot = yield* parts.runSnapshot();
  const key = labelValue(given);
  let found: LabelValue[] = [];
  function* offer(counts: Map<string, number> | null): Task<void> {
    for (const [value, runCount] of counts ?? []) {
      if (found.push({ value, runCount }) < count + SLICE_VALUES) continue;
      found = commonest(found, count);
      yield;
    }
  }
  const all = yield* countValues(snapshot, key, (value) => value.startsWith(prefix), MOST_VALUES);
  const passes = all ? 0 : Math.ceil(parts.runCountBound / MOST_VALUES);
  yield* offer(all);
  for (let pass = 0; pass < passes; pass++) {
    const wanted = (value: string) => value.startsWith(prefix) && hashJson(value) % passes === pass;
    yield* offer(yield* countValues(snapshot, key, wanted, Infinity));
  }
  return commonest(found, count);
}
