import { HOLDERS_SCORE } from '../../conventions/index.js';
import { now } from '../../core/time.js';
import type { Run } from '../run.js';
import { parentRunOf, runEndedAt, runStatus } from '../runs/run-status.js';
import { AmountsSum, toUsage, type Usage } from '../spans/amounts.js';
import { ERROR_COUNT, type Status } from '../spans/span-table.js';
import { spanAmounts } from '../spans/usage.js';
import type { Tables } from '../tables.js';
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

/** Null for the events without a run, and for a run that has been erased. */
export function viewRun(tables: Tables, run: Run | null | undefined): RunView | null {
  if (!run || run.id === null || run.erased) return null;
  const { events, spans } = tables;
  tables.updater.update(run);
  const status = runStatus(tables, run, now());
  return {
    id: run.id,
    origin: events.position.get(run.byPosition.first),
    threadId: events.names.text(events.threadOf(run.threadRow)),
    agentNames: run.agents.map((agent) => events.names.text(agent) as string),
    status,
    errorCount: spans.total(run.root, ERROR_COUNT),
    startedAt: events.timestamp.get(run.first),
    endedAt: runEndedAt(tables, run, status),
    eventCount: run.byTime.size,
    usage: toUsage(spanAmounts(spans, run.root)),
  };
}

export function* viewInSlices(tables: Tables, run: Run | null | undefined): Task<RunView | null> {
  if (run && run.id !== null && !run.upToDate) yield* tables.updater.updateInSlices(run);
  return viewRun(tables, run);
}

export function* viewsInSlices(tables: Tables, runs: readonly Run[]): Task<RunView[]> {
  const views: RunView[] = [];
  for (const run of runs) {
    const view = yield* viewInSlices(tables, run);
    if (view && views.push(view) % 256 === 0) yield;
  }
  return views;
}

/** The run that was viewed, with its spans up to date; null if it has been erased. */
export function* runOfView(tables: Tables, { id, origin }: RunView): Task<Run | null> {
  const run = tables.runs.get(id);
  if (!run || tables.events.position.get(run.byPosition.first) !== origin) return null;
  if (!run.upToDate) yield* tables.updater.updateInSlices(run);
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

/** A run, its delegates and theirs, each after its parent. One that is not `wanted` is left out with all below it. */
export function withDelegates(tables: Tables, run: Run, wanted?: (run: Run) => boolean): Set<Run> {
  const runs = new Set([run]);
  for (const each of runs)
    for (const child of childRunsOf(tables, each)) if (wanted?.(child) !== false) runs.add(child);
  return runs;
}

/** Some runs, and all that links lead to from them: upwards by `delegators`, or downwards by `delegates`. */
export function withLinked(runs: Iterable<Run>, direction: 'delegators' | 'delegates'): Set<Run> {
  const all = new Set(runs);
  for (const run of all) for (const linked of run[direction] ?? []) all.add(linked);
  return all;
}

export function usageOfRuns(tables: Tables, runs: Iterable<Run>): AmountsSum {
  const sum = new AmountsSum();
  for (const run of runs) {
    if (run.erased) continue;
    tables.updater.update(run);
    sum.add(spanAmounts(tables.spans, run.root));
  }
  return sum;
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
