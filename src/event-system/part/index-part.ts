import type { CompiledFilter } from '../../events/filter.js';
import type { Prefilter, Task } from '../task.js';
import type { EventSource, Failure, Selection } from './event-source.js';
import type { Inventory } from './inventory.js';
import type { ListedRun } from './listed-run.js';
import type { RunSelector } from './run-filter.js';
import type { RunSource } from './run-source.js';
import type { Rollups, WorkVisitor } from './work.js';

/** The least and the greatest. */
export type Bounds = [number, number];

/** No event or run of a part lies outside these. The hot part keeps growing, so its bounds are infinite. */
export interface PartBounds {
  readonly positions: Bounds;
  readonly timestamps: Bounds;
  /** Of its runs. */
  readonly startedAt: Bounds;
  readonly lastActivityAt: Bounds;
}

/** What a scan reads of a part. */
export type Scan = 'events' | 'runs' | 'spans' | 'rollups';

/**
 * One part of the index as it was when a query began: the hot index, or one segment of the cold index. Each run is in
 * exactly one part, with all its delegates. Queries are written against this alone, so they give the same in both.
 */
export interface IndexPart {
  readonly bounds: PartBounds;
  /** Whether {@link scanRollups} covers all that {@link scanWork} does. */
  readonly hasRollups: boolean;

  events(): Task<EventSource>;
  runs(): Task<RunSource>;
  inventory(): Task<Inventory>;
  labelKeys(): Task<Iterable<string>>;
  /** The runs whose events give two values for one of these keys. */
  runsWithConflict(keys: readonly string[]): Task<ListedRun[]>;

  /** @param runs Limits it to the runs that match; null for all. */
  scanFailures(
    filter: CompiledFilter,
    head: number,
    runs: RunSelector | null,
    visit: (failure: Failure) => void,
  ): Task<void>;
  /** @param runs Limits it to the runs that match; null for all. */
  scanWork(runs: RunSelector | null, visit: WorkVisitor): Task<void>;
  scanRollups(visit: (rollups: Rollups, rollup: number) => void): Task<void>;

  // These three are null if only a scan can tell.
  knownEventCount(selection: Selection): number | null;
  knownRunCount(runs: RunSelector): number | null;
  knownThreadCount(runs: RunSelector): number | null;

  /** How many runs a scan has to look at. It may stop counting once there are more than `limit`. */
  countCandidates(runs: RunSelector, limit: number): Task<number>;
  /** False if the search prefilter rules out all its events. */
  mayContain(prefilter: Prefilter): Task<boolean>;
  /** False if its filters show that no run has a selector's texts. It needs none of the runs' columns. */
  mayHaveTexts(runs: RunSelector): Task<boolean>;
  /** The positions of its nearest events before and after one; 0 where that is not known. */
  positionsAround(position: number): Bounds;
  /** Begins to fetch what a scan will soon read, so that it is decompressed on another thread meanwhile. */
  prefetch(scan: Scan): void;
}

export type PartList = readonly [hot: IndexPart, ...cold: IndexPart[]];

const READ_AHEAD = 4;

/** Prefetches for the next few parts, from the one at an index. */
export function readAhead(parts: readonly IndexPart[], next: number, scan: Scan): void {
  for (const part of parts.slice(next, next + READ_AHEAD)) part.prefetch(scan);
}

/**
 * Calls `visit` with each part, until it returns false.
 * @param scans What it reads of them. Nothing is prefetched during the first part, where many queries end.
 */
export function* eachPart<Part extends IndexPart>(
  parts: readonly Part[],
  scans: readonly Scan[],
  visit: (part: Part) => Task<unknown>,
): Task<void> {
  for (const [index, part] of parts.entries()) {
    if (index > 0) for (const scan of scans) readAhead(parts, index, scan);
    if ((yield* visit(part)) === false) return;
    if (index > 0) yield;
  }
}
