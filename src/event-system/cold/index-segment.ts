import { firstIndex } from '../../core/first-index.js';
import type { Bounds } from '../part/index-part.js';
import type { Inventory } from '../part/inventory.js';
import { Sheet } from './columns/column-set.js';
import { Keys } from './keys.js';

/** What a volume says of itself. Times are microseconds since 1970. */
export interface Summary {
  /** It holds its families whole, as they were when this position was the head. */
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
}

export type SpineColumn =
  /** For each event, in log order. An offset is from the volume's first position. */
  | 'offset'
  | 'family'
  /** For each commit, its first event and when it was received. */
  | 'commitRow'
  | 'receivedAt'
  /** For each family. */
  | 'events'
  | 'runs'
  | 'firstRow'
  | 'lastRow'
  | 'lastOrigin'
  | 'largestBody'
  /** The position of the last erasure that changed it after its last event, or 0. */
  | 'erasedAt';

/** A spine's columns, and its keys. */
export type SpineContent = Record<'spine' | 'keys', Buffer>;

/** Runs that links join, on the shelf. They come and go together. */
export interface Family {
  volume: Volume;
  index: number;
}

/** The position of a family's first event, which stays its own in any volume. */
export const firstOf = ({ volume, index }: Family): number => volume.boundsOf(index)[0];

export const eventsOf = ({ volume, index }: Family): number => volume.families.events[index] as number;

/**
 * Finished runs that have left memory. All that stays is this, its *spine*: where its events are in the log, and
 * hashes of its ids. Queries read its *sheets* of events, runs, spans, totals and streams, which are fetched when needed.
 * What it holds never changes, but a family that comes back into memory, or is erased, is marked absent.
 */
export class Volume {
  readonly summary: Summary;
  readonly first: number;
  readonly last: number;
  /** The last position at which one of its runs changed. */
  readonly changedAt: number;
  readonly keys: Keys;
  readonly offsets: Uint32Array;
  readonly familyOfRow: Uint16Array;
  readonly families: Record<
    'events' | 'runs' | 'firstRow' | 'lastRow' | 'lastOrigin' | 'largestBody',
    Uint32Array
  >;
  /** Of the families that are present. */
  events: number;
  runs: number;
  /** Whether it holds something of an erased run, and so must be written anew. */
  tainted = false;
  /** The last epoch at which a family became absent; 0 if none has. */
  wornAt = 0;
  /** The inventory of the families that were present at an epoch. */
  wornInventory: { epoch: number; inventory: Inventory } | undefined;
  /** For each family, the epoch from which it is absent, or 0. */
  readonly #absentFrom: Uint32Array;
  readonly #commitRows: Uint32Array;
  readonly #erasedAt: Map<number, number>;
  readonly #receivedAt: Float64Array;

  constructor(
    readonly id: number,
    content: SpineContent,
  ) {
    const spine = new Sheet<SpineColumn, Summary>(content.spine);
    const words = (name: SpineColumn) => spine.decode(name, Uint32Array);
    this.summary = spine.about;
    [this.first, this.last] = spine.about.positions;
    this.keys = new Keys(content.keys);
    this.offsets = words('offset');
    this.familyOfRow = spine.decode('family', Uint16Array);
    this.#commitRows = words('commitRow');
    this.#receivedAt = spine.column('receivedAt');
    this.#erasedAt = new Map([...spine.column('erasedAt').entries()].filter(([, position]) => position > 0));
    this.changedAt = Math.max(this.last, ...this.#erasedAt.values());
    this.families = {
      events: words('events'),
      runs: words('runs'),
      firstRow: words('firstRow'),
      lastRow: words('lastRow'),
      lastOrigin: words('lastOrigin'),
      largestBody: words('largestBody'),
    };
    this.#absentFrom = new Uint32Array(this.familyCount);
    this.events = this.offsets.length;
    this.runs = this.families.runs.reduce((sum, count) => sum + count, 0);
  }

  get familyCount(): number {
    return this.families.events.length;
  }

  /** The memory that it takes. */
  get bytes(): number {
    const { offsets, keys, familyCount } = this;
    return 8000 + offsets.length * 6 + keys.count * 8 + this.#commitRows.length * 12 + familyCount * 28;
  }

  /** Whether a family is present, now or at an epoch of the shelf. */
  has(family: number, epoch = Infinity): boolean {
    const from = this.#absentFrom[family] as number;
    return from === 0 || epoch < from;
  }

  erasedAt(family: number): number {
    return this.#erasedAt.get(family) ?? 0;
  }

  markAbsent(family: number, epoch: number): void {
    this.#absentFrom[family] = this.wornAt = epoch;
    this.events -= this.families.events[family] as number;
    this.runs -= this.families.runs[family] as number;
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
    while (row >= 0 && !this.has(this.familyOfRow[row] as number)) row--;
    return row;
  }

  receivedAtOf(row: number): number {
    const rows = this.#commitRows;
    return this.#receivedAt[firstIndex(rows.length, (at) => (rows[at] as number) > row) - 1] as number;
  }

  /** The positions of a family's first and last event. */
  boundsOf(family: number): Bounds {
    const { firstRow, lastRow } = this.families;
    return [this.positionOf(firstRow[family] as number), this.positionOf(lastRow[family] as number)];
  }

  /** In log order. */
  positionsOf(family: number): number[] {
    const { familyOfRow, families } = this;
    const positions: number[] = [];
    for (let row = families.firstRow[family] as number; row <= (families.lastRow[family] as number); row++)
      if (familyOfRow[row] === family) positions.push(this.positionOf(row));
    return positions;
  }

  /** The positions of each family, present or not. */
  allPositions(): number[][] {
    const families = Array.from(this.families.events, (): number[] => []);
    for (let row = 0; row < this.offsets.length; row++)
      families[this.familyOfRow[row] as number]?.push(this.positionOf(row));
    return families;
  }

  #rowUpTo(position: number): number {
    const { offsets } = this;
    const offset = position - this.first;
    return firstIndex(offsets.length, (row) => (offsets[row] as number) > offset) - 1;
  }
}
