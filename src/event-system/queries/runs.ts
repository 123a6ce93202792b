import { titleOf } from '../../conventions/index.js';
import { now } from '../../core/time.js';
import { failureMessage, readField } from '../../events/fields.js';
import type { ReadModel } from '../read-model.js';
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
import type { Task } from '../task.js';

const TITLE_LENGTH = 120;

/** A run's state at one moment. Times are microseconds since 1970. */
export interface RunView {
  run: Run;
  id: string;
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
export function lastReceived({ events }: ReadModel, run: Run): number {
  return events.receivedAt.get(run.byPosition.last);
}

/** Whether silence would change the run's status. */
export function isUnfinished(model: ReadModel, run: Run): boolean {
  if (run.erased) return false;
  model.updater.update(run);
  return model.spans.total(run.root, RUNNING) + model.spans.total(run.root, AWAITED) > 0;
}

/** The run must be up to date. */
export function runStatus(model: ReadModel, run: Run, at: number): Status {
  const total = (which: number) => model.spans.total(run.root, which);
  if (isUnfinished(model, run) && at - lastReceived(model, run) < SILENCE) return 'RUNNING';
  if (total(FAILED) || (total(LAST_FATAL) && !model.spans.lastChild.get(run.root))) return 'FAILED';
  if (total(CANCELLED)) return 'CANCELLED';
  return total(ABANDONED) || total(RUNNING) ? 'ABANDONED' : 'SUCCEEDED';
}

/** The run must be up to date. */
export function runEndedAt({ events, spans }: ReadModel, run: Run, status: Status): number | null {
  if (status === 'RUNNING' || status === 'ABANDONED') return null;
  return events.timestamp.get(spans.total(run.root, LAST_END) || run.byTime.last);
}

/** Null for the events without a run, and for a run that has been erased. */
export function viewRun(model: ReadModel, run: Run | null | undefined): RunView | null {
  if (!run || run.id === null || run.erased) return null;
  const { events, spans } = model;
  model.updater.update(run);
  const status = runStatus(model, run, now());
  return {
    run,
    id: run.id,
    threadId: events.names.text(spans.total(run.root, THREAD)),
    agentNames: run.agents.map((agent) => events.names.text(agent) as string),
    status,
    errorCount: spans.total(run.root, ERROR_COUNT),
    startedAt: events.timestamp.get(run.byTime.first),
    endedAt: runEndedAt(model, run, status),
    eventCount: run.byTime.size,
    usage: toUsage(spanAmounts(events, spans, run.root)),
  };
}

/** The row of the event in another run that delegated to this one, or 0. */
export function delegatingEvent(model: ReadModel, run: Run): number {
  if (run.erased || run.id === null) return 0;
  model.updater.update(run);
  return model.events.parent.get(model.spans.total(run.root, DELEGATED_START));
}

export function parentRunOf(model: ReadModel, run: Run): Run | null {
  const row = delegatingEvent(model, run);
  return row && model.runOf(row).id !== null ? model.runOf(row) : null;
}

export function oldestFirst({ events }: ReadModel, runs: Run[]): Run[] {
  return runs.sort((a, b) => events.byTime.compare(a.byTime.first, b.byTime.first));
}

export function childRunsOf(model: ReadModel, run: Run): Run[] {
  return oldestFirst(
    model,
    [...(run.delegates ?? [])].filter((child) => parentRunOf(model, child) === run),
  );
}

/** A run, its delegates and theirs. */
export function withDelegates(model: ReadModel, run: Run): Set<Run> {
  const runs = new Set([run]);
  for (const each of runs) for (const child of childRunsOf(model, each)) runs.add(child);
  return runs;
}

/** A run and all whose delegates or total usage can change with it. */
export function withDelegators(run: Run): Set<Run> {
  const runs = new Set([run]);
  for (const each of runs) for (const delegator of each.delegators ?? []) runs.add(delegator);
  return runs;
}

export function totalUsageOf(model: ReadModel, runs: readonly Run[]): Usage {
  let sums: number[] = NOTHING;
  for (const each of runs) {
    if (each.erased) continue;
    model.updater.update(each);
    const amounts = spanAmounts(model.events, model.spans, each.root);
    sums = sums.map((sum, measure) => plus(sum, amounts[measure] as number));
  }
  return toUsage(sums);
}

export function* runTitle(model: ReadModel, run: Run): Task<string | null> {
  model.updater.update(run);
  const row = run.erased ? 0 : model.spans.total(run.root, TITLE);
  if (row === 0) return null;
  const record = model.record(row);
  const [body] = yield [record];
  const text = (body && titleOf(record.type, body.details))?.trim();
  if (!text) return null;
  const characters = [...text.slice(0, TITLE_LENGTH * 4).replace(/\s+/g, ' ')];
  return characters.slice(0, TITLE_LENGTH).join('') + (characters.length > TITLE_LENGTH ? '…' : '');
}

/** What the events of a failed span say went wrong. */
export function* spanError(model: ReadModel, span: number): Task<string | null> {
  const { spans } = model;
  if (spans.status.get(span) !== FAILED) return null;
  const rows = [spans.error.get(span), spans.end.get(span)].filter(Boolean);
  const bodies = yield rows.map((row) => model.record(row));
  return bodies.map((body) => body && failureMessage(body.details)).find(Boolean) ?? null;
}

export function* runError(model: ReadModel, { run, status }: RunView): Task<string | null> {
  const { events, spans } = model;
  if (status === 'SUCCEEDED' || run.erased) return null;
  model.updater.update(run);
  let failed = status === 'FAILED' ? spans.lastChild.get(run.root) : 0;
  while (failed && spans.status.get(failed) !== FAILED) failed = spans.previousSibling.get(failed);
  const looped = events.typeOf(run.byTime.last) === 'loop_detected';
  const row = (status === 'FAILED' && spans.total(run.root, LAST_FATAL)) || (looped ? run.byTime.last : 0);
  const lastWord = row ? model.record(row) : null;
  const error = yield* spanError(model, failed);
  if (error || !lastWord) return error;
  const [body] = yield [lastWord];
  if (!body) return null;
  return lastWord.type === 'loop_detected'
    ? readField(body.details, 'pattern')
    : failureMessage(body.details);
}
