import { now } from '../../core/time.js';
import { type Run, SILENCE } from '../run.js';
import {
  ABANDONED,
  AGENT_ENDED,
  AWAITED,
  CANCELLED,
  DELEGATED_START,
  FAILED,
  LAST_END,
  LAST_FATAL,
  OPEN_PAUSES,
  ORPHANS,
  ROOT_ENDED,
  RUNNING,
  type Status,
} from '../spans/span-table.js';
import type { Tables } from '../tables.js';

// These read a run's totals, so its spans must be up to date.

/** How long a trace whose agent has ended waits for its missing spans, in microseconds. */
export const GRACE = 30 * 1e6;

/** When a run last received an event other than a score. If that is far ahead, the clock was wrong, and it counts as long ago. */
export function lastReceived({ events }: Tables, run: Run): number {
  const receivedAt = events.receivedAt.get(run.lastHeard);
  return receivedAt > now() + SILENCE ? 0 : receivedAt;
}

/** How many top spans have a status. Once a trace's root has ended, spans whose parents never came have no say. */
function topSpans({ spans }: Tables, { root }: Run, status: number): number {
  return (
    spans.total(root, status) + (spans.total(root, ROOT_ENDED) ? 0 : spans.total(root, ORPHANS + status))
  );
}

/** Until when a run counts as running if nothing more arrives; 0 if it has ended. */
export function runningUntil(tables: Tables, run: Run): number {
  const total = (which: number) => tables.spans.total(run.root, which);
  if (topSpans(tables, run, RUNNING) > 0) return lastReceived(tables, run) + SILENCE;
  if (total(AWAITED) === 0 || total(ROOT_ENDED)) return 0;
  // By the earlier of the two, so that a trace from an old file waits for nothing.
  const quietSince = Math.min(tables.events.timestamp.get(run.last), lastReceived(tables, run));
  return Math.max(1, quietSince + (total(AGENT_ENDED) ? GRACE : SILENCE));
}

export function runStatus(tables: Tables, run: Run, at: number): Status {
  if (at < runningUntil(tables, run)) return 'RUNNING';
  const total = (which: number) => tables.spans.total(run.root, which);
  const has = (status: number) => topSpans(tables, run, status) > 0;
  const isBare = !tables.spans.lastChild.get(run.root);
  if (has(FAILED) || (isBare && total(LAST_FATAL))) return 'FAILED';
  if (has(CANCELLED)) return 'CANCELLED';
  if (total(OPEN_PAUSES)) return 'PAUSED';
  return has(ABANDONED) || has(RUNNING) || (isBare && total(AWAITED)) ? 'ABANDONED' : 'SUCCEEDED';
}

export function runEndedAt({ events, spans }: Tables, run: Run, status: Status): number | null {
  if (status === 'RUNNING' || status === 'ABANDONED') return null;
  return events.timestamp.get(spans.total(run.root, LAST_END) || run.last);
}

/** The row of the event in another run that delegated to this one, or 0. It brings the run up to date itself. */
export function delegatingEvent(tables: Tables, run: Run): number {
  if (run.erased || run.id === null) return 0;
  tables.updater.update(run);
  return tables.events.parent.get(tables.spans.total(run.root, DELEGATED_START));
}

export function parentRunOf(tables: Tables, run: Run): Run | null {
  const row = run.delegators?.length ? delegatingEvent(tables, run) : 0;
  return row && tables.runOf(row).id !== null ? tables.runOf(row) : null;
}
