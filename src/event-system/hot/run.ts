import { RULE_MATCHED } from '../../events/roles.js';
import { RowList } from '../columns/row-list.js';
import type { Chunk } from '../part/chunk.js';
import { type Conflict, NO_CONFLICTS } from '../part/conflicts.js';
import type { LabelEntry, Labels } from '../part/labels.js';
import { NO_LABELS } from '../part/labels.js';
import type { ListedRun } from '../part/listed-run.js';
import type { RunChunks } from './chunks/run-chunks.js';
import type { Seams } from './chunks/seams.js';
import type { EventTable } from './event-table.js';
import type { RunControl } from './runs/run-control.js';
import type { SpanPass } from './spans/span-pass.js';

/** A run that has received nothing for this many microseconds is taken to have stopped. */
export const SILENCE = 3600 * 1e6;

/** Whether something was in the cold index at an epoch, given the epochs at which it was evicted and reloaded in turn. */
export function wasEvictedAt(moves: readonly number[] | null | undefined, epoch: number): boolean {
  return moves != null && moves.filter((move) => move <= epoch).length % 2 === 1;
}

/** The events that share a run id. Those without one form a run too, with the id null, which no query lists. */
export class Run {
  readonly byTime = new RowList();
  /** Its first and last event in time, and its last in the log. Annotations, such as scores, are not its work, and do not count here. */
  first = 0;
  last = 0;
  lastHeard = 0;
  /** The position of its first event that is no annotation; 0 while there are only annotations, which wait for it. */
  arrivedAt = 0;
  /** The rows of its scores. */
  scores: number[] | null = null;
  /** How many of its events are `rule_matched`. */
  ruleMatches = 0;
  /** Null unless it has a lease, has paused, or has been asked something. */
  control: RunControl | null = null;
  /** The labels that its own events give, and the row of the event that gave each. */
  ownLabels: Labels = NO_LABELS;
  labelRows: number[] | null = null;
  /** The position from which each of them has had its value; null if that is its first event's for all. */
  labelsSince: number[] | null = null;
  /** Own labels whose place an earlier event took when it arrived, the latest last. */
  formerLabels: LabelEntry[] | null = null;
  /** The keys of its own labels, and of its thread, for which its events give more than one value. */
  conflicts: readonly Conflict[] = NO_CONFLICTS;
  /** The earliest event that names a thread, and every thread that was the run's as its events arrived. */
  threadRow = 0;
  threads: string[] | null = null;
  /** The position from which it has been in its thread. */
  threadSince = 0;
  /** The first event in the log that names a thread. Unlike `threadRow`, it never changes. */
  firstThreadRow = 0;
  /** The last position at which it got an event that an earlier event of another run names as its parent. */
  adoptedAt = 0;
  /** The position at which one of its spans was first linked to another run, or 0. */
  linkedAt = 0;
  /** Whether it has no spans but agents. */
  hasOnlyAgents = true;
  /** Every flag that one of its events has. */
  flags = 0;
  /** Whether some of its spans come from a trace, and whether some do not. */
  traced = false;
  untraced = false;
  /** When its monotonic clock read zero. */
  clockZero: number | null = null;
  /** The row of the event that told that. */
  clockRow = 0;
  /** The row of the event that ends it as an AG-UI run, or 0. */
  agUiEnd = 0;
  /** Runs that have an event whose parent is here, and do not only follow this one. Each has only one of its `delegators` as its parent run. */
  delegates: Set<Run> | null = null;
  /** The runs that have this one among their `delegates`. */
  delegators: Run[] | null = null;
  /** The rows of tool calls that have no result yet, by call. */
  unanswered: Map<number, number[]> | null = null;
  /** How many more of its events start a span than end one. */
  startsOverEnds = 0;
  /** Whether a link joins one of its events to one without a run. */
  linkedToRunless = false;
  /** Set once this object's rows are given up, because the run was erased or because the cold index has it now. */
  isDropped = false;
  /** Set only if the run no longer exists. */
  erased = false;
  /** The epochs at which it was evicted and reloaded, in turn. So it is evicted while their number is odd. */
  moves: number[] | null = null;
  /** Whether it is being reloaded, so that its rows must stay. */
  isReloading = false;
  /** Its old events that have left memory; null if none have. */
  chunks: RunChunks | null = null;
  /** How many more of its chunks the cold index answers for, which still have their rows. */
  leavingChunks = 0;
  /** Once it has been cut, what its timeline had found by then. The events that are left could not show that. */
  judged: { longSince: number; judgedAt: Map<number, number> } | null = null;
  /** In the tables of some chunks, what they say of the events that are not there. */
  chunkSeams: Seams | null = null;
  /** Kept by `listed` in table-run.ts. */
  listed: ListedRun | undefined;

