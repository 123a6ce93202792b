import { EventailError } from '../../../core/errors.js';
import { isAnnotation, spanRole } from '../../../events/roles.js';
import type { Header } from '../../header.js';
import type { Run } from '../../hot/run.js';
import type { ChunkReloader } from '../../hot/spans/span-updater.js';
import { type Chunk, chunkRunKey } from '../../part/chunk.js';
import { type Task, waitFor } from '../../task.js';
import { chunkOf, type Erased, latestOf, type RunGroup } from '../index-segment.js';
import type { Parts } from '../parts.js';
import { ChangedChunks } from './changed-chunks.js';
import { callKey } from './unended-keys.js';

const NONE: readonly RunGroup[] = [];

/**
 * Says which chunks must come back into memory, where no link leads to them. What changes the events themselves is
 * known before an entry is applied. What changes spans takes a pass, and is reloaded when those are read.
 */
export class ChunkReloads implements ChunkReloader {
  /** @param recall Reloads the chunks that have events at some positions. */
  constructor(
    private readonly parts: Parts,
    private readonly recall: (positions: number[]) => Task<void>,
  ) {}

  /** A run's first thread takes in its earlier events, and a tool's result without a name takes that of its call. */
  namedBy({ runId, type, threadId, extra, name, call, position }: Header): readonly RunGroup[] {
    const { tables, cold } = this.parts;
    const run = cold.last === 0 ? undefined : tables.runs.get(runId);
    if (!run?.isCut) return NONE;
    let groups = NONE;
    const role = spanRole(type);
    if (runId !== null && run.firstThreadRow === 0 && (threadId ?? extra?.thread) && !isAnnotation(type))
      groups = latestOf(cold.chunksOf(chunkRunKey(run)), this.#most);
    else if (role?.family === 'TOOL' && !role.starts && name === null && call && !run.unanswered?.has(call))
      groups = latestOf(cold.groupsWith(callKey(chunkRunKey(run), 'TOOL', call)).filter(chunkOf), 1);
    return groups.filter(({ segment }) => segment.summary.asOf < position);
  }

  /** The chunks that lose an event, and those whose spans one of the erased starts has abandoned or guarded. */
  erasedBy(position: number, { runlessThrough, runless = [] }: Erased): readonly RunGroup[] {
    if (runlessThrough === 0 && runless.length === 0) return NONE;
    const listed = new Set(runless);
    const isErased = (each: number) => each <= runlessThrough || listed.has(each);
    const least = runlessThrough ? 0 : runless.reduce((a, b) => Math.min(a, b));
    const most = runless.reduce((a, b) => Math.max(a, b), runlessThrough);
    const [losing, others]: [RunGroup[], RunGroup[]] = [[], []];
    for (const group of this.parts.cold.chunksOf(0)) {
      const { segment, index } = group;
      const { first, last, abandonments, guards } = chunkOf(group) as Chunk;
      if (segment.summary.asOf >= position) continue;
      if (first <= most && last >= least && segment.positionsOf(index).some(isErased)) losing.push(group);
      else if (abandonments.some(([, by]) => isErased(by)) || guards.some(([guard]) => isErased(guard)))
        others.push(group);
    }
    return [...losing, ...latestOf(others, this.#most)];
  }

  isNeeded(run: Run): boolean {
    if (this.#wanted(run).length > 0) return true;
    this.#noteChecked(run);
    return false;
  }

  *reload(run: Run): Task<void> {
    const { archive } = this.parts.loader;
    const { chunks } = run;
    const wanted = this.#wanted(run);
    if (!chunks || wanted.length === 0) return;
    try {
      // As a task of its own, it ends even if the reader that needs it gives up.
      yield* waitFor(async () => archive.run(this.recall(wanted.map(({ first }) => first))));
    } catch (error) {
      if (!(error instanceof EventailError) || error.code === 'STORE_UNAVAILABLE') throw error;
    }
    // A chunk that is damaged stays as it is, and must not keep the run's other spans from being read.
    const back = wanted.filter((chunk) => !chunks.has(chunk)).length;
    chunks.reloaded += back === 0 ? this.#most : back;
  }

  /** So that late events cannot fill memory, only so many chunks come back for those that are looked at together. */
  #wanted(run: Run): Chunk[] {
    const { tables, cold, loader } = this.parts;
    const { chunks } = run;
    if (!chunks || chunks.overview.asOf > tables.head) return [];
    const room = run.byTime.size > loader.archive.sizes.mostHotEvents ? 0 : this.#most - chunks.reloaded;
    return room > 0 ? new ChangedChunks(tables, cold, run).find().slice(0, room) : [];
  }

  #noteChecked({ chunks }: Run): void {
    const { head } = this.parts.tables;
    if (!chunks || chunks.overview.asOf > head) return;
    [chunks.checkedThrough, chunks.reloaded, chunks.restored] = [head, 0, []];
  }

  get #most(): number {
    return this.parts.loader.archive.sizes.mostReloadedChunks;
  }
}
