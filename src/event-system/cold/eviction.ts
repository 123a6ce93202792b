import { PositionSet } from '../../core/position-set.js';
import { now } from '../../core/time.js';
import type { Run } from '../hot/run.js';
import { groupOf } from '../hot/runs/delegation.js';
import { runningUntil, silentAt } from '../hot/runs/run-status.js';
import { RUNNING } from '../hot/spans/span-table.js';
import type { Tables } from '../hot/tables.js';
import type { Task } from '../task.js';
import type { ColumnSetName } from './archive.js';
import { ChunkChoice } from './chunks/chunk-choice.js';
import { ChunkContext } from './chunks/chunk-context.js';
import { earlierCuts, isSameGroup } from './chunks/other-cuts.js';
import { chunkOf, type IndexSegment, type MetadataContent } from './index-segment.js';
import type { Parts } from './parts.js';
import type { SegmentSource } from './segment-content.js';
import { readGroups } from './segment-content.js';
import type { Choice } from './segment-writer.js';
import { writeColumnSets, writeMetadata } from './segment-writer.js';

/** A group's number must fit a key's tag. */
export const MOST_GROUPS = 8192;
/** A group leaves memory in one step, so one of more runs than this stays. */
const MOST_RUNS = 2048;
/** A segment stores positions as 32-bit offsets from its first. */
const MOST_POSITIONS = 2 ** 32 - 1;
/** Another server's clock may be this far behind, in microseconds. */
const MARGIN = 60 * 1e6;
/** A larger group waits longer in proportion. */
const LARGE_EVENTS = 16_384;
/** An event waits for this share of a group's quiet before it leaves in a chunk. All that stays is passed over anew with each cut. */
const CHUNK_QUIET = 1 / 4;
const SLICE_RUNS = 64;
/** Rows are freed once there are this many. */
const FREED_TOGETHER = 400;

export type IndexSegmentContent = MetadataContent & Record<ColumnSetName, Buffer>;

const eventsIn = (runs: Iterable<Run>) => [...runs].reduce((sum, run) => sum + run.byTime.size, 0);

function lastPositionIn({ events }: Tables, runs: Iterable<Run>): number {
  return [...runs].reduce((last, run) => Math.max(last, events.position.get(run.byPosition.last)), 0);
}

/** Whether time alone can no longer change a run or one of its spans. It must be up to date. */
function isSettled(tables: Tables, run: Run): boolean {
  const { spans } = tables;
  const time = now() - MARGIN;
  if (runningUntil(tables, run) > time) return false;
  if (silentAt(tables, run) <= time) return true;
  return spans.descendantsOf(run.root).every((span) => spans.status.get(span) !== RUNNING);
}

/** Evicts finished run groups from memory: chooses them, writes their segment, and frees their rows. */
export class Eviction {
  /** The groups that have gone to the cold index but still have rows, each with the epoch at which it went. */
  readonly #leaving = new Map<Set<Run>, number>();

  #chunkChoice: ChunkChoice | undefined;

  /**
   * @param beforeRelease Runs while the evicted runs still have their rows.
   * @param recall Reloads the groups that have events at some positions.
   */
  constructor(
    private readonly parts: Parts,
    private readonly beforeRelease: () => Task<void>,
    private readonly recall: (positions: number[]) => Task<void>,
  ) {}

  get segments(): readonly IndexSegment[] {
    return this.parts.cold.segments;
  }

  /**
   * Fills the empty cold index of a read model that has applied nothing yet. Where two segments have one event, the later
   * one counts. Returns the positions that it holds; all other entries of the log have yet to be applied.
   */
  *start(segments: readonly IndexSegment[]): Task<PositionSet> {
    const { cold, chunkMoves } = this.parts;
    const held = new PositionSet(
      segments.reduce((first, segment) => Math.min(first, segment.first), segments[0]?.first ?? 0),
      segments.reduce((last, segment) => Math.max(last, segment.last), 0),
    );
    const latestFirst = segments.toSorted((a, b) => b.summary.asOf - a.summary.asOf);
    let heldFrom = Number.POSITIVE_INFINITY;
    /** The starts that later chunks lie in. They must be read from the log. */
    const anchors = new Set<number>();
    for (const segment of latestFirst) {
      for (const anchor of anchors) {
        const group = segment.groupOfRow[segment.rowAt(anchor)];
        if (group !== undefined && segment.has(group)) segment.markDeleted(group, cold.epoch);
      }
      for (let row = segment.offsets.length - 1; row >= 0 && segment.positionOf(row) >= heldFrom; row--) {
        const group = segment.groupOfRow[row] as number;
        if (held.has(segment.positionOf(row)) && segment.has(group)) segment.markDeleted(group, cold.epoch);
      }
      const isPresent = (_: number, row: number) => segment.has(segment.groupOfRow[row] as number);
      held.addAll(
        segment.first,
        segment.lastDeletionEpoch ? segment.offsets.filter(isPresent) : segment.offsets,
      );
      heldFrom = Math.min(heldFrom, segment.first);
      for (const chunk of segment.summary.chunks?.filter((_, group) => segment.has(group)) ?? []) {
        chunkMoves.add(chunk);
        for (const { start } of chunk.anchors) anchors.add(start);
      }
      yield;
    }
    yield* cold.learnKeys(segments);
    cold.set(latestFirst.reverse());
    return held;
  }

