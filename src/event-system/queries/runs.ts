import { oldTitleOf as titleOf } from '../../conventions/index.js';
import { now } from '../../core/time.js';
import { failureMessage, readField } from '../../events/fields.js';
import { type Run, SILENCE } from '../run.js';
import {
  ABANDONED,
  AWAITED,
  CANCELLED,
  DELEGATED_START,
  ERROR_COUNT,
  FAILED,
  LAST_END,
  LAST_FATAL,
  RUNNING,
  type Status,
  THREAD,
  TITLE,
} from '../spans/span-table.js';
import { NOTHING, plus, spanAmounts, toUsage, type Usage } from '../spans/usage.js';
import type { Tables } from '../tables.js';
import type { Task } from '../task.js';

const TITLE_LENGTH = 120;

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

/** When a run last received an event. */
export function lastReceived({ events }: Tables, run: Run): number {
  return events.receivedAt.get(run.byPosition.last);
}

/** Whether silence would change the run's status. */
export function isUnfinished(tables: Tables, run: Run): boolean {
  if (run.erased) return false;
  tables.updater.update(run);
  return tables.spans.total(run.root, RUNNING) + tables.spans.total(run.root, AWAITED) > 0;
}

/** The run must be up to date. */
export function runStatus(tables: Tables, run: Run, at: number): Status {
  const total = (which: number) => tables.spans.total(run.root, which);
  if (isUnfinished(tables, run) && at - lastReceived(tables, run) < SILENCE) return 'RUNNING';
  if (total(FAILED) || (total(LAST_FATAL) && !tables.spans.lastChild.get(run.root))) return 'FAILED';
  if (total(CANCELLED)) return 'CANCELLED';
  return total(ABANDONED) || total(RUNNING) ? 'ABANDONED' : 'SUCCEEDED';
}

/** The run must be up to date. */
export function runEndedAt({ events, spans }: Tables, run: Run, status: Status): number | null {
  if (status === 'RUNNING' || status === 'ABANDONED') return null;
  return events.timestamp.get(spans.total(run.root, LAST_END) || run.byTime.last);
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
    threadId: events.names.text(spans.total(run.root, THREAD)),
    agentNames: run.agents.map((agent) => events.names.text(agent) as string),
    status,
    errorCount: spans.total(run.root, ERROR_COUNT),
    startedAt: events.timestamp.get(run.byTime.first),
    endedAt: runEndedAt(tables, run, status),
    eventCount: run.byTime.size,
    usage: toUsage(spanAmounts(events, spans, run.root)),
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

/** The row of the event in another run that delegated to this one, or 0. */
export function delegatingEvent(tables: Tables, run: Run): number {
  if (run.erased || run.id === null) return 0;
  tables.updater.update(run);
  return tables.events.parent.get(tables.spans.total(run.root, DELEGATED_START));
}

export function parentRunOf(tables: Tables, run: Run): Run | null {
  const row = delegatingEvent(tables, run);
  return row && tables.runOf(row).id !== null ? tables.runOf(row) : null;
}

export function oldestFirst({ events }: Tables, runs: Run[]): Run[] {
  return runs.sort((a, b) => events.byTime.compare(a.byTime.first, b.byTime.first));
}

export function childRunsOf(tables: Tables, run: Run): Run[] {
  return oldestFirst(
    tables,
    [...(run.delegates ?? [])].filter((child) => parentRunOf(tables, child) === run),
  );
}

/** A run, its delegates and theirs. */
export function withDelegates(tables: Tables, run: Run): Set<Run> {
  const runs = new Set([run]);
  for (const each of runs) for (const child of childRunsOf(tables, each)) runs.add(child);
  return runs;
}

/** A run and all whose delegates or total usage can change with it. */
export function withDelegators(run: Run): Set<Run> {
  const runs = new Set([run]);
  for (const each of runs) for (const delegator of each.delegators ?? []) runs.add(delegator);
  return runs;
}

export function totalUsageOf(tables: Tables, runs: readonly Run[]): Usage {
  let sums: number[] = NOTHING;
  for (const each of runs) {
    if (each.erased) continue;
    tables.updater.update(each);
    const amounts = spanAmounts(tables.events, tables.spans, each.root);
    sums = sums.map((sum, measure) => plus(sum, amounts[measure] as number));
  }
  return toUsage(sums);
}

export function* runTitle(tables: Tables, run: Run): Task<string | null> {
  tables.updater.update(run);
  const row = run.erased ? 0 : tables.spans.total(run.root, TITLE);
  if (row === 0) return null;
  const record = tables.record(row);
  const [body] = yield [record];
  const text = (body && titleOf(record.type, body.details))?.trim();
  if (!text) return null;
  const characters = [...text.slice(0, TITLE_LENGTH * 4).replace(/\s+/g, ' ')];
  return characters.slice(0, TITLE_LENGTH).join('') + (characters.length > TITLE_LENGTH ? '…' : '');
}

/** What the events of a failed span say went wrong. */
export function* spanError(tables: Tables, span: number): Task<string | null> {
  const { spans } = tables;
  if (spans.status.get(span) !== FAILED) return null;
  const rows = [spans.error.get(span), spans.end.get(span)].filter(Boolean);
  const bodies = yield rows.map((row) => tables.record(row));
  return bodies.map((body) => body && failureMessage(body.details)).find(Boolean) ?? null;
}

export function* runError(tables: Tables, run: Run, status: Status): Task<string | null> {
  const { events, spans } = tables;
  if (status === 'SUCCEEDED' || run.erased) return null;
  tables.updater.update(run);
  let failed = status === 'FAILED' ? spans.lastChild.get(run.root) : 0;
  while (failed && spans.status.get(failed) !== FAILED) failed = spans.previousSibling.get(failed);
  const looped = events.typeOf(run.byTime.last) === 'loop_detected';
  const row = (status === 'FAILED' && spans.total(run.root, LAST_FATAL)) || (looped ? run.byTime.last : 0);
  const lastWord = row ? tables.record(row) : null;
  const error = yield* spanError(tables, failed);
  if (error || !lastWord) return error;
  const [body] = yield [lastWord];
  if (!body) return null;
  return lastWord.type === 'loop_detected'
    ? readField(body.details, 'pattern')
    : failureMessage(body.details);
}
