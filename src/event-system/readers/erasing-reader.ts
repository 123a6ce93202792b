import { now } from '../../core/time.js';
import type { RunGroup } from '../cold/index-segment.js';
import type { Parts } from '../cold/parts.js';
import type { BodyRef, EventRecord } from '../header.js';
import { listed } from '../hot/runs/table-run.js';
import type { Tables } from '../hot/tables.js';
import type { ListedRun } from '../part/listed-run.js';
import { scanSource } from '../part/run-source.js';
import type { Status } from '../part/status.js';
import { RunMatcher } from '../query/run-matcher.js';
import type { Task } from '../task.js';

export interface ErasableRun {
  id: string;
  eventCount: number;
  /** The position of its first event. */
  firstPosition: number;
  /** The position of its last, scores aside. */
  lastHeard: number;
}

export interface RunToErase extends ErasableRun {
  /** False too for a run that is paused, has fallen silent or has yet to arrive. */
  hasEnded: boolean;
  delegates: ErasableRun[];
}

const SLICE_RUNS = 4096;
const ENDED: readonly Status[] = ['SUCCEEDED', 'FAILED', 'CANCELLED'];

const describe = ({ id, eventCount, firstPosition, lastHeard }: ListedRun): ErasableRun => ({
  id,
  eventCount,
  firstPosition,
  lastHeard,
});

/** What erasing and retention need to know. */
export class ErasingReader {
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** It also reads what erasing the run would reload, so it fails where applying the tombstone would. */
  *run(id: string): Task<RunToErase | null> {
    const parts = this.#parts;
    for (const group of parts.groupsOfRun(id))
      if (group.segment.groups.runs[group.index] !== 1) yield* parts.loader.group(group);
    const run = yield* parts.run(id);
    if (!run) {
      const awaited = parts.hotRun(id);
      return awaited ? { ...describe(listed(parts.tables, awaited)), hasEnded: false, delegates: [] } : null;
    }
    const updating = run.update();
    if (updating) yield* updating;
    // It may have been erased or evicted during that.
    if (run.isDropped) return yield* this.run(id);
    const hasEnded = ENDED.includes(run.statusAt(now()));
    return { ...describe(run), hasEnded, delegates: run.children.map(describe) };
  }

  /** How many runs have scores that wait for them. */
  get awaitedCount(): number {
    return this.#parts.tables.awaited.size;
  }

  /** The events that name this one as their parent, unless it is stored. */
  *awaiting(id: string): Task<EventRecord[]> {
    const all: Tables[] = [];
    for (const tables of this.#parts.tablesNaming(id)) all.push(yield* tables);
    if (all.some(({ events }) => events.find(id))) return [];
    return all.flatMap((tables) => {
      const row = tables.events.ids.find(id);
      return row ? tables.events.childrenOf(row).map((child) => tables.record(child)) : [];
    });
  }

  /** About `limit` of the runs that have had nothing but scores after a position, the oldest parts' first. */
  *expired(through: number, limit: number): Task<ErasableRun[]> {
    const parts = this.#parts;
    const { tables } = parts;
    const found: ErasableRun[] = [];
    const add = (run: ListedRun) => run.lastHeard > through || found.push(describe(run)) < limit;
    if (parts.cold.segments.some(({ summary }) => summary.firstEnd <= through)) {
      const snapshot = yield* parts.runSnapshot();
      const segments = snapshot.segments.filter(({ summary }) => summary.firstEnd <= through);
      for (const segment of segments.sort((a, b) => a.first - b.first))
        if (!(yield* scanSource(yield* snapshot.partOf(segment).runs(), new RunMatcher(parts, {}), add)))
          break;
    }
    let looked = 0;
    for (const run of tables.runs.values()) {
      if (found.length >= limit) break;
      if (run.id !== null && run.firstPosition <= through && !run.isEvicted) add(listed(tables, run));
      if (++looked % SLICE_RUNS === 0) yield;
    }
    return found.sort((a, b) => a.firstPosition - b.firstPosition);
  }

  /** Whether a run is known to have been there since a position. */
  hasHadRunSince(id: string, position: number): boolean {
    const hot = this.#parts.hotRun(id);
    if (hot) return hot.firstPosition <= position;
    const groups = this.#parts.groupsOfRun(id);
    const began = ({ segment, index }: RunGroup) =>
      segment.first + (segment.groups.lastRunOffset[index] as number);
    return groups.length > 0 && groups.every((group) => began(group) <= position);
  }

  /** The positions of the first events without a run after one position and up to another. */
  runless(after: number, through: number, limit: number): number[] {
    if (limit <= 0) return [];
    const { tables } = this.#parts;
    const run = tables.runs.get(null);
    const rows = run?.byPosition.slice({ time: 0, position: after }, tables.events.byPosition, limit) ?? [];
    let found = rows.map((row) => tables.events.position.get(row));
    const chunks = [...(tables.chunks.get(0)?.all ?? [])].filter(
      ({ first, last }) => last > after && first <= through,
    );
    for (const { first } of chunks.sort((a, b) => a.first - b.first)) {
      if (first > (found[limit - 1] ?? Infinity)) break;
      const { segment, index } = this.#parts.cold.groupAt(first) as RunGroup;
      const later = segment.positionsOf(index).filter((position) => position > after);
      found = found
        .concat(later)
        .sort((a, b) => a - b)
        .slice(0, limit);
    }
    return found.filter((position) => position <= through);
  }

  /** Whether there is an event at a position. */
  holds(position: number): boolean {
    return this.#parts.holds(position);
  }

  /** Frees the memory of erased runs, which until then are only hidden. */
  clear(): Task<void> {
    return this.#parts.tables.dropped.clearAll();
  }

  /** How many events {@link takeCleared} would give. */
  get clearedCount(): number {
    return this.#parts.tables.dropped.count;
  }

  /** About `limit` of the events in the chunks of erased runs. They must leave the log before those of {@link takeCleared}. */
  takeErasedChunks(limit: number): BodyRef[] {
    return this.#parts.chunkMoves.takeErased(limit);
  }

  /** Where the events were that have been cleared since the last call. A run's first comes after its others. */
  takeCleared(): BodyRef[] {
    return this.#parts.tables.dropped.take();
  }
}
