import { pairsOf } from '../../part/labels.js';
import { STATUSES } from '../../part/status.js';
import type { Task } from '../../task.js';
import type { SegmentSource } from '../segment-content.js';
import type { AmountsName } from './amount-columns.js';
import { writeAmounts } from './amount-columns.js';
import { ColumnSetWriter } from './column-set.js';

// `origin` is a run's first position. Its other positions are counted from that, and its other times from its start.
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
      | 'ruleMatches'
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
  | 'scoreValue'
  | 'scoreAt';

export type RunColumnName = OfRun | ListName | OfList | AmountsName;

const SLICE_RUNS = 64;

export function* writeRunColumns({ runs }: SegmentSource): Task<Buffer> {
  const columns = new ColumnSetWriter<RunColumnName>([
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
    const { firstPosition, startedAt, links, firstEvent } = run;
    const status = run.statusAt(Infinity);
    for (const name of run.agentNames) columns.add({ agent: columns.text(name) });
    for (const [key, value] of pairsOf(run.labels)) {
      const since = links.labels.find((own) => own.key === key)?.since ?? Number.NaN;
      columns.add({
        labelKey: columns.text(key),
        labelValue: columns.text(value),
        labelSince: since - firstPosition,
      });
    }
    for (const [key, position] of run.conflicts)
      columns.add({ conflictKey: columns.text(key), conflictAt: position - firstPosition });
    for (const { name, value, position } of run.scores)
      columns.add({ scoreName: columns.text(name), scoreValue: value, scoreAt: position - firstPosition });
    writeAmounts(columns, run.amounts);
    columns.add({
      id: columns.text(run.id),
      origin: firstPosition,
      arrivedAt: links.arrivedAt - firstPosition,
      lastHeard: run.lastHeard - firstPosition,
      lastPosition: links.lastPosition - firstPosition,
      changedAt: Math.max(links.lastPosition, links.parent?.since ?? 0) - firstPosition,
      firstEvent: firstEvent.position - firstPosition,
      firstBodyBytes: firstEvent.bodyBytes,
      eventCount: run.eventCount,
      ruleMatches: links.ruleMatches,
      startedAt,
      lastActivityAt: run.lastActivityAt - startedAt,
      endedAt: (run.endedAt(status) ?? Number.NaN) - startedAt,
      settledAt: run.settledAt,
      status: STATUSES.indexOf(status),
      errorCount: run.errorCount,
      ownErrorCount: run.ownErrorCount,
      mostRepeats: run.mostRepeats,
      thread: columns.text(run.threadId),
      threadSince: (links.thread?.since ?? firstPosition) - firstPosition,
      parent: (run.parent && rows.get(run.parent)) ?? Number.NaN,
      parentSince: (links.parent?.since ?? firstPosition) - firstPosition,
      adoptedAt: links.adoptedAt,
      isTop: Number(run.isTop),
      isTurn: Number(run.isTurn),
      mayHaveDelegates: Number(links.mayHaveDelegates),
      agents: columns.column('agent').length,
      labels: columns.column('labelKey').length,
      conflicts: columns.column('conflictKey').length,
      scores: columns.column('scoreName').length,
    });
    if (row % SLICE_RUNS === 0) yield;
  }
  return yield* columns.finish();
}
