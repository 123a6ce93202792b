import { labelValue } from '../../conventions/index.js';
import type { Task } from '../task.js';
import type { Counts, ListedRun, TextQuery } from './listed-run.js';
import type { Status } from './status.js';

type Maybe<T> = T | null | undefined;

export type LabelFilter = Readonly<Record<string, string>>;

/** Fields combine with AND. A null, an empty string or an empty list does not filter. */
export interface RunFilter {
  id?: Maybe<string>;
  agentName?: Maybe<string>;
  threadId?: Maybe<string>;
  status?: Maybe<readonly Status[]>;
  hasErrors?: Maybe<boolean>;
  isRoot?: Maybe<boolean>;
  /** Of its first event. */
  metadata?: unknown;
  /** On its start: `since` is inclusive and `until` exclusive. */
  since?: Maybe<number>;
  until?: Maybe<number>;
  labels?: Maybe<LabelFilter>;
  text?: Maybe<string>;
  /** As `text`, or in its id, its agents or its events' types. */
  search?: Maybe<string>;
  /** On its latest score of that name. Both ends are inclusive. */
  score?: Maybe<{ name: string; min?: Maybe<number>; max?: Maybe<number> }>;
  /** With its delegates'. */
  minCost?: Maybe<number>;
  /** Whether it has a cost that leaves out no model call, its delegates' included. */
  isPriced?: Maybe<boolean>;
  /** A running run counts its time so far. */
  minDurationMs?: Maybe<number>;
  /** Calls of one tool with the same arguments. */
  minRepeatedCalls?: Maybe<number>;
  /** Only the runs with these ids. One with `isRoot` counts as no delegate, whatever delegated to it. */
  among?: ReadonlyMap<string, { isRoot: boolean }> | undefined;
  counts?: Counts;
}

/** Each key, and the values that match: a long value as it was sent, or as `Run.labels` shows it. */
export function wantedLabels(labels: Maybe<LabelFilter>): [key: string, values: string[]][] {
  return Object.entries(labels ?? {})
    .filter(([, value]) => value !== '')
    .map(([key, value]) => [labelValue(key), [...new Set([labelValue(value), value])]]);
}

/** A filter made ready for matching, as a part of the index sees it. */
export interface RunSelector {
  readonly filter: RunFilter;
  /** The filter's labels, as {@link wantedLabels} gives them. */
  readonly labels: readonly [key: string, values: string[]][];
  /** Whether it asks for no more than an id, a thread, statuses and labels. */
  readonly isIndexed: boolean;
  /** Whether it asks for no more than a range of starts and labels. */
  readonly isPlain: boolean;
  /** The texts that a run must have. */
  readonly texts: readonly TextQuery[];
  /** Those of some runs that match. */
  select<Run extends ListedRun>(runs: readonly Run[]): Task<Run[]>;
}
