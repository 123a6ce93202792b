import { pairsOf } from '../../part/labels.js';
import type { Link, RunLinks } from '../../part/run-links.js';
import type { Run } from '../run.js';
import { DELEGATED_START } from '../spans/span-table.js';
import type { Tables } from '../tables.js';
import { delegatingEvent, parentRunOf } from './delegation.js';

function parentLink(tables: Tables, run: Run): Link | null {
  const parent = parentRunOf(tables, run);
  if (!parent) return null;
  const link = [delegatingEvent(tables, run), tables.spans.total(run.root, DELEGATED_START)];
  const since = Math.max(...link.map((row) => tables.events.position.get(row)));
  // An earlier span may have taken over the link. If no other run could be the parent, that was no break.
  const firstLink = (run.delegators?.length === 1 && run.linkedAt) || since;
  return { value: parent.id as string, since: Math.min(since, firstLink) };
}

export function linksOf(tables: Tables, run: Run): RunLinks {
  const { events } = tables;
  const { firstPosition } = run;
  const thread = events.names.text(events.threadOf(run.threadRow));
  return {
    id: run.id as string,
    firstPosition,
    arrivedAt: run.arrivedAt,
    lastPosition: events.position.get(run.byPosition.last),
    changedAt: run.changedAt,
    startedAt: events.timestamp.get(run.first),
    lastActivityAt: events.timestamp.get(run.last),
    ruleMatches: run.ruleMatches,
    thread: thread === null ? null : { value: thread, since: run.threadSince },
    labels:
      run.ownLabels.length === 0
        ? []
        : pairsOf(run.ownLabels).map(([key, value], at) => ({
            key,
            value,
            since: run.labelsSince?.[at] ?? firstPosition,
          })),
    conflicts: run.conflicts,
    parent: parentLink(tables, run),
    mayHaveDelegates: Boolean(run.delegates?.size),
    adoptedAt: run.adoptedAt,
  };
}
