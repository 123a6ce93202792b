import { AWAITS_PARENT } from '../../conventions/index.js';
import { now } from '../../core/time.js';
import { spanRole } from '../../events/roles.js';
import type { EventRecord } from '../header.js';
import { runningUntil } from '../runs/run-status.js';
import type { Tables } from '../tables.js';

const FEW_EVENTS = 64;

// What works inside a tool speaks to the agent that called it, and not to the user. The run must be up to date.

/** The span that an event speaks for. An agent may go on talking while its tool runs, so only a link puts words into a tool. */
export function speakerOf({ events, spans }: Tables, row: number): number {
  const span = spans.spanOf.get(row);
  const isBeside =
    spans.start.get(span) !== 0 &&
    spans.familyOf(span) === 'TOOL' &&
    !events.parent.get(row) &&
    spanRole(events.typeOf(row))?.family !== 'TOOL';
  return isBeside ? spans.parent.get(span) : span;
}

/** Whether a span is a tool or lies in one, up to but not including the span `below`. */
export function liesInTool({ spans }: Tables, span: number, below = 0): boolean {
  for (let next = span; next !== below && spans.start.get(next); next = spans.parent.get(next))
    if (spans.familyOf(next) === 'TOOL') return true;
  return false;
}

function topOf({ spans }: Tables, span: number): number {
  let top = span;
  while (spans.level.get(top) > 1) top = spans.parent.get(top);
  return top;
}

/** Also while a span around it has yet to arrive, since an exporter sends a tool after all that is inside it. */
export function mayLieInTool(tables: Tables, span: number): boolean {
  const { events, spans } = tables;
  if (liesInTool(tables, span)) return true;
  if (!spans.start.get(span)) return false;
  const top = topOf(tables, span);
  const [start, end] = [spans.start.get(top), spans.end.get(top)];
  const parent = events.parent.get(start);
  if (!events.is(spans.source.get(top), AWAITS_PARENT) || events.isStored(parent)) return false;
  // A producer that sends spans as they start would have sent the tool first.
  if (end === 0 || events.receivedAt.get(end) > events.receivedAt.get(start)) return false;
  // Many exporters never send the request around an agent. Before a tool, there is the model call that asked for it.
  const run = tables.runOf(start);
  const first = spans.start.get(topOf(tables, spans.spanOf.get(run.first)));
  if (spans.familyOf(top) === 'AGENT' && events.parent.get(first) === parent) return false;
  return now() < runningUntil(tables, run);
}

/** True only if no tool of any run holds an event. It does little work, and says false where that is not enough. */
export function isPlainlyOutsideTools(tables: Tables, event: EventRecord): boolean {
  const run = tables.runs.get(event.runId);
  if (!run || run.delegators?.length) return false;
  if (!run.hasTools && !run.traced) return true;
  const row = tables.rowOf(event);
  return row !== 0 && tables.updater.update(run, FEW_EVENTS) && !mayLieInTool(tables, speakerOf(tables, row));
}
