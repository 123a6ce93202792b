import { spanRole } from '../../events/roles.js';
import { BORROWED_NAME, type EventTable } from './event-table.js';
import type { Run } from './run.js';

/** Notes a tool call, so that its result can find it. */
export function noteCall(events: EventTable, run: Run, row: number): void {
  const call = events.call.get(row);
  if (call === 0) return;
  run.unanswered ??= new Map();
  const rows = run.unanswered.get(call);
  if (rows) rows.push(row);
  else run.unanswered.set(call, [row]);
}

/** Forgets a call that has been answered or erased. */
export function forgetCall(events: EventTable, run: Run, row: number): void {
  const call = events.call.get(row);
  const rows = run.unanswered?.get(call) ?? [];
  const index = rows.indexOf(row);
  if (index < 0) return;
  rows.splice(index, 1);
  if (rows.length === 0) run.unanswered?.delete(call);
  if (run.unanswered?.size === 0) run.unanswered = null;
}

/**
 * Gives a result that names no tool the name of its call. Only calls earlier in the log count,
 * so a `toolName` filter matches the same events live as it does in a later query.
 */
export function noteResult(events: EventTable, run: Run, row: number): void {
  const calls = run.unanswered?.get(events.call.get(row));
  const own = calls?.findLast((call) => events.agent.get(call) === events.agent.get(row));
  const answered = own ?? (run.id === null ? undefined : calls?.at(-1));
  if (answered) forgetCall(events, run, answered);
  if (events.name.get(row)) return;
  const start = answered ?? events.parent.get(row);
  if (!events.isStored(start) || spanRole(events.typeOf(start))?.family !== 'TOOL') return;
  events.name.set(row, events.names.use(events.names.text(events.name.get(start))));
  events.flags.set(row, events.flags.get(row) | BORROWED_NAME);
}
