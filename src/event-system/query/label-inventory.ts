import { labelValue } from '../../conventions/index.js';
import { hashJson } from '../../core/hash.js';
import type { Parts } from '../cold/parts.js';
import type { Task } from '../task.js';
import { inventoryOf } from './inventory.js';
import { RunSources } from './run-sources.js';

export interface LabelValue {
  value: string;
  runCount: number;
}

const SLICE_VALUES = 2048;
/** With more values than this, they are counted in several passes, each of which takes a share of them. */
const MOST_VALUES = 250_000;

export function* labelKeys(parts: Parts): Task<string[]> {
  const { snapshot } = yield* RunSources.of(parts);
  const keys = new Set(parts.tables.runIndex.byLabel.keys());
  for (const volume of snapshot.volumes)
    for (const key of (yield* inventoryOf(parts, snapshot, volume)).labelKeys) keys.add(key);
  return [...keys].sort();
}

/** The most common first, then by value. */
export function commonest(values: LabelValue[], count: number): LabelValue[] {
  return values.sort((a, b) => b.runCount - a.runCount || (a.value < b.value ? -1 : 1)).slice(0, count);
}

/** How many runs have each wanted value; null if there are more than `most` such values. */
function* countValues(
  sources: RunSources,
  key: string,
  wanted: (value: string) => boolean,
  most: number,
): Task<Map<string, number> | null> {
  const counts = new Map<string, number>();
  const { snapshot } = sources;
  const volumes = snapshot.volumes.filter(
    ({ summary }) => summary.inventory?.labelKeys.includes(key) ?? true,
  );
  let seen = 0;
  yield* sources.each(volumes, function* (source) {
    for (const [value, runs] of source.labelCounts(key)) {
      if (runs > 0 && wanted(value) && counts.set(value, (counts.get(value) ?? 0) + runs).size > most)
        return false;
      if (++seen % SLICE_VALUES === 0) yield;
    }
    return true;
  });
  return counts.size > most ? null : counts;
}

export function* labelValues(parts: Parts, given: string, prefix: string, count: number): Task<LabelValue[]> {
  const sources = yield* RunSources.of(parts);
  const key = labelValue(given);
  let found: LabelValue[] = [];
  function* offer(counts: Map<string, number> | null): Task<void> {
    for (const [value, runCount] of counts ?? []) {
      if (found.push({ value, runCount }) < count + SLICE_VALUES) continue;
      found = commonest(found, count);
      yield;
    }
  }
  const all = yield* countValues(sources, key, (value) => value.startsWith(prefix), MOST_VALUES);
  const passes = all ? 0 : Math.ceil((parts.tables.runs.size + parts.shelf.runs) / MOST_VALUES);
  yield* offer(all);
  for (let pass = 0; pass < passes; pass++) {
    const wanted = (value: string) => value.startsWith(prefix) && hashJson(value) % passes === pass;
    yield* offer(yield* countValues(sources, key, wanted, Infinity));
  }
  return commonest(found, count);
}
