import { TRACED } from '../../../conventions/index.js';
import { detach } from '../../columns/names.js';
import type { LabelEntry, Labels } from '../../part/labels.js';
import { firstOfEach, indexOfKey, MOST_KEYS, pairsOf, sameLabels } from '../../part/labels.js';
import type { EventTable } from '../event-table.js';
import type { Run } from '../run.js';

function ownEntries({ ownLabels, labelRows }: Run): LabelEntry[] {
  return pairsOf(ownLabels).map(([key, value], at) => [key, value, labelRows?.[at] as number]);
}

/** Time order. A trace's root goes before the spans that begin with it, since it usually arrives after them. */
function labelOrder(events: EventTable) {
  const isRoot = (row: number) => Number(events.is(row, TRACED) && events.parent.get(row) === 0);
  return {
    compare: (a: number, b: number) =>
      events.timestamp.get(a) - events.timestamp.get(b) ||
      isRoot(b) - isRoot(a) ||
      events.byTime.compare(a, b),
  };
}

/**
 * Gives a run the labels of one of its events. The earliest event that has a key gives its value, and the earliest
 * keys get the room, so the result does not depend on the order of arrival. Returns whether anything changed.
 */
export function addOwnLabels(
  run: Run,
  row: number,
  given: readonly [string, string][],
  events: EventTable,
): boolean {
  const byTime = labelOrder(events);
  const rows = run.labelRows ?? [];
  const isSettled = ([key]: [string, string]) => {
    const at = indexOfKey(run.ownLabels, key);
    if (at < 0 && (rows.length < MOST_KEYS || key === 'user')) return false;
    return byTime.compare(rows[at < 0 ? MOST_KEYS - 1 : at / 2] as number, row) < 0;
  };
  if (given.every(isSettled)) return false;
  const own = ownEntries(run);
  const added = given.map(([key, value]): LabelEntry => [detach(key), detach(value), row]);
  const entries = firstOfEach([...own, ...added].sort((a, b) => byTime.compare(a[2], b[2])));
  const replaced = own.filter((entry) => !entries.includes(entry));
  if (replaced.length > 0) run.formerLabels = [...(run.formerLabels ?? []), ...replaced].slice(-MOST_KEYS);
  const before = run.ownLabels;
  run.ownLabels = entries.flatMap((entry) => [entry[0], entry[1]]).slice();
  run.labelRows = entries.map((entry) => entry[2]);
  return !sameLabels(before, run.ownLabels);
}

/** The value that a run's label had when only some events had arrived. Its parents must be current. */
export function earlierLabel(
  run: Run,
  key: string,
  hadArrived: (row: number) => boolean,
): string | undefined {
  for (let each: Run | null = run; each; each = each.parent) {
    const entries = [...(each.formerLabels ?? []), ...ownEntries(each)];
    const entry = entries.findLast(([given, , row]) => given === key && hadArrived(row));
    if (entry) return entry[1];
  }
  return undefined;
}

/** Call it when the event at `position` has changed a run's own labels. `firstPosition` is the position of its first event. */
export function noteLabelsSince(run: Run, before: Labels, firstPosition: number, position: number): void {
  if (position === firstPosition) return;
  run.labelsSince = pairsOf(run.ownLabels).map(([key, value]) => {
    const at = indexOfKey(before, key);
    return at >= 0 && before[at + 1] === value ? (run.labelsSince?.[at / 2] ?? firstPosition) : position;
  });
}

/** About what a run's own labels take in memory. */
export function labelBytes({ ownLabels, formerLabels }: Pick<Run, 'ownLabels' | 'formerLabels'>): number {
  const texts = formerLabels ? ownLabels.concat(formerLabels.map(([key, value]) => key + value)) : ownLabels;
  return texts.reduce((bytes, text) => bytes + 64 + text.length * 2, 0);
}
