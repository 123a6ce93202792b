import { EventailError } from '../../core/errors.js';
import type { BodyRef, Header } from '../header.js';
import type { Run } from '../hot/run.js';
import { groupOf } from '../hot/runs/delegation.js';
import { ANCESTORS } from '../hot/runs/run-change.js';
import { listed } from '../hot/runs/table-run.js';
import type { ErasedRun } from '../part/erased-run.js';
import { describeErased } from '../part/erased-run.js';
import type { ListedRun } from '../part/listed-run.js';
import type { Task } from '../task.js';
import { fetchHeaders } from './archive.js';
import { chunkOf, firstOf, type RunGroup } from './index-segment.js';
import type { Parts } from './parts.js';

const SLICE_EVENTS = 256;

/** Told of each run that has been reloaded, and of its state in the cold index. */
export type ReloadListener = (run: Run, was: ListedRun) => void;

/** A group as it was read from the cold index. */
export interface Fetched {
  group: RunGroup;
  /** Its runs as they were there. */
  before: ListedRun[];
  /** The first positions of those that are being erased. */
  named: number[];
  /** The events of the runs that are reloaded, and of those that are erased. */
  headers: Header[];
  erased: BodyRef[];
  /** The positions of those that another server has removed already. */
  missing: number[];
}

/** A group that has rows in the hot tables, and still counts as evicted. */
interface Staged extends Fetched {
  runs: Set<Run>;
  /** False if it still had its rows from before it was evicted. */
  isRestored: boolean;
}

/** The three steps of a reload: groups are fetched, staged in the hot tables, and then activated in one step. */
export class Staging {
  /**
   * The runs that were left out of their group's reload because they are erased, by first position, until their
   * tombstone is applied.
   */
  readonly erased = new Map<number, ErasedRun>();

  constructor(
    private readonly parts: Parts,
    private readonly onReload: ReloadListener,
  ) {}

  /**
   * Reads the groups' headers together. It changes nothing, and is the only step that can fail.
   * @param firstPositions Of the runs that are being erased. A group of only such runs is not read.
   */
  *fetch(groups: readonly RunGroup[], firstPositions: ReadonlySet<number>): Task<Fetched[]> {
    const all: Fetched[] = [];
    const toRead: [Fetched, positions: number[]][] = [];
    for (const group of groups) {
      const { segment, index } = group;
      const positions = segment.positionsOf(index);
      const named = positions.filter((position) => firstPositions.has(position));
      const before = segment.hasChunks ? [] : yield* this.#runsOf(group);
      const fetched: Fetched = { group, before, named, headers: [], erased: [], missing: [] };
      const bodyBytes = segment.groups.largestBody[index] as number;
      if (segment.hasChunks || named.length !== segment.groups.runs[index]) toRead.push([fetched, positions]);
      else fetched.erased = positions.map((position) => ({ position, bodyBytes }));
      if (all.push(fetched) % 64 === 0) yield;
    }
    const headers = yield* fetchHeaders(
      toRead.flatMap(([, positions]) => positions),
      (some) => this.parts.loader.archive.headers(some),
    );
    let next = 0;
    for (const [fetched, positions] of toRead) {
      const gone = new Set<string | null>();
      for (const position of positions) {
        const header = headers[next++];
        if (header && firstPositions.has(position)) gone.add(header.runId);
        if (header) (gone.has(header.runId) ? fetched.erased : fetched.headers).push(header);
        else fetched.missing.push(position);
      }
    }
    return all;
  }

