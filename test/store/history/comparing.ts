import { Mutex } from '../../../src/core/mutex.js';
import { openLog } from '../../../src/log/open-log.js';

// For tests that compare a store which evicts with one that does not.

/** Sums may be added in another order. */
export const comparable = (answer) =>
  JSON.parse(
    JSON.stringify(answer ?? null, (_, value) =>
      typeof value === 'number' && !Number.isInteger(value) ? Number(value.toPrecision(12)) : value,
    ),
  );

/** A log in memory that two stores can share. Neither hears of the other's commits until it catches up. */
export async function sharedLog() {
  const log = await openLog('memory');
  const [append, mutex] = [log.append.bind(log), new Mutex()];
  return Object.assign(log, { append: (decide) => mutex.run(() => append(decide)), close: async () => {} });
}

/** Where two answers first differ, since a diff of thousands of lines hides that. */
export function firstDifference(ours, theirs, path = '') {
  const isObject = (value) => value && typeof value === 'object';
  if (!isObject(ours) || !isObject(theirs))
    return ours === theirs ? null : `${path}: ${JSON.stringify(ours)} in place of ${JSON.stringify(theirs)}`;
  for (const key of new Set([...Object.keys(theirs), ...Object.keys(ours)])) {
    const id = theirs[key]?.start?.id ?? theirs[key]?.id;
    const difference = firstDifference(ours[key], theirs[key], `${path}.${key}${id ? `(${id})` : ''}`);
    if (difference) return difference;
  }
  return null;
}
