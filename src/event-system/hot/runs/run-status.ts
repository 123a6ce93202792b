import { now } from '../../../core/time.js';
import { IMPORTED } from '../../header.js';
import type { Status } from '../../part/status.js';
import { type Run, SILENCE } from '../run.js';
import type { RunTables } from '../run-tables.js';
import {
  ABANDONED,
  AGENT_ENDED,
  AWAITED,
  CANCELLED,
  DECIDING_SPAN,
  FAILED,
  LAST_END,
  LAST_FATAL,
  OPEN_PAUSES,
  ORPHANS,
  PAUSED,
  ROOT_END,
  RUNNING,
} from '../spans/span-table.js';

// These read a run's totals, so its spans must be up to date.

/** How long a trace whose agent has ended waits for its missing spans, in microseconds. */
export const GRACE = 30 * 1e6;

/** Time alone never ends a run that is held under a lease: the server says when that has lapsed. */
const NEVER = Number.MAX_SAFE_INTEGER;
const LONG_AGO = 1;

/**
 * When a run last received an event other than an annotation. If that is far ahead, the clock was wrong, and it counts
 * as long ago. An imported run was last heard when its last event happened.
 */
export function lastReceived({ events }: RunTables, run: Run): number {
  const receivedAt = events.receivedAt.get(run.lastHeard);
  if (receivedAt > now() + SILENCE) return 0;
  if (!events.is(run.lastHeard, IMPORTED)) return receivedAt;
  return Math.max(0, Math.min(receivedAt, events.timestamp.get(run.last)));
}

/** A resumed run's parts may have come from processes whose clocks differ, so the log says which is the last. */
export function decidingSpan({ spans }: RunTables, { root, control }: Run): number {
  return control?.resumedBy ? spans.spanOf.get(control.resumedBy) : spans.total(root, DECIDING_SPAN);
}

/** Whether a run's deciding span leaves the top spans no say: it is a RUN span, or an agent that outlived its request. */
export function decidesAlone({ events, spans }: RunTables, { root }: Run): boolean {
  const [decider, rootEnd] = [spans.total(root, DECIDING_SPAN), spans.total(root, ROOT_END)];
  if (decider === 0) return false;
  if (spans.familyOf(decider) === 'RUN') return true;
  return rootEnd !== 0 && events.timestamp.get(spans.end.get(decider)) > events.timestamp.get(rootEnd);
}

/**
 * Whether one of the spans that decide a run's status has a given status. Once a trace's root has ended, spans whose
 * parents never came have no say.
 */
function has(tables: RunTables, run: Run, status: number): boolean {
  const total = (which: number) => tables.spans.total(run.root, which);
  const decider = decidingSpan(tables, run);
  if (decider && tables.spans.status.get(decider) === status) return true;
  return !decidesAlone(tables, run) && total(status) + (total(ROOT_END) ? 0 : total(ORPHANS + status)) > 0;
}

/** Whether a run is running under a lease that has not lapsed. */
export function isHeld(tables: RunTables, run: Run): boolean {
  return silentAt(tables, run) === NEVER;
}

/** From when a run's open spans no longer count as running, if nothing more arrives. */
export function silentAt(tables: RunTables, run: Run): number {
  const { control } = run;
  if (control?.isLapsed || control?.cancelledBy) return LONG_AGO;
  return control?.leases.size && has(tables, run, RUNNING) ? NEVER : lastReceived(tables, run) + SILENCE;
}

/** The status of a run's spans that have no end, and that nothing else has closed. */
export function openSpanStatus(tables: RunTables, run: Run, at: number): Status {
  if (run.control?.cancelledBy) return 'CANCELLED';
  return at < silentAt(tables, run) ? 'RUNNING' : 'ABANDONED';
}

/** Whether a run's trace lacks spans that may yet change its status. */
function awaitsSpans(tables: RunTables, run: Run): boolean {
  const { events, spans } = tables;
  const total = (which: number) => spans.total(run.root, which);
  if (total(AWAITED) === 0 || decidesAlone(tables, run)) return false;
  if (total(ROOT_END) === 0) return true;
  // Work that goes on after the request that started it belongs to an agent which is still to come.
  const isRequest = spans.familyOf(spans.spanOf.get(total(ROOT_END))) === 'OPERATION';
  const outlives = events.timestamp.get(run.last) > events.timestamp.get(total(ROOT_END));
  return isRequest && outlives && total(DECIDING_SPAN) === 0;
}

/** Until when a run counts as running if nothing more arrives; 0 if it has ended. */
export function runningUntil(tables: RunTables, run: Run): number {
  if (run.control?.cancelledBy) return 0;
  if (has(tables, run, RUNNING)) return silentAt(tables, run);
  if (!awaitsSpans(tables, run)) return 0;
  // By the earlier of the two, so that a trace from an old file waits for nothing.
  const quietSince = Math.min(tables.events.timestamp.get(run.last), lastReceived(tables, run));
  return Math.max(LONG_AGO, quietSince + (tables.spans.total(run.root, AGENT_ENDED) ? GRACE : SILENCE));
}

function isPaused(tables: RunTables, run: Run): boolean {
  const hasOpenPauses = tables.spans.total(run.root, OPEN_PAUSES) > 0;
  if (!run.control?.resumedBy) return hasOpenPauses;
  return run.control.hasPaused && (hasOpenPauses || has(tables, run, PAUSED));
}

export function runStatus(tables: RunTables, run: Run, at: number): Status {
  if (at < runningUntil(tables, run)) return 'RUNNING';
  if (run.control?.cancelledBy) return 'CANCELLED';
  // Its agent did not get to end it, so it cannot be resumed even if some of its work had paused.
  if (run.control?.isLapsed && has(tables, run, RUNNING)) return 'ABANDONED';
  const total = (which: number) => tables.spans.total(run.root, which);
  const isBare = !tables.spans.lastChild.get(run.root);
  if (has(tables, run, FAILED) || (isBare && total(LAST_FATAL))) return 'FAILED';
  if (has(tables, run, CANCELLED)) return 'CANCELLED';
  if (isPaused(tables, run)) return 'PAUSED';
  const isLeftOpen = has(tables, run, ABANDONED) || has(tables, run, RUNNING) || (isBare && total(AWAITED));
  return isLeftOpen ? 'ABANDONED' : 'SUCCEEDED';
}

export function runEndedAt({ events, spans }: RunTables, run: Run, status: Status): number | null {
  if (status === 'RUNNING' || status === 'ABANDONED') return null;
  return events.timestamp.get(run.control?.cancelledBy || spans.total(run.root, LAST_END) || run.last);
}
