import { HOLDERS_SCORE } from '../../conventions/index.js';
import { now } from '../../core/time.js';
import type { Run } from '../hot/run.js';
import { parentRunOf } from '../hot/runs/delegation.js';
import type { Status } from '../hot/spans/span-table.js';
import type { Tables } from '../hot/tables.js';
import { toUsage, type Usage } from '../part/amounts.js';
import type { ListedRun } from '../part/listed-run.js';
import type { Task } from '../task.js';

/** A run's state at one moment. Times are microseconds since 1970. */
export interface RunView {
  id: string;
  /** Where its first event is in the log. It tells the run from a later one with the same id. */
  origin: number;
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
  if (!run || run.erased) return null;
  const { id, origin, threadId, agentNames, errorCount, startedAt, eventCount } = run;
  const status = run.statusAt(now());
  const [endedAt, usage] = [run.endedAt(status), toUsage(run.amounts)];
  return { id, origin, threadId, agentNames, status, errorCount, startedAt, endedAt, eventCount, usage };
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
export function* runOfView({ runs, updater }: Tables, { id, origin }: RunView): Task<Run | null> {
  const run = runs.get(id);
  if (run?.origin !== origin) return null;
  if (!run.upToDate) yield* updater.updateInSlices(run);
  return run.erased ? null : run;
}

export function oldestFirst({ events }: Tables, runs: Run[]): Run[] {
  return runs.sort((a, b) => events.byTime.compare(a.first, b.first));
}

export function childRunsOf(tables: Tables, run: Run): Run[] {
  if (!run.delegates) return [];
  return oldestFirst(
    tables,
    [...run.delegates].filter((child) => parentRunOf(tables, child) === run),
  );
}

/** A run, and all that links join it to in either direction. */
export function familyOf(run: Run): Set<Run> {
  const all = new Set([run]);
  for (const { delegators, delegates } of all) {
    for (const linked of delegators ?? []) all.add(linked);
    for (const linked of delegates ?? []) all.add(linked);
  }
  return all;
}

/** Some runs, and all that links lead to from them: upwards by `delegators`, or downwards by `delegates`. */
export function withLinked(runs: Iterable<Run>, direction: 'delegators' | 'delegates'): Set<Run> {
  const all = new Set(runs);
  for (const run of all) for (const linked of run[direction] ?? []) all.add(linked);
  return all;
}

/**
 * The rows of a run's latest score of each name, by name. A scoped token's holder is a stranger, so its score counts
 * only under a name that nobody else has scored the run by.
 */
export function latestScores({ events }: Tables, run: Run, holdersOnly = false): number[] {
  const latest = new Map<string, number>();
  const rows = run.scores?.toSorted(events.byTime.compare) ?? [];
  const others = holdersOnly ? [] : rows.filter((row) => !events.is(row, HOLDERS_SCORE));
  for (const row of [...rows.filter((each) => events.is(each, HOLDERS_SCORE)), ...others])
    latest.set(events.names.text(events.name.get(row)) as string, row);
  return [...latest.keys()].sort().map((name) => latest.get(name) as number);
}
