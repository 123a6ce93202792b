import type { Conflict } from '../../part/conflicts.js';
import type { Run } from '../run.js';
import { DELEGATED_START } from '../spans/span-table.js';
import type { Tables } from '../tables.js';
import { delegatingEvent, parentRunOf } from './delegation.js';
import { pairsOf } from './own-labels.js';

/** Something that a run has, and the position in the log from which it has had it without a break. */
export interface Tie {
  value: string;
  since: number;
}

/** What ties a run to a thread, to labels and to a parent. It follows from the log alone, so all servers agree on it. */
export interface RunTies {
  id: string;
  /** The positions of its first and last event in the log. */
  origin: number;
  lastPosition: number;
  /** The position from which it has been a run. Scores that waited for it lie before that. */
  arrivedAt: number;
  /** The last position at which it got an event or a parent, or an erasure changed it. On the shelf it may be later. */
  changedAt: number;
  /** The timestamps of its first and last event, scores aside. */
  startedAt: number;
  lastActivityAt: number;
  thread: Tie | null;
  /** Its own, without those that it inherits. */
  labels: (Tie & { key: string })[];
  /** Where its own events give more than the one value above. */
  conflicts: readonly Conflict[];
  /** The id of the run that delegated to it. */
  parent: Tie | null;
  /** False only if it has none. */
  mayHaveDelegates: boolean;
  /** The last position at which one of its events may have made a delegate of a run that was stored before; else 0. */
  adoptedAt: number;
}

function parentTie(tables: Tables, run: Run): Tie | null {
  const parent = parentRunOf(tables, run);
  if (!parent) return null;
  const link = [delegatingEvent(tables, run), tables.spans.total(run.root, DELEGATED_START)];
  const since = Math.max(...link.map((row) => tables.events.position.get(row)));
  // An earlier span may have taken over the link. If no other run could be the parent, that was no break.
  const firstLink = (run.delegators?.length === 1 && run.linkedAt) || since;
  return { value: parent.id as string, since: Math.min(since, firstLink) };
}

export function tiesOf(tables: Tables, run: Run): RunTies {
  const { events } = tables;
  const { origin } = run;
  const thread = events.names.text(events.threadOf(run.threadRow));
  return {
    id: run.id as string,
    origin,
    arrivedAt: run.arrivedAt,
    lastPosition: events.position.get(run.byPosition.last),
    changedAt: run.changedAt,
    startedAt: events.timestamp.get(run.first),
    lastActivityAt: events.timestamp.get(run.last),
    thread: thread === null ? null : { value: thread, since: run.threadSince },
    labels:
      run.ownLabels.length === 0
        ? []
        : pairsOf(run.ownLabels).map(([key, value], at) => ({
            key,
            value,
            since: run.labelsSince?.[at] ?? origin,
          })),
    conflicts: run.conflicts,
    parent: parentTie(tables, run),
    mayHaveDelegates: Boolean(run.delegates?.size),
    adoptedAt: run.adoptedAt,
  };
}
