import { now } from '../../core/time.js';
import type { Run } from '../hot/run.js';
import type { Tables } from '../hot/tables.js';
import { toUsage, type Usage } from '../part/amounts.js';
import type { ListedRun } from '../part/listed-run.js';
import type { Status } from '../part/status.js';
import type { Task } from '../task.js';

/** A run's state at one moment. Times are microseconds since 1970. */
export interface RunView {
  id: string;
  /** Where its first event is in the log. It tells the run from a later one with the same id. */
  firstPosition: number;
  threadId: string | null;
  agentNames: string[];
  status: Status;
  errorCount: number;
  startedAt: number;
  endedAt: number | null;
  eventCount: number;
  usage: Usage;
}

/** Null for a run that has been erased. */
export function viewRun(run: ListedRun | null): RunView | null {
  if (!run || run.isDropped) return null;
  const { id, firstPosition, threadId, agentNames, errorCount, startedAt, eventCount } = run;
  const status = run.statusAt(now());
  const [endedAt, usage] = [run.endedAt(status), toUsage(run.amounts)];
  return {
    id,
    firstPosition,
    threadId,
    agentNames,
    status,
    errorCount,
    startedAt,
    endedAt,
    eventCount,
    usage,
  };
}

export function* viewInSlices(run: ListedRun | null): Task<RunView | null> {
  const updating = run?.update();
  if (updating) yield* updating;
  return viewRun(run);
}

export function* viewsInSlices(runs: readonly ListedRun[]): Task<RunView[]> {
  const views: RunView[] = [];
  for (const run of runs) {
    const view = yield* viewInSlices(run);
    if (view && views.push(view) % 256 === 0) yield;
  }
  return views;
}

/** The run that was viewed, with its spans up to date; null if it has been erased. */
export function* runOfView({ runs, updater }: Tables, { id, firstPosition }: RunView): Task<Run | null> {
  const run = runs.get(id);
  if (run?.firstPosition !== firstPosition) return null;
  if (!run.upToDate) yield* updater.updateInSlices(run);
  return run.isDropped ? null : run;
}
