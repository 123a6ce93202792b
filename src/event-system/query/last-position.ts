import { compileFilter } from '../../events/filter.js';
import type { Parts } from '../cold/parts.js';
import type { IndexPart } from '../part/index-part.js';
import { type ListedRun, withDelegates } from '../part/listed-run.js';
import type { RunFilter } from '../part/run-filter.js';
import type { RunLinks } from '../part/run-links.js';
import { scanSource } from '../part/run-source.js';
import type { Task } from '../task.js';
import { findEvents } from './event-search.js';
import { RunMatcher } from './run-matcher.js';

export interface LastPosition {
  /** 0 if there is no such event. */
  position: number;
  /** How many runs the search has looked at. */
  runs: number;
}

/** Whether a run is wanted, given its links and then those of each run above it. */
export type WantsLine = (line: RunLinks[]) => boolean;

function lineOf(run: ListedRun): RunLinks[] {
  const line = new Set([run]);
  for (const { parent } of line) if (parent) line.add(parent);
  return [...line].map(({ links }) => links);
}

/**
 * Finds the last event up to `head` in the matching runs and their delegates. It takes the newest parts first, and
 * passes over those that ended before the best so far, so old history costs nothing.
 */
export function* lastPositionIn(
  parts: Parts,
  filter: RunFilter,
  head: number,
  wants: WantsLine,
): Task<LastPosition> {
  const snapshot = yield* parts.runSnapshot();
  const matcher = new RunMatcher(parts, filter);
  const found = { position: 0, runs: 0 };
  const pastHead = new Set<string>();
  // A delegate that matches is met by the scan itself.
  const isUnmatched = (run: ListedRun) => !matcher.matchesIndex(run);
  const visit = (top: ListedRun) => {
    for (const run of top.children.length > 0 ? withDelegates(top, isUnmatched) : [top]) {
      const { lastPosition } = run;
      found.runs++;
      if (lastPosition <= found.position || !wants(lineOf(run))) continue;
      if (lastPosition > head) pastHead.add(run.id);
      else found.position = lastPosition;
    }
  };
  const lastOf = ({ bounds }: IndexPart) => bounds.positions[1];
  for (const part of snapshot.withRuns(matcher).toSorted((a, b) => lastOf(b) - lastOf(a))) {
    if (lastOf(part) <= found.position) break;
    yield* scanSource(yield* part.runs(), matcher, visit);
  }
  for (const runId of pastHead) {
    const selection = { filter: compileFilter({ runId }), order: 'RECEIVED', head } as const;
    const [last] = yield* findEvents(parts, selection, { backward: true }, 1);
    found.position = Math.max(found.position, last?.position ?? 0);
  }
  return found;
}
