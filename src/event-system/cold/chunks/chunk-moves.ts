import type { BodyRef, Header } from '../../header.js';
import { RunChunks } from '../../hot/chunks/run-chunks.js';
import type { Run } from '../../hot/run.js';
import type { Tables } from '../../hot/tables.js';
import { type Chunk, chunkRunKey } from '../../part/chunk.js';
import type { Task } from '../../task.js';
import type { ColdIndex } from '../cold-index.js';
import type { RunGroup } from '../index-segment.js';

/** A chunk that the cold index answers for, and that still has its rows. */
interface Leaving {
  chunk: Chunk;
  run: Run;
  rows: number[];
  epoch: number;
}

/** Moves chunks between the hot tables and the cold index. As a run group does, one keeps its rows for the tasks under way. */
export class ChunkMoves {
  /** By first position. */
  readonly #leaving = new Map<number, Leaving>();
  /** The chunks of erased runs, whose events have yet to be removed from the log. */
  readonly #erased: RunGroup[] = [];

  constructor(
    private readonly tables: Tables,
    private readonly cold: ColdIndex,
    private readonly evicted: { events: number },
  ) {}

  /** Whether the cold index answers for the event in a row, though its run is hot. */
  hasLeft(row: number): boolean {
    return (this.tables.rowMoves.get(row)?.length ?? 0) % 2 === 1;
  }

  /** The hot run that a chunk is of. At a start it may have yet to be read. */
  runOf({ runId, run: key }: Pick<Chunk, 'runId' | 'run'>): Run | undefined {
    const run = this.tables.runs.get(runId);
    return run && chunkRunKey(run) === key ? run : undefined;
  }

  /** Counts a chunk that has no rows towards its run. */
  add(chunk: Chunk): void {
    const chunks = this.tables.chunks.get(chunk.run) ?? new RunChunks();
    this.tables.chunks.set(chunk.run, chunks);
    chunks.add(chunk);
    const run = this.runOf(chunk);
    if (run) run.chunks = chunks;
    run?.noteChunk(chunk);
  }

  /** Lets the cold index answer for a chunk from an epoch on, unless it has changed. Returns whether it does. */
  takeOver(chunk: Chunk, positions: readonly number[], epoch: number): boolean {
    const run = this.runOf(chunk);
    const rows = positions.map((position) => this.tables.rowAt(position));
    if (!run || run.isEvicted || !this.#isUnchanged(chunk, run, rows)) return false;
    this.#noteMove(rows, epoch);
    this.#leaving.set(chunk.first, { chunk, run, rows, epoch });
    this.evicted.events += rows.length;
    run.leavingChunks++;
    return true;
  }

  /** Frees the rows of the chunks that went up to an epoch. No task that began before it may be running. */
  *release(epoch: number): Task<void> {
    const { tables } = this;
    for (const leaving of this.#leaving.values()) {
      if (leaving.epoch > epoch) return;
      const { chunk, run, rows } = leaving;
      // Its watchers know what the next pass will find, as far as the last one has come.
      const unchangedThrough = run.upToDate ? tables.head : run.unchangedThrough;
      this.#endLeaving(leaving);
      tables.freeRows(rows);
      this.add(chunk);
      tables.updater.restart(run, unchangedThrough);
      yield;
    }
  }

  /** Makes a chunk hot again from an epoch on. */
  restore(chunk: Chunk, headers: readonly Header[], epoch: number): void {
    const { tables } = this;
    const leaving = this.#leaving.get(chunk.first);
    if (leaving) {
      this.#endLeaving(leaving);
      this.#noteMove(leaving.rows, epoch);
      return;
    }
    const chunks = tables.chunks.get(chunk.run);
    chunks?.remove(chunk);
    const until = chunk.times.reduce(
      (last, time, at) => (at % 3 === 2 ? Math.max(last, time) : last),
      -Infinity,
    );
    chunks?.restored.push({ positions: headers.map(({ position }) => position), until });
    if (chunks?.size === 0) tables.chunks.delete(chunk.run);
    const moves = [0, epoch];
    if (headers.length > 0)
      for (const row of tables.restoreChunk(chunk.runId, headers)) tables.rowMoves.set(row, moves);
    const run = this.runOf(chunk);
    if (!run) return;
    run.chunks = tables.chunks.get(chunk.run) ?? null;
    tables.erasures++;
    tables.updater.restart(run);
    tables.runIndex.invalidate(run);
  }

  /** Deletes the chunks of an erased run from the cold index. Call it before the run is erased from the hot tables. */
  erase(firstPosition: number): void {
    const { tables, cold } = this;
    const gone = [...(tables.chunks.get(firstPosition)?.all ?? [])];
    const leaving = [...this.#leaving.values()].filter(({ chunk }) => chunk.run === firstPosition);
    if (gone.length + leaving.length === 0) return;
    const epoch = ++cold.epoch;
    const remove = ({ first }: Chunk) => {
      const group = cold.groupAt(first) as RunGroup;
      cold.markDeleted(group, epoch);
      return group;
    };
    for (const chunk of gone) this.#erased.push(remove(chunk));
    for (const each of leaving) {
      remove(each.chunk);
      this.#endLeaving(each);
    }
    tables.chunks.delete(firstPosition);
  }

  /** About `limit` of the events that {@link erase} has left in the log. Each is given once. */
  takeErased(limit: number): BodyRef[] {
    const refs: BodyRef[] = [];
    while (refs.length < limit && this.#erased.length > 0) {
      const { segment, index } = this.#erased.pop() as RunGroup;
      const bodyBytes = segment.groups.largestBody[index] as number;
      for (const position of segment.positionsOf(index)) refs.push({ position, bodyBytes });
    }
    return refs;
  }

  /** What only a pass can tell is found out later; see changed-chunks.ts. */
  #isUnchanged({ asOf, anchors }: Chunk, run: Run, rows: readonly number[]): boolean {
    const { tables } = this;
    const { events } = tables;
    const isHot = (row: number) => row !== 0 && events.run.get(row) === run.root && !this.hasLeft(row);
    const isNew = (row: number) => events.position.get(row) > asOf;
    const hasNewLink = (row: number) =>
      isNew(events.parent.get(row)) || (events.hasChildren(row) && events.childrenOf(row).some(isNew));
    // Another server has cut the run by other chunks than this one knows.
    const leaving = [...this.#leaving.values()].flatMap(({ chunk }) =>
      chunk.anchors.map(({ start }) => start),
    );
    const anchored = new Set([...(run.seams?.usage.keys() ?? []), ...leaving]);
    return (
      !isNew(run.firstThreadRow) &&
      anchors.every(({ start }) => start === 0 || isHot(tables.rowAt(start))) &&
      rows.every((row) => isHot(row) && !hasNewLink(row) && !anchored.has(events.position.get(row)))
    );
  }

  #endLeaving({ chunk, run, rows }: Leaving): void {
    this.#leaving.delete(chunk.first);
    this.evicted.events -= rows.length;
    run.leavingChunks--;
  }

  #noteMove(rows: readonly number[], epoch: number): void {
    const { rowMoves } = this.tables;
    const first = [epoch];
    for (const row of rows) rowMoves.set(row, rowMoves.get(row)?.concat(epoch) ?? first);
  }
}
