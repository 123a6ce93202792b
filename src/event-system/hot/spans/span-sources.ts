import {
  AWAITS_PARENT,
  CANCELS,
  COMPLETES,
  FAILURE,
  GUESSED,
  PAUSES,
  TRACED,
} from '../../../conventions/index.js';
import { type Family, spanRole } from '../../../events/roles.js';
import type { EventTable } from '../event-table.js';
import type { SpanTable } from './span-table.js';

// A span's kind, name and call id are needed at its start, but a traced span may tell them only in its end.
// So they are noted as events arrive, and the pass over the run's events reads them from here.

/** The family of the span that a start begins, by its best description. */
export function describedFamily(events: EventTable, spans: SpanTable, span: number): Family {
  return events.familyOf(spans.source.get(span));
}

/** Whether a span's parent belongs to its trace, and has not arrived. */
export function isOrphan(events: EventTable, spans: SpanTable, span: number): boolean {
  const parent = events.parent.get(spans.start.get(span));
  return parent !== 0 && !events.isStored(parent) && events.is(spans.source.get(span), AWAITS_PARENT);
}

function isTracedCall(events: EventTable, spans: SpanTable, span: number): boolean {
  return (
    span !== 0 && events.is(spans.start.get(span), TRACED) && describedFamily(events, spans, span) === 'MODEL'
  );
}

/** How many traced model calls lie directly in a traced model call. */
export function callsInside(events: EventTable, spans: SpanTable, span: number): number {
  if (!isTracedCall(events, spans, span)) return 0;
  const start = spans.start.get(span);
  const isInside = (row: number) =>
    events.run.get(row) === events.run.get(start) && isTracedCall(events, spans, spans.startedBy.get(row));
  return events.childrenOf(start).filter(isInside).length;
}

/**
 * Whether a traced model call is none, since it holds several others. So is one that was only guessed to be a call,
 * if it holds an agent: an application's span may well name the model and sum up the tokens of its request.
 */
export function onlyWrapsCalls(events: EventTable, spans: SpanTable, span: number): boolean {
  if (callsInside(events, spans, span) > 1) return true;
  const isAgent = (child: number) => child !== 0 && describedFamily(events, spans, child) === 'AGENT';
  return (
    events.is(spans.source.get(span), GUESSED) &&
    events.childrenOf(spans.start.get(span)).some((row) => isAgent(spans.startedBy.get(row)))
  );
}

/** Whether a traced model call stays open over the tools or agents that it asked for, around the call that was really made. */
export function outlastsItsCall(events: EventTable, spans: SpanTable, span: number): boolean {
  const start = spans.start.get(span);
  if (!spans.lastCopy.get(span) || events.parent.get(spans.shownStart(span)) !== start) return false;
  const isAskedFor = (child: number) =>
    child !== 0 && ['TOOL', 'AGENT'].includes(describedFamily(events, spans, child));
  return (
    isTracedCall(events, spans, span) &&
    events.childrenOf(start).some((row) => isAskedFor(spans.startedBy.get(row)))
  );
}

/** Notes what an event says of the span that its parent starts. Calls `redo` with each start that now reads differently. */
export function noteChild(
  events: EventTable,
  spans: SpanTable,
  row: number,
  runIsTraced: boolean,
  redo: (start: number) => void,
): void {
  const start = events.parent.get(row);
  const span = spans.startedBy.get(start);
  if (span === 0 || events.run.get(start) !== events.run.get(row)) return;
  if (events.is(row, COMPLETES)) {
    const source = spans.source.get(span);
    if (source !== start && events.byTime.compare(source, row) > 0) return;
    spans.source.set(span, row);
    spans.call.set(span, events.call.get(row));
    redo(start);
    const outer = events.parent.get(start);
    if (
      events.run.get(outer) === events.run.get(row) &&
      isTracedCall(events, spans, spans.startedBy.get(outer))
    )
      redo(outer);
  } else if (spans.startedBy.get(row)) {
    if (isTracedCall(events, spans, span) && events.is(row, TRACED)) redo(start);
  } else if (
    events.call.get(row) > spans.call.get(span) &&
    spanRole(events.typeOf(row))?.family === 'MODEL'
  ) {
    spans.call.set(span, events.call.get(row));
    if (runIsTraced) redo(start);
  }
}

/** For the end of a traced span, the event that describes that span. For any other event, itself. */
export function describerOf(events: EventTable, spans: SpanTable, end: number): number {
  const start = events.parent.get(end);
  const linked = events.is(end, TRACED) && events.run.get(start) === events.run.get(end);
  return (linked && spans.source.get(spans.startedBy.get(start))) || end;
}

/** How an end says that its span ended: PAUSES, CANCELS, FAILURE or 0. A pause or a cancellation is no failure. */
export function outcomeOf(events: EventTable, spans: SpanTable, end: number): number {
  const said = (flags: number) => flags & PAUSES || flags & CANCELS || flags & FAILURE;
  // A start only infers the outcome, as from an answer that is missing, so its end has the last word.
  return said(events.flags.get(end)) || said(events.flags.get(describerOf(events, spans, end)));
}
