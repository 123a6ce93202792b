import type { Probe } from '../../events/text/skeleton.js';
import type { BodyRef } from '../header.js';
import type { Prefilter, Task } from '../task.js';
import { type Amounts, AmountsSum } from './amounts.js';
import type { Conflict } from './conflicts.js';
import type { Labels } from './labels.js';
import type { RunLinks } from './run-links.js';
import type { Status } from './status.js';

/** A text that runs are searched for. */
export interface TextQuery {
  /** The text, folded. */
  readonly needle: string;
  readonly probe: Probe;
  /** Whether a run's id, its agents and its events' types count too. */
  readonly inNames: boolean;
  /** Undefined if the store has no search prefilter. */
  prefilter(): Task<Prefilter | undefined>;
}

export interface ScoreValue {
  name: string;
  value: number;
  /** Of the event that gives it. */
  position: number;
}

/**
 * What lists, filters and statistics know of a run. The hot and the cold index both implement it, so they give the
 * same results. Times are microseconds since 1970.
 */
export interface ListedRun {
  readonly id: string;
  /** The positions of its first event, of its last, and of its last that is no score. */
  readonly firstPosition: number;
  readonly lastPosition: number;
  readonly lastHeard: number;
  /** Whether its rows were given up after this object was made, by an erasure or an eviction. If so, nothing below may be asked. */
  readonly isDropped: boolean;
  /** The first in time, scores aside. */
  readonly firstEvent: BodyRef;
  readonly startedAt: number;
  readonly lastActivityAt: number;
  /** When time alone ends it, or has ended it; 0 if its events have. */
  readonly settledAt: number;
  readonly eventCount: number;
  readonly threadId: string | null;
  /** With those that it inherits. In memory, the run index must be current for this and for `isTop` and `isTurn`. */
  readonly labels: Labels;
  readonly conflicts: readonly Conflict[];
  readonly agentNames: string[];
  readonly errorCount: number;
  /** Without the failures that it only passes on from its delegates. */
  readonly ownErrorCount: number;
  /** The most calls of one tool with the same arguments. */
  readonly mostRepeats: number;
  readonly amounts: Amounts;
  /** The latest of each name, by name. */
  readonly scores: readonly ScoreValue[];
  /** The run that delegated to it, and those that it delegated to, oldest first. */
  readonly parent: ListedRun | null;
  readonly children: readonly ListedRun[];
  /** Whether it is no delegate, or the earliest of runs that delegate to each other in a circle. */
  readonly isTop: boolean;
  /** Whether it is one of its thread's own runs, which none of the thread's runs delegated to. */
  readonly isTurn: boolean;
  readonly links: RunLinks;
  statusAt(time: number): Status;
  endedAt(status: Status): number | null;
  /** The work that asking about it would otherwise do in one step, if there is any. */
  update(): Task<void> | null;
  /** The work that makes `labels` current for this run alone, if there is any. */
  updateLabels(): Task<void> | null;
  /** False if it is known to lack a text without reading its events. */
  mayContain(text: TextQuery): Task<boolean>;
}

/** In microseconds; null without an end. */
export function durationOf(run: ListedRun, status: Status): number | null {
  const endedAt = run.endedAt(status);
  return endedAt === null ? null : endedAt - run.startedAt;
}

/** A run, its delegates and theirs, each after its parent. One that is not `wanted` is left out with all below it. */
export function withDelegates<Run extends { children: readonly Run[] }>(
  run: Run,
  wanted?: (run: Run) => boolean,
): Set<Run> {
  const runs = new Set([run]);
  for (const each of runs) for (const child of each.children) if (wanted?.(child) !== false) runs.add(child);
  return runs;
}

/** Says which delegates count towards the totals of the runs above them. Without one, all do. */
export type Counts = ((delegate: { readonly links: RunLinks }) => boolean) | undefined;

export function usageOfRuns(runs: Iterable<ListedRun>): AmountsSum {
  const sum = new AmountsSum();
  for (const run of runs) if (!run.isDropped) sum.add(run.amounts);
  return sum;
}
