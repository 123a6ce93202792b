import { pairsOf } from '../../part/labels.js';
import { STATUSES } from '../../part/status.js';
import type { Task } from '../../task.js';
import type { Content } from '../segment-content.js';
import type { AmountsName } from './amount-columns.js';
import { writeAmounts } from './amount-columns.js';
import { SheetWriter } from './column-set.js';

// A run's other positions are counted from its origin, and its other times from its start.
type OfRun =
  | (
      | 'id'
      | 'origin'
      | 'lastHeard'
      | 'lastPosition'
      | 'changedAt'
      | 'firstEvent'
      | 'firstBodyBytes'
      | 'eventCount'
    )
  | ('arrivedAt' | 'startedAt' | 'lastActivityAt' | 'endedAt' | 'settledAt' | 'status')
  | ('errorCount' | 'ownErrorCount' | 'mostRepeats')
  | (
      | 'thread'
      | 'threadSince'
      | 'parent'
      | 'parentSince'
      | 'adoptedAt'
      | 'isTop'
      | 'isTurn'
      | 'mayHaveDelegates'
    );

/** Each of these says where a run's entries end in the columns of a list. */
export type ListName = 'agents' | 'labels' | 'conflicts' | 'scores';
/** `labelSince` is NaN for a label that the run inherits. */
type OfList =
  | 'agent'
  | 'labelKey'
  | 'labelValue'
  | 'labelSince'
  | 'conflictKey'
  | 'conflictAt'
  | 'scoreName'
  | 'scoreValue';

export type RunColumn = OfRun | ListName | OfList | AmountsName;

const SLICE_RUNS = 64;

export function* writeRunSheet({ runs }: Content): Task<Buffer> {
  const sheet = new SheetWriter<RunColumn>([
    'id',
    'origin',
    'startedAt',
    'agents',
    'labels',
    'conflicts',
    'scores',
  ]);
  const rows = new Map(runs.map((run, row) => [run, row]));
  for (const [run, row] of rows) {
    const { origin, startedAt, ties, firstEvent } = run;
    const status = run.statusAt(Infinity);
    for (const name of run.agentNames) sheet.add({ agent: sheet.text(name) });
    for (const [key, value] of pairsOf(run.labels)) {
      const since = ties.labels.find((own) => own.key === key)?.since ?? Number.NaN;
      sheet.add({ labelKey: sheet.text(key), labelValue: sheet.text(value), labelSince: since - origin });
    }
    for (const [key, position] of run.conflicts)
      sheet.add({ conflictKey: sheet.text(key), conflictAt: position - origin });
    for (const { name, value } of run.scores) sheet.add({ scoreName: sheet.text(name), scoreValue: value });
    writeAmounts(sheet, run.amounts);
    sheet.add({
      id: sheet.text(run.id),
      origin,
      arrivedAt: ties.arrivedAt - origin,
      lastHeard: run.lastHeard - origin,
      lastPosition: ties.lastPosition - origin,
      changedAt: Math.max(ties.lastPosition, ties.parent?.since ?? 0) - origin,
      firstEvent: firstEvent.position - origin,
      firstBodyBytes: firstEvent.bodyBytes,
      eventCount: run.eventCount,
      startedAt,
      lastActivityAt: run.lastActivityAt - startedAt,
      endedAt: (run.endedAt(status) ?? Number.NaN) - startedAt,
      settledAt: run.settledAt,
      status: STATUSES.indexOf(status),
      errorCount: run.errorCount,
      ownErrorCount: run.ownErrorCount,
      mostRepeats: run.mostRepeats,
      thread: sheet.text(run.threadId),
      threadSince: (ties.thread?.since ?? origin) - origin,
      parent: (run.parent && rows.get(run.parent)) ?? Number.NaN,
      parentSince: (ties.parent?.since ?? origin) - origin,
      adoptedAt: ties.adoptedAt,
      isTop: Number(run.isTop),
      isTurn: Number(run.isTurn),
      mayHaveDelegates: Number(ties.mayHaveDelegates),
      agents: sheet.column('agent').length,
      labels: sheet.column('labelKey').length,
      conflicts: sheet.column('conflictKey').length,
      scores: sheet.column('scoreName').length,
    });
    if (row % SLICE_RUNS === 0) yield;
  }
  return yield* sheet.finish();
}
