import { labelValue } from '../../conventions/index.js';
import { badInput } from '../../core/errors.js';
import { firstIndex } from '../../core/first-index.js';
import { type Labels, labelOf } from '../part/labels.js';
import type { Task } from '../task.js';
import type { Stats, Tally } from './tally.js';

/** What groups can be ranked by, the largest first. Those without the figure come last. */
const FIGURES = {
  COUNT: ({ count }) => count,
  FAILED: ({ failed }) => failed,
  ABANDONED: ({ abandoned }) => abandoned,
  SUCCEEDED_SHARE: ({ succeeded, count, running }) =>
    count > running ? succeeded / (count - running) : null,
  P50: ({ durationMs }) => durationMs?.p50,
  P95: ({ durationMs }) => durationMs?.p95,
  TOKENS: ({ usage }) => usage.totalTokens,
  COST: ({ usage }) => usage.cost,
} satisfies Record<string, (stats: Stats) => number | null | undefined>;

export type GroupOrder = keyof typeof FIGURES;

/** What runs and spans alike can be grouped by. */
export interface Grouping {
  labels?: readonly string[] | null | undefined;
  bucketSeconds?: number | null | undefined;
  /** In place of `bucketSeconds`: the times at which the buckets start, ascending. */
  bucketStarts?: readonly number[] | null | undefined;
  orderBy?: GroupOrder | null | undefined;
  /** Keeps only this many groups of each bucket. Those that have none of the labels are kept besides. */
  first?: number | null | undefined;
  /** Called for each new group; it may throw to stop a result from growing too large. */
  onGroup?: () => void;
}

export interface GroupKey {
  /** A label that the group lacks is absent. */
  labels: Record<string, string>;
  bucketStart: number | null;
}

const MOST_LABELS = 16;
const UNLABELLED = {};
const SLICE_GROUPS = 256;

export function labelKeysOf({ labels }: Grouping): string[] {
  const keys = [...new Set(labels)].filter(Boolean).map(labelValue);
  if (keys.length > MOST_LABELS)
    throw badInput(`Group by at most ${MOST_LABELS} labels, not ${keys.length}.`);
  return keys;
}

/** Returns the function that picks the asked keys from a run's labels. */
export function labelPicker(grouping: Grouping): (labels: Labels) => Record<string, string> {
  const keys = labelKeysOf(grouping);
  if (keys.length === 0) return () => UNLABELLED;
  return (all) =>
    Object.fromEntries(keys.map((key) => [key, labelOf(all, key)]).filter(([, value]) => value));
}

export const hasBuckets = ({ bucketSeconds, bucketStarts }: Grouping) =>
  (bucketSeconds ?? bucketStarts) != null;

/** Returns the function that gives the start of a time's bucket, or null if it lies before the first. */
export function bucketPicker({
  bucketSeconds: seconds,
  bucketStarts: starts,
}: Grouping): (time: number) => number | null {
  if (starts && seconds != null) throw badInput('Give "bucketSeconds" or "bucketStarts", not both.');
  if (starts) {
    if (starts.some((start, index) => start <= (starts[index - 1] ?? -Infinity)))
      throw badInput('Each of "bucketStarts" must be later than the one before it.');
    return (time) =>
      starts[firstIndex(starts.length, (index) => (starts[index] as number) > time) - 1] ?? null;
  }
  if (!seconds || seconds < 0)
    throw badInput('Grouping by time needs "bucketSeconds" of 1 or more, or "bucketStarts".');
  return (time) => Math.floor(time / (seconds * 1e6)) * seconds * 1e6;
}

/** The tallies of some groups, each under a text that tells its key from all others. */
export class Groups<Key extends GroupKey, Figures extends Stats> {
  readonly #groups = new Map<string, { key: Key; tally: Tally & { stats(): Task<Figures> } }>();

  constructor(private readonly grouping: Grouping) {}

  tallyOf<Kind extends Tally & { stats(): Task<Figures> }>(
    text: string,
    key: () => Key,
    create: () => Kind,
  ): Kind {
    let group = this.#groups.get(text);
    if (!group) {
      this.grouping.onGroup?.();
      group = { key: key(), tally: create() };
      this.#groups.set(text, group);
    }
    return group.tally as Kind;
  }

  /** By time, then the largest first. */
  *list(): Task<(Key & { stats: Figures })[]> {
    const figureOf = FIGURES[this.grouping.orderBy ?? 'COUNT'];
    const ranked: { text: string; time: number; figure: number; group: Key & { stats: Figures } }[] = [];
    for (const [text, { key, tally }] of this.#groups) {
      const stats = (yield* tally.stats()) as Figures;
      const group = Object.assign({ stats }, key);
      ranked.push({ text, time: key.bucketStart ?? -Infinity, figure: figureOf(stats) ?? -1, group });
      if (ranked.length % SLICE_GROUPS === 0) yield;
    }
    ranked.sort(
      (a, b) =>
        a.time - b.time ||
        b.figure - a.figure ||
        b.group.stats.count - a.group.stats.count ||
        (a.text < b.text ? -1 : 1),
    );
    return this.#firstOf(ranked.map(({ group }) => group));
  }

  #firstOf<Group extends GroupKey>(sorted: Group[]): Group[] {
    const { first } = this.grouping;
    if (first == null) return sorted;
    // The groups that have none of the labels are counted apart, so that they take no other's place.
    const counts = new Map<string, number>();
    return sorted.filter((group) => {
      const among = `${group.bucketStart} ${Object.keys(group.labels).length === 0}`;
      const place = counts.get(among) ?? 0;
      counts.set(among, place + 1);
      return place < first;
    });
  }
}