  /** The position at which an erasure last changed it, which its events cannot show; 0 if none has. */
  lastErasure = 0;
  /** The position at which it, or a link to its parent, last changed; and its neighbours in that order. */
  changedAt = 0;
  changedBefore: Run | null = null;
  changedAfter: Run | null = null;

  /** Whether its spans take account of all its events. */
  upToDate = false;
  /** How far its spans have been worked out; null if that must begin afresh. */
  pass: SpanPass | null = null;
  /** Counts the times that an event changed what had been worked out before it. What is cached holds until then. */
  revisions = 0;
  /** See `PassRun`. */
  unchangedThrough = 0;
  /** Its agents, in order of appearance. Valid while it is up to date. */
  agents: number[] = [];

  /** Its parent run, and its labels with those that it inherits. Valid while the run index has it current. */
  parent: Run | null = null;
  labels: Labels = NO_LABELS;

  /** Needed only once an event has come out of time order. */
  #byPosition: RowList | null = null;

  /**
   * @param root The row in the span table that holds its top spans and totals. It also identifies the run.
   * @param row Its row in the run index.
   * @param firstPosition The position of its first event.
   */
  constructor(
    readonly id: string | null,
    readonly root: number,
    readonly row: number,
    readonly firstPosition: number,
  ) {}

  /** Whether queries know it as a run. They do not know the run with the id null, nor one that has yet to arrive. */
  get isListed(): boolean {
    return this.id !== null && this.arrivedAt !== 0;
  }

  /** Whether the cold index answers for it. Its rows stay a little longer, for the tasks that are reading them. */
  get isEvicted(): boolean {
    return this.moves !== null && this.moves.length % 2 === 1;
  }

  /** Whether the cold index answers for some of its events, while it is in memory itself. */
  get isCut(): boolean {
    return this.chunks !== null || this.leavingChunks > 0;
  }

  /** Whether a link may join it to another run, or to events without one. */
  get isLinked(): boolean {
    return this.linkedToRunless || this.delegates !== null || this.delegators !== null;
  }

  get seams(): Seams | null {
    return this.chunkSeams ?? this.chunks?.overview.seams ?? null;
  }

  /** Until an event comes out of time order, this is `byTime` itself. Whoever keeps it must check that it still is. */
  get byPosition(): RowList {
    return this.#byPosition ?? this.byTime;
  }

  add(row: number, events: EventTable): void {
    const { compare } = events.byTime;
    if (!this.#byPosition && this.byTime.size > 0 && compare(this.byTime.last, row) > 0) {
      this.#byPosition = RowList.of(this.byTime.toArray());
    }
    this.#byPosition?.push(row);
    this.byTime.insert(row, events.byTime);
    if (events.isAnnotation(row) && this.id !== null) {
      if (events.typeOf(row) === RULE_MATCHED) this.ruleMatches++;
      if (events.isScore(row)) {
        this.scores ??= [];
        this.scores.push(row);
      }
      // Until the run arrives, they expire by the last of them.
      if (this.arrivedAt === 0) this.lastHeard = row;
      return;
    }
    this.arrivedAt ||= events.position.get(row);
    const thread = this.id === null ? null : events.names.text(events.threadOf(row));
    if (thread !== null && (this.threadRow === 0 || compare(row, this.threadRow) < 0))
      this.#noteThread(row, thread, events);
    if (this.first === 0 || compare(row, this.first) < 0) this.first = row;
    if (this.last === 0 || compare(row, this.last) > 0) this.last = row;
    this.lastHeard = row;
  }

  /** Takes note of what one of its chunks says of the run as a whole. */
  noteChunk({ flags, longSince, judgedAt }: Chunk): void {
    this.flags |= flags;
    this.judged ??= { longSince, judgedAt: new Map() };
    for (let at = 0; at < judgedAt.length; at += 2)
      this.judged.judgedAt.set(judgedAt[at] as number, judgedAt[at + 1] as number);
  }

  /** Takes back an event of a chunk. None of those is the first or last in anything. */
  restore(row: number, events: EventTable): void {
    this.#byPosition ??= RowList.of(this.byTime.toArray());
    this.#byPosition.insert(row, events.byPosition);
    this.byTime.insert(row, events.byTime);
  }

  /** @param rows In log order. */
  removeAll(rows: readonly number[], events: EventTable): void {
    this.#byPosition?.removeAll(rows, events.byPosition);
    this.byTime.removeAll(this.#byPosition ? rows.toSorted(events.byTime.compare) : rows, events.byTime);
  }

  #noteThread(row: number, thread: string, events: EventTable): void {
    if (events.threadOf(row) !== events.threadOf(this.threadRow)) this.threadSince = events.position.get(row);
    this.threadRow = row;
    this.firstThreadRow ||= row;
    if (!this.threads?.includes(thread)) this.threads = this.threads?.concat(thread) ?? [thread];
  }
}