  /**
   * Chooses what the next segments hold: finished groups, or else chunks. None if fewer than `events` events are ready.
   * @param quiet For how many positions a group must have had no event. A large one waits longer, as it is slow to
   * reload.
   * @param after Runs that began at or before this position are passed over.
   */
  *choose(events: number, quiet: number, after: number): Task<Choice[]> {
    const { tables, hot, loader } = this.parts;
    if (tables.indexes.all.size < events) return [];
    // The last event stays, so that a start always finds the head and the time of the last commit.
    const latest = tables.events.position.get(tables.indexes.all.last);
    const groups = yield* this.#chooseGroups(events, quiet, after, latest);
    if (groups.length > 0) return groups;
    this.#chunkChoice ??= new ChunkChoice(hot, loader.archive.sizes);
    const window = {
      after: Math.max(after, latest - MOST_POSITIONS),
      before: latest - Math.floor(quiet * CHUNK_QUIET),
    };
    return yield* this.#chunkChoice.choose(events, window, MOST_GROUPS);
  }

  /**
   * The oldest finished groups, until they have `events` events in all. Those that began long before the rest get a
   * segment of their own, or every segment would reach far back and no scan could skip any.
   */
  *#chooseGroups(events: number, quiet: number, after: number, latest: number): Task<Choice[]> {
    const { tables, cold } = this.parts;
    const asOf = tables.head;
    const seen = new Set<Run>();
    const groups: Choice['groups'] = [];
    let [count, looked] = [0, 0];
    for (const first of tables.runs.values()) {
      if (++looked % SLICE_RUNS === 0) yield;
      if (first.id === null || first.isEvicted || seen.has(first) || first.firstPosition >= latest - quiet)
        continue;
      const group = [...groupOf(first)];
      for (const run of group) seen.add(run);
      const isQuiet = () => {
        const last = lastPositionIn(tables, groupOf(first));
        return !first.isDropped && last < latest - quiet * Math.max(1, eventsIn(group) / LARGE_EVENTS);
      };
      const mayGo = (run: Run) =>
        run.isListed &&
        !run.linkedToRunless &&
        !run.isCut &&
        run.firstPosition > Math.max(after, asOf - MOST_POSITIONS);
      if (group.length > MOST_RUNS || !group.every(mayGo) || !isQuiet()) continue;
      for (const run of group) yield* tables.updater.updateInSlices(run);
      if (!isQuiet() || groupOf(first).size !== group.length) continue;
      if (!group.every((run) => mayGo(run) && isSettled(tables, run))) continue;
      const positions = group.flatMap((run) =>
        run.byPosition.toArray().map((row) => tables.events.position.get(row)),
      );
      count += positions.length;
      const erasedAt = Math.max(...group.map((run) => run.lastErasure));
      if (groups.push({ positions, erasedAt }) < MOST_GROUPS && count < events) continue;
      const isOld = ({ positions: [position] }: (typeof groups)[number]) =>
        (position as number) < cold.last - 4 * events;
      return [groups.filter(isOld), groups.filter((each) => !isOld(each))]
        .filter(({ length }) => length > 0)
        .map((some) => ({ groups: some, asOf }));
    }
    return [];
  }

  /** The present groups of some segments, to be written anew as one. */
  chooseAgain(segments: readonly IndexSegment[]): Choice {
    const groups = segments.flatMap((segment) =>
      segment
        .allPositions()
        .flatMap((positions, group) =>
          segment.has(group)
            ? { positions, erasedAt: segment.erasedAt(group), chunk: segment.summary.chunks?.[group] }
            : [],
        ),
    );
    return { groups, asOf: this.parts.tables.head };
  }

  /** Null if one of its events has been erased meanwhile. */
  *write(choice: Choice, clock: number[]): Task<IndexSegmentContent | null> {
    const content = yield* this.#read(choice);
    return (
      content && {
        ...(yield* writeMetadata(content, choice, clock)),
        ...(yield* writeColumnSets(content, this.parts)),
      }
    );
  }

  /** The same for a segment that is not stored, whose columns are worked out from the log if they are needed. */
  *writeMetadata(choice: Choice, clock: number[]): Task<MetadataContent | null> {
    const content = yield* this.#read(choice);
    return content && (yield* writeMetadata(content, choice, clock));
  }

  *#read({ groups }: Choice): Task<SegmentSource | null> {
    const { loader, tables } = this.parts;
    const positions = groups.flatMap((group) => group.positions);
    const chunks = groups.flatMap(({ chunk }) => chunk ?? []);
    const context = chunks.length > 0 ? new ChunkContext(this.parts, chunks).without(positions) : undefined;
    const content = yield* readGroups(loader.archive, positions, tables.prices, context);
    return content.rows.includes(0) ? null : content;
  }

  /**
   * Puts a new segment in the cold index, whichever server wrote it. It takes over each group that has not changed since.
   * The read model must have reached its `asOf`. Call the function that this returns between two entries of the log.
   * That gives the epoch for {@link release}.
   */
  *adopt(segment: IndexSegment): Task<() => number> {
    yield* this.recall(yield* earlierCuts(this.parts, segment));
    yield* this.parts.cold.learnKeys([segment]);
    return () => this.#takeOver(segment);
  }

  #takeOver(segment: IndexSegment): number {
    const { parts } = this;
    const { cold, tables, evicted } = parts;
    const epoch = ++cold.epoch;
    let positions: number[][] | undefined;
    for (const [index, events] of segment.groups.events.entries()) {
      const [first, last] = segment.boundsOf(index);
      const earlier = cold.groupAt(first);
      const chunk = chunkOf({ segment, index });
      const row = earlier || chunk ? 0 : tables.rowAt(first);
      const hot = row ? groupOf(tables.runOf(row)) : undefined;
      const isFree = ({ linkedToRunless, isEvicted, isCut }: Run) => !linkedToRunless && !isEvicted && !isCut;
      if (earlier && isSameGroup(earlier, { segment, index })) {
        earlier.segment.markDeleted(earlier.index, epoch);
        parts.loader.forget(earlier);
      } else if (
        hot &&
        eventsIn(hot) === events &&
        lastPositionIn(tables, hot) === last &&
        [...hot].every(isFree)
      ) {
        for (const run of hot) run.moves = [...(run.moves ?? []), epoch];
        evicted.runs += hot.size;
        evicted.events += events;
        this.#leaving.set(hot, epoch);
      } else if (!chunk || !parts.chunkMoves.takeOver(chunk, segment.positionsOf(index), epoch)) {
        segment.markDeleted(index, epoch);
        positions ??= segment.allPositions();
        segment.needsPurge ||= !positions[index]?.every((position) => parts.holds(position));
      }
    }
    cold.set([...cold.segments, segment]);
    return epoch;
  }

  /** Removes a segment from the cold index, once all its groups have been deleted from it. */
  retire(segment: IndexSegment): void {
    const { cold, loader } = this.parts;
    cold.set(cold.segments.filter((each) => each !== segment));
    loader.forgetColumns(segment);
  }

  /** Frees the memory of the groups that went up to an epoch. No task that began before it may be running. */
  *release(epoch: number): Task<void> {
    const { tables, evicted, hot } = this.parts;
    yield* this.beforeRelease();
    yield* this.parts.chunkMoves.release(epoch);
    let dropped = 0;
    for (const [group, leftAt] of this.#leaving) {
      if (leftAt > epoch) break;
      this.#leaving.delete(group);
      // It may have been reloaded since.
      if (![...group].every((run) => run.moves?.at(-1) === leftAt && !run.isReloading)) continue;
      evicted.runs -= group.size;
      const events = eventsIn(group);
      evicted.events -= events;
      for (const run of group) {
        hot.forget(run);
        tables.dropRun(run);
      }
      dropped += events;
      if (dropped < FREED_TOGETHER) continue;
      dropped = 0;
      yield* tables.dropped.clearAll();
    }
    yield* tables.dropped.clearAll();
  }
}
