import { firstIndex } from '../../core/first-index.js';
import type { Chunk } from '../part/chunk.js';
import type { Bounds } from '../part/index-part.js';
import type { Inventory } from '../part/inventory.js';
import { ColumnSet } from './columns/column-set.js';
import { Keys } from './keys.js';

/** The facts by which a query can skip a segment, or answer without its columns. Times are microseconds since 1970. */
export interface Summary {
  /** It holds its groups whole, as they were when this position was the head. */
  asOf: number;
  /** Of the price list that its costs are from. */
  prices: string;
  /** The store's own notes on its clock, up to `asOf`. */
  clock: number[];
  positions: Bounds;
  timestamps: Bounds;
  /** Of its runs. */
  startedAt: Bounds;
  lastActivityAt: Bounds;
  /** The least position at which a run had its last event. */
  firstEnd: number;
  /** The last moment at which time alone changed a run. */
  settledAt: number;
  /** How many runs have each status. */
  statuses: number[];
  failures: number;
  /** Null if it would be large. */
  inventory: Inventory | null;
  /** In a segment of chunks, one for each group. Such a segment has no runs. */
  chunks?: Chunk[] | undefined;
}

/** What a tombstone erases. Runs are named by their first positions. */
export interface Erased {
  runs: readonly number[];
  /** Events without a run are erased up to this position, and at those of `runless`. */
  runlessThrough: number;
  runless?: readonly number[] | undefined;
}

export type MetadataColumnName =
  /** For each event, in log order: its offset from the segment's first position, and its run group. */
  | 'offset'
  | 'family'
  /** For each commit, its first event and when it was received. */
  | 'commitRow'
  | 'receivedAt'
  /** For each group. */
  | 'events'
  | 'runs'
  | 'firstRow'
  | 'lastRow'
  | 'lastOrigin'
  | 'largestBody'
  /** The position of the last erasure that changed it after its last event, or 0. */
  | 'erasedAt';

/** What is stored of a segment's metadata: its columns, and its keys. */
export type MetadataContent = Record<'metadata' | 'keys', Buffer>;

/** Runs that delegate to each other, as a segment holds them, or else one chunk. They are evicted and reloaded together. */
export interface RunGroup {
  segment: IndexSegment;
  index: number;
}

/** The position of a group's first event, which stays its own in any segment. */
export const firstOf = ({ segment, index }: RunGroup): number => segment.boundsOf(index)[0];

export const eventsOf = ({ segment, index }: RunGroup): number => segment.groups.events[index] as number;

/** Undefined for a group of whole runs. */
export const chunkOf = ({ segment, index }: RunGroup): Chunk | undefined => segment.summary.chunks?.[index];

/** Up to `count` of some groups, those that began last. */
export const latestOf = (groups: readonly RunGroup[], count: number): RunGroup[] =>
  groups.toSorted((a, b) => firstOf(b) - firstOf(a)).slice(0, count);

/**
 * The index of some evicted runs. This object is its *metadata*, which stays in memory: where its events are in the
 * log, and hashes of its ids. Its *column sets* of events, runs, spans, rollups and streams are fetched when a query
 * needs them.
 *
 * What is stored never changes. A group that is reloaded or erased is only marked as *deleted*; the others are
 * *present*.
 */
export class IndexSegment {
  readonly summary: Summary;
  readonly first: number;
  readonly last: number;
  /** The last position at which one of its runs changed. */
  readonly changedAt: number;
  readonly keys: Keys;
  /** The ids of the runs that it has chunks of, present or not, by `chunkRunKey`. */
  readonly cutRuns: ReadonlyMap<number, string | null>;
  readonly offsets: Uint32Array;
  readonly groupOfRow: Uint16Array;
  readonly groups: Record<
    'events' | 'runs' | 'firstRow' | 'lastRow' | 'lastRunOffset' | 'largestBody',
    Uint32Array
  >;
  /** Of the groups that are present. */
  events: number;
  runs: number;
  /** Whether it holds something of an erased run, and so must be written anew. */
  needsPurge = false;
  /** The last epoch at which a group was deleted from it; 0 if it has no deletions. */
  lastDeletionEpoch = 0;
  /** The inventory of the groups that were present at an epoch. */
  inventoryAfterDeletions: { epoch: number; inventory: Inventory } | undefined;
  /** For each group, the epoch at which it was deleted, or 0. */
  readonly #deletedFrom: Uint32Array;
  readonly #commitRows: Uint32Array;
  readonly #erasedAt: Map<number, number>;
  readonly #receivedAt: Float64Array;
  readonly #chunkBytes: number;

