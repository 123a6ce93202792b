import type { Conflict } from './conflicts.js';

/** Something that a run has, and the position in the log from which it has had it without a break. */
export interface Link {
  value: string;
  since: number;
}

/** What links a run to a thread, to labels and to a parent. It follows from the log alone, so all servers agree on it. */
export interface RunLinks {
  id: string;
  /** The positions of its first and last event in the log. */
  firstPosition: number;
  lastPosition: number;
  /** The position from which it has been a run. Scores that waited for it lie before that. */
  arrivedAt: number;
  /** The last position at which it got an event or a parent, or an erasure changed it. In the cold index it may be later. */
  changedAt: number;
  /** The timestamps of its first and last event, scores aside. */
  startedAt: number;
  lastActivityAt: number;
  /** How many of its events are `rule_matched`. */
  ruleMatches: number;
  thread: Link | null;
  /** Its own, without those that it inherits. */
  labels: (Link & { key: string })[];
  /** Where its own events give more than the one value above. */
  conflicts: readonly Conflict[];
  /** The id of the run that delegated to it. */
  parent: Link | null;
  /** False only if it has none. */
  mayHaveDelegates: boolean;
  /** The last position at which one of its events may have made a delegate of a run that was stored before; else 0. */
  adoptedAt: number;
}
