import { cutRun, type PlannedChunk } from '../../hot/chunks/cut-run.js';
import type { LoadedPart } from '../../hot/loaded-part.js';
import type { Run } from '../../hot/run.js';
import { groupOf } from '../../hot/runs/delegation.js';
import { type ChunkSizes, isLongRun } from '../../part/chunk.js';
import type { Task } from '../../task.js';
import type { Choice } from '../segment-writer.js';

const SLICE_RUNS = 1024;
/** A run that is cut stays in memory for good, with all that is linked to it. So that may have only this share of its events. */
const LINKED_SHARE = 1 / 8;

/** Which events may leave: those after one position and before another. */
export interface Window {
  after: number;
  before: number;
}

/** Chooses the chunks in which events without a run, and the old events of long runs, leave memory. */
export class ChunkChoice {
  /** How many of each run's old events its last cut has left. They are not looked at again for their own sake. */
  readonly #kept = new WeakMap<Run, number>();

  constructor(
    private readonly hot: LoadedPart,
    private readonly sizes: ChunkSizes,
  ) {}

  /**
   * Plans segments of about `events` events; none if too few events are ready for one.
   * @param mostGroups How many chunks a segment may have.
   */
  *choose(events: number, window: Window, mostGroups: number): Task<Choice[]> {
    const { tables } = this.hot;
    const ready = new Map<Run, number>();
    let looked = 0;
    for (const run of tables.runs.values()) {
      if (++looked % SLICE_RUNS === 0) yield;
      const old = this.#mayCut(run) ? this.#oldEvents(run, window) : 0;
      const kept = Math.min(old, this.#kept.get(run) ?? 0);
      if (old - kept > kept / 4) ready.set(run, old);
    }
    const count = [...ready].reduce(
      (sum, [run, old]) => sum + Math.max(0, old - (this.#kept.get(run) ?? 0)),
      0,
    );
    if (count < events) return [];

    const isOld = (position: number) => position > window.after && position < window.before;
    const planned: PlannedChunk[] = [];
    for (const [run, old] of ready) {
      const chunks = yield* cutRun(this.hot, run, { isOld, chunkEvents: this.sizes.chunkEvents });
      this.#kept.set(run, old - chunks.reduce((sum, { positions }) => sum + positions.length, 0));
      for (const chunk of chunks) planned.push(chunk);
    }
    return inSegments(planned, events, mostGroups, tables.head);
  }

  #mayCut(run: Run): boolean {
    const { head, events } = this.hot.tables;
    const { size } = run.byTime;
    // A start has yet to read all that the run's chunks have left.
    if (run.leavingChunks > 0 || (run.chunks?.overview.asOf ?? 0) > head) return false;
    if (run.id === null || run.chunks) return true;
    const isLong =
      run.judged || isLongRun(this.sizes, size, events.position.get(run.byPosition.last) - run.firstPosition);
    if (!isLong || run.isEvicted || !run.isListed) return false;
    const linked = [...groupOf(run)].reduce((sum, each) => sum + each.byTime.size, -size);
    return linked <= size * LINKED_SHARE;
  }

  #oldEvents({ byPosition }: Run, { before }: Window): number {
    const from = { time: 0, position: before - 1 };
    return byPosition.size - byPosition.slice(from, this.hot.tables.events.byPosition, Infinity).length;
  }
}

/** The rest that would make a small segment goes into the last. */
function inSegments(planned: PlannedChunk[], events: number, mostGroups: number, asOf: number): Choice[] {
  const choices: Choice[] = [];
  let left = planned.reduce((sum, { positions }) => sum + positions.length, 0);
  let size = 0;
  for (const { chunk, positions } of planned) {
    let groups = choices.at(-1)?.groups;
    if (!groups || groups.length === mostGroups || (size >= events && left >= events / 2)) {
      [groups, size] = [[], 0];
      choices.push({ groups, asOf });
    }
    groups.push({ positions, erasedAt: 0, chunk });
    size += positions.length;
    left -= positions.length;
  }
  return choices;
}
