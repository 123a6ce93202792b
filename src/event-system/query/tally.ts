import { labelValue } from '../../conventions/index.js';
import { badInput } from '../../core/errors.js';
import { AmountsSum, type Usage } from '../part/amounts.js';
import type { Labels } from '../part/labels.js';
import { labelOf } from '../part/labels.js';
import type { Status } from '../part/status.js';
import { STATUSES } from '../part/status.js';
import type { SpanCounter } from '../part/work.js';
import type { Task } from '../task.js';
import { type Distribution, Durations } from './distribution.js';

/** Figures over a set of runs or spans. */
export interface Stats {
  count: number;
  succeeded: number;
  failed: number;
  cancelled: number;
  paused: number;
  abandoned: number;
  running: number;
  successRate: number | null;
  durationMs: Distribution | null;
  usage: Usage;
  unpriced: number;
}

export class Tally implements SpanCounter {
  readonly usage = new AmountsSum();
  /** In the order of {@link STATUSES}. */
  readonly #statuses = STATUSES.map(() => 0);
  readonly #durations = new Durations();

  /** @param duration In microseconds; null without an end. */
  add(status: Status, duration: number | null): void {
    (this.#statuses[STATUSES.indexOf(status)] as number)++;
    if (duration !== null) this.#durations.add(duration);
  }

  /** @param durations Of those that have one. */
  addAll(status: Status, count: number, durations: Float64Array): void {
    (this.#statuses[STATUSES.indexOf(status)] as number) += count;
    this.#durations.addAll(durations);
  }

  *stats(): Task<Stats> {
    const [RUNNING = 0, SUCCEEDED = 0, FAILED = 0, CANCELLED = 0, ABANDONED = 0, PAUSED = 0] = this.#statuses;
    return {
      count: RUNNING + SUCCEEDED + FAILED + CANCELLED + ABANDONED + PAUSED,
      succeeded: SUCCEEDED,
      failed: FAILED,
      cancelled: CANCELLED,
      paused: PAUSED,
      abandoned: ABANDONED,
      running: RUNNING,
      successRate: SUCCEEDED + FAILED > 0 ? SUCCEEDED / (SUCCEEDED + FAILED) : null,
      durationMs: yield* this.#durations.distribution(),
      usage: this.usage.usage,
      unpriced: this.usage.unpriced,
    };
  }
}

/** What runs and spans alike can be grouped by. */
export interface Grouping {
  labels?: readonly string[] | null | undefined;
  bucketSeconds?: number | null | undefined;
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

/** Returns the function that picks the asked keys from a run's labels. */
export function labelPicker({ labels }: Grouping): (labels: Labels) => Record<string, string> {
  const keys = [...new Set(labels)].filter(Boolean).map(labelValue);
  if (keys.length > MOST_LABELS)
    throw badInput(`Group by at most ${MOST_LABELS} labels, not ${keys.length}.`);
  if (keys.length === 0) return () => UNLABELLED;
  return (all) =>
    Object.fromEntries(keys.map((key) => [key, labelOf(all, key)]).filter(([, value]) => value));
}

/** Returns the function that gives the start of a time's bucket. */
export function bucketPicker(seconds: number | null | undefined): (time: number) => number {
  if (!seconds || seconds < 0) throw badInput('Grouping by time needs "bucketSeconds" of 1 or more.');
  return (time) => Math.floor(time / (seconds * 1e6)) * seconds * 1e6;
}

/** The tallies of some groups, each under a text that tells its key from all others. */
export class Groups<Key extends GroupKey, Figures extends Stats> {
  readonly #groups = new Map<string, { key: Key; tally: Tally & { stats(): Task<Figures> } }>();

  constructor(private readonly onGroup: (() => void) | undefined) {}

  tallyOf<Kind extends Tally & { stats(): Task<Figures> }>(
    text: string,
    key: () => Key,
    create: new () => Kind,
  ): Kind {
    let group = this.#groups.get(text);
    if (!group) {
      this.onGroup?.();
      group = { key: key(), tally: new create() };
      this.#groups.set(text, group);
    }
    return group.tally as Kind;
  }

  /** By time, then the largest first. */
  *list(): Task<(Key & { stats: Figures })[]> {
    const groups: [string, Key & { stats: Figures }][] = [];
    for (const [text, { key, tally }] of this.#groups) {
      const stats = (yield* tally.stats()) as Figures;
      if (groups.push([text, { ...key, stats }]) % 64 === 0) yield;
    }
    groups.sort(
      ([aText, a], [bText, b]) =>
        (a.bucketStart ?? 0) - (b.bucketStart ?? 0) ||
        b.stats.count - a.stats.count ||
        (aText < bText ? -1 : 1),
    );
    return groups.map(([, group]) => group);
  }
}
