import type { Chunk } from '../../part/chunk.js';
import type { Task } from '../../task.js';
import type { LoadedPart } from '../loaded-part.js';
import type { Run } from '../run.js';
import type { SpanPass } from '../spans/span-pass.js';
import type { Tables } from '../tables.js';
import type { TextTimeline } from '../visibility/text-timeline.js';
import { ChunkDescriber } from './chunk-describer.js';
import { KeptEvents } from './kept-events.js';
import { RunCutter } from './run-cutter.js';

export interface PlannedChunk {
  chunk: Chunk;
  /** Of its events, in log order. */
  positions: number[];
}

interface Wanted {
  isOld(position: number): boolean;
  chunkEvents: number;
}

function* plan(
  tables: Tables,
  run: Run,
  timeline: TextTimeline | null,
  { isOld, chunkEvents }: Wanted,
): Generator<undefined, PlannedChunk[]> {
  const [asOf, pass] = [tables.head, run.pass as SpanPass];
  const kept = new KeptEvents(tables, run, pass, timeline);
  const cut = yield* new RunCutter(tables, run, kept, isOld, chunkEvents).cut();
  if (cut.length === 0) return [];
  const describer = new ChunkDescriber(tables, run, pass, kept, timeline, asOf);
  const planned: PlannedChunk[] = [];
  for (const branches of cut) {
    yield;
    planned.push(describer.describe(branches));
  }
  yield;
  describer.addRest((planned.at(-1) as PlannedChunk).chunk);
  return planned;
}

/**
 * Plans the chunks that a run's old events can leave memory in. It changes nothing.
 *
 * The plan pauses, and begins again if the run's old spans are worked out anew meanwhile. The second attempt does not
 * pause, so that it ends however many late events come.
 */
export function* cutRun({ tables, timelines }: LoadedPart, run: Run, wanted: Wanted): Task<PlannedChunk[]> {
  for (let mayPause = true; ; mayPause = false) {
    if (!run.pass && !run.isDropped) tables.updater.restart(run, run.upToDate ? tables.head : 0);
    const timeline = run.id === null ? null : yield* timelines.of(run);
    yield* tables.updater.updateInSlices(run);
    if (run.isDropped || run.leavingChunks > 0 || !run.pass) return [];
    if (timeline && timeline.seams !== run.seams) continue;
    timeline?.advance(Number.POSITIVE_INFINITY);
    const { revisions, pass } = run;
    for (
      const steps = plan(tables, run, timeline, wanted);
      run.revisions === revisions && run.pass === pass;
    ) {
      const step = steps.next();
      if (step.done) return step.value;
      if (mayPause) yield;
    }
  }
}
