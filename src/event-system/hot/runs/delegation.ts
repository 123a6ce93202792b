import { AG_UI_RUN, FATAL, TRACED } from '../../../conventions/index.js';
import { spanRole } from '../../../events/roles.js';
import type { EventTable } from '../event-table.js';
import type { Run } from '../run.js';
import type { RunTables } from '../run-tables.js';
import { DELEGATED_START } from '../spans/span-table.js';

// An event may name an event of another run as its parent. If that other work was still going on, the link is a
// delegation, and the two runs are in one run group. If it had ended, the run only follows the other. Such a link joins
// nothing, so either run may be in the cold index without the other, and the parent then looks as if it had not arrived.

/** Whether an event ends a span, or fails it for good. */
export function isEnd(events: EventTable, row: number): boolean {
  return spanRole(events.typeOf(row))?.starts === false || events.is(row, FATAL);
}

/** False if no other run can follow an event of this type. */
export function mayBeFollowed(type: string): boolean {
  return spanRole(type)?.starts === false || type === 'error' || type === 'agent_start';
}

/** Whether a link between stored events of two runs only says that one comes after the other. */
export function isFollowing(tables: RunTables, parent: number, child: number): boolean {
  const { events } = tables;
  // A trace links only to starts, and waits for a parent that is missing.
  if (events.is(child, TRACED)) return false;
  if (isEnd(events, parent)) return true;
  // AG-UI's `parentRunId` always becomes a link to the other run's start, so the times must tell.
  const thread = events.threadOf(child);
  const isBranch = events.is(parent, AG_UI_RUN) && events.is(child, AG_UI_RUN);
  if (!isBranch || thread === 0 || thread !== events.threadOf(parent)) return false;
  const { compare } = events.byTime;
  const end = tables.runOf(parent).agUiEnd;
  return compare(child, parent) < 0 || (end !== 0 && compare(end, child) < 0);
}

/** The row of the event in another run that delegated to this one, or 0. It brings the run up to date itself. */
export function delegatingEvent(tables: RunTables, run: Run): number {
  if (run.isDropped || run.id === null) return 0;
  tables.updater.update(run);
  const start = tables.spans.total(run.root, DELEGATED_START);
  const parent = tables.events.parent.get(start);
  if (!tables.events.isStored(parent)) return 0;
  const other = tables.runOf(parent);
  const isJoined = other.id === null || run.delegators?.includes(other);
  return isJoined && !isFollowing(tables, parent, start) ? parent : 0;
}

export function parentRunOf(tables: RunTables, run: Run): Run | null {
  const row = run.delegators?.length ? delegatingEvent(tables, run) : 0;
  return row && tables.runOf(row).isListed ? tables.runOf(row) : null;
}

/** The row of the event by which a run may follow another, or 0. The run must be up to date. */
export function followingEvent(tables: RunTables, run: Run): number {
  const { events, spans } = tables;
  const leadsOut = (row: number) => {
    const parent = events.parent.get(row);
    return parent !== 0 && events.run.get(parent) !== run.root;
  };
  if (parentRunOf(tables, run)) return 0;
  return [run.first, spans.total(run.root, DELEGATED_START)].find(leadsOut) ?? 0;
}

export function oldestFirst({ events }: RunTables, runs: Run[]): Run[] {
  return runs.sort((a, b) => events.byTime.compare(a.first, b.first));
}

export function childRunsOf(tables: RunTables, run: Run): Run[] {
  if (!run.delegates) return [];
  return oldestFirst(
    tables,
    [...run.delegates].filter((child) => parentRunOf(tables, child) === run),
  );
}

/** A run, and all that links join it to in either direction. */
export function groupOf(run: Run): Set<Run> {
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