  constructor(
    readonly id: number,
    content: MetadataContent,
  ) {
    const metadata = new ColumnSet<MetadataColumnName, Summary>(content.metadata);
    const words = (name: MetadataColumnName) => metadata.decode(name, Uint32Array);
    this.summary = metadata.about;
    [this.first, this.last] = metadata.about.positions;
    this.keys = new Keys(content.keys);
    const { chunks = [] } = metadata.about;
    this.cutRuns = new Map(chunks.map(({ run, runId }) => [run, runId]));
    this.#chunkBytes = JSON.stringify(chunks).length * 3;
    this.offsets = words('offset');
    this.groupOfRow = metadata.decode('family', Uint16Array);
    this.#commitRows = words('commitRow');
    this.#receivedAt = metadata.column('receivedAt');
    this.#erasedAt = new Map(
      [...metadata.column('erasedAt').entries()].filter(([, position]) => position > 0),
    );
    this.changedAt = Math.max(this.last, ...this.#erasedAt.values());
    this.groups = {
      events: words('events'),
      runs: words('runs'),
      firstRow: words('firstRow'),
      lastRow: words('lastRow'),
      lastRunOffset: words('lastOrigin'),
      largestBody: words('largestBody'),
    };
    this.#deletedFrom = new Uint32Array(this.groupCount);
    this.events = this.offsets.length;
    this.runs = this.groups.runs.reduce((sum, count) => sum + count, 0);
  }

  get groupCount(): number {
    return this.groups.events.length;
  }

  /** The memory that it takes. */
  get bytes(): number {
    const { offsets, keys, groupCount } = this;
    return (
      8000 +
      offsets.length * 6 +
      keys.count * 8 +
      this.#commitRows.length * 12 +
      groupCount * 28 +
      this.#chunkBytes
    );
  }

  get hasChunks(): boolean {
    return this.cutRuns.size > 0;
  }

  /** Whether it holds something that a tombstone erases, present or not. */
  holdsAnyOf({ runs, runlessThrough, runless = [] }: Erased): boolean {
    const holds = (position: number) => this.rowAt(position) >= 0;
    if (runs.some((firstPosition) => this.cutRuns.has(firstPosition) || holds(firstPosition))) return true;
    const isExpired = ({ run, first }: Chunk) => run === 0 && first <= runlessThrough;
    return this.cutRuns.has(0) && (this.summary.chunks?.some(isExpired) || runless.some(holds));
  }

  /** Whether a group is present, now or at an epoch of the cold index. */
  has(group: number, epoch = Infinity): boolean {
    const from = this.#deletedFrom[group] as number;
    return from === 0 || epoch < from;
  }

  erasedAt(group: number): number {
    return this.#erasedAt.get(group) ?? 0;
  }

  markDeleted(group: number, epoch: number): void {
    this.#deletedFrom[group] = this.lastDeletionEpoch = epoch;
    this.events -= this.groups.events[group] as number;
    this.runs -= this.groups.runs[group] as number;
  }

  positionOf(row: number): number {
    return this.first + (this.offsets[row] as number);
  }

  /** The row of the event at a position, present or not; -1 if it has none. */
  rowAt(position: number): number {
    if (position < this.first || position > this.last) return -1;
    const row = this.#rowUpTo(position);
    return this.positionOf(row) === position ? row : -1;
  }

  /** The positions of its nearest events before and after one; 0 for none, and for both if it lies outside. */
  around(position: number): Bounds {
    if (position <= this.first || position >= this.last) return [0, 0];
    return [this.positionOf(this.#rowUpTo(position - 1)), this.positionOf(this.#rowUpTo(position) + 1)];
  }

  /** The row of the last present event at or before a position; -1 if there is none. */
  presentRowUpTo(position: number): number {
    let row = this.#rowUpTo(position);
    while (row >= 0 && !this.has(this.groupOfRow[row] as number)) row--;
    return row;
  }

  receivedAtOf(row: number): number {
    const rows = this.#commitRows;
    return this.#receivedAt[firstIndex(rows.length, (at) => (rows[at] as number) > row) - 1] as number;
  }

  /** The positions of a group's first and last event. */
  boundsOf(group: number): Bounds {
    const { firstRow, lastRow } = this.groups;
    return [this.positionOf(firstRow[group] as number), this.positionOf(lastRow[group] as number)];
  }

  /** In log order. */
  positionsOf(group: number): number[] {
    const { groupOfRow, groups } = this;
    const positions: number[] = [];
    for (let row = groups.firstRow[group] as number; row <= (groups.lastRow[group] as number); row++)
      if (groupOfRow[row] === group) positions.push(this.positionOf(row));
    return positions;
  }

  /** The positions of each group, present or not. */
  allPositions(): number[][] {
    const groups = Array.from(this.groups.events, (): number[] => []);
    for (let row = 0; row < this.offsets.length; row++)
      groups[this.groupOfRow[row] as number]?.push(this.positionOf(row));
    return groups;
  }

  #rowUpTo(position: number): number {
    const { offsets } = this;
    const offset = position - this.first;
    return firstIndex(offsets.length, (row) => (offsets[row] as number) > offset) - 1;
  }
}