  /** Returns the function that activates them. No entry that concerns them may be applied before that is called. */
  *stage(groups: readonly Fetched[]): Task<() => void> {
    const { tables, evicted } = this.parts;
    const staged: Staged[] = [];
    let sincePause = 0;
    for (const fetched of groups) {
      const { group, headers } = fetched;
      // A chunk is small, and its run is hot. So its rows are added as it is activated.
      if (group.segment.hasChunks) continue;
      const row = tables.rowAt(firstOf(group));
      if (row) {
        // Its rows have yet to be released. They stay, and an erasure finds them as any others.
        const runs = groupOf(tables.runOf(row));
        for (const run of runs) run.isReloading = true;
        staged.push({ ...fetched, runs, isRestored: false });
        continue;
      }
      const runs = new Set<Run>();
      const runIds = new Set(headers.map(({ runId }) => runId));
      for (let from = 0; from < headers.length; from += SLICE_EVENTS) {
        const [slice, known] = [headers.slice(from, from + SLICE_EVENTS), runs.size];
        tables.restore(slice, runIds);
        for (const { runId } of slice) runs.add(tables.runs.get(runId) as Run);
        evicted.runs += runs.size - known;
        evicted.events += slice.length;
        sincePause += slice.length;
        if (sincePause < SLICE_EVENTS) continue;
        sincePause = 0;
        yield;
      }
      staged.push({ ...fetched, runs, isRestored: true });
    }
    return () => {
      const epoch = ++this.parts.cold.epoch;
      for (const each of staged) this.#activate(each, epoch);
      for (const each of groups) if (each.group.segment.hasChunks) this.#activateChunk(each, epoch);
      const restored = staged.filter(({ isRestored }) => isRestored);
      tables.recentRuns.restore(restored.flatMap(({ runs }) => [...runs]));
      for (const each of restored) this.#announce(each);
    };
  }

  /** Only watches need these, so damage to other runs of the segment must not keep the log from being applied. */
  *#runsOf({ segment, index }: RunGroup): Task<ListedRun[]> {
    try {
      return (yield* this.parts.loader.columns(segment, 'runs')).runsOf(index);
    } catch (error) {
      if (error instanceof EventailError && error.code !== 'STORE_UNAVAILABLE') return [];
      throw error;
    }
  }

  #activate({ group, runs, isRestored }: Staged, epoch: number): void {
    const { cold, loader, evicted } = this.parts;
    // A new segment may have taken it over meanwhile.
    const present = group.segment.has(group.index) ? group : (cold.groupAt(firstOf(group)) as RunGroup);
    cold.markDeleted(present, epoch);
    loader.forget(present);
    const erasedAt = group.segment.erasedAt(group.index);
    for (const run of runs) {
      run.moves?.push(epoch);
      run.isReloading = false;
      evicted.runs--;
      evicted.events -= run.byTime.size;
      if (!isRestored) continue;
      run.lastErasure = erasedAt;
      run.changedAt = Math.max(run.changedAt, erasedAt);
    }
  }

  #activateChunk({ group, headers }: Fetched, epoch: number): void {
    const { cold, loader, chunkMoves } = this.parts;
    // A new segment may have taken it over meanwhile, or its run may have been erased.
    const present = cold.groupAt(firstOf(group));
    const chunk = present && chunkOf(present);
    if (!present || !chunk) return;
    cold.markDeleted(present, epoch);
    loader.forget(present);
    chunkMoves.restore(chunk, headers, epoch);
  }

  /** Tells the watches of the runs that were reloaded, and records those that were erased. */
  #announce({ runs, before, named, erased, missing }: Staged): void {
    const { tables } = this.parts;
    // A run's first event is removed last, so that the tombstone finds whatever is left after a crash.
    tables.dropped.addCleared(erased.reverse());
    const gone = new Set([...named, ...missing]);
    for (const run of describeErased(before.filter(({ firstPosition }) => gone.has(firstPosition))))
      this.erased.set(run.firstPosition, run);
    for (const was of before) {
      const run = tables.runs.get(was.id);
      if (run) this.onReload(run, was);
    }
    if (named.length > 0) this.#noteLosses(runs, before, gone);
  }

  /** Tells of the runs that have lost a parent or a delegate. The rest of their group is as it was. */
  #noteLosses(runs: ReadonlySet<Run>, before: readonly ListedRun[], gone: ReadonlySet<number>): void {
    const { tables } = this.parts;
    const known = new Map(before.map((was) => [was.firstPosition, was]));
    const isGone = (run: ListedRun | null) => run !== null && gone.has(run.firstPosition);
    for (const run of runs) {
      const was = known.get(run.firstPosition);
      // A span that has lost its parent may also change the status of a run that was not that one's delegate.
      if (!was || isGone(was.parent) || (run.traced && was.settledAt !== listed(tables, run).settledAt))
        tables.noteLoss(run);
      else if (was.children.some(isGone)) tables.noteLoss(run, ANCESTORS);
      else {
        // The cold index knows an erasure only for a whole group, so a watch that resumes gets all of it wherever it is.
        run.lastErasure = run.changedAt = tables.head;
        tables.recentRuns.note(run);
      }
    }
  }
}
