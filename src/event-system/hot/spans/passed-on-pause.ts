import { TRACED } from '../../../conventions/index.js';
import type { EventTable } from '../event-table.js';
import { describerOf } from './span-sources.js';
import { FAILED, PAUSED, type SpanTable } from './span-table.js';

// Frameworks pause by throwing. The spans around the one that threw may then record no more than the status ERROR.

/** Whether a traced span has failed without giving a message or the class of an error. */
function hasBareError(events: EventTable, spans: SpanTable, span: number): boolean {
  const end = spans.end.get(span);
  if (spans.status.get(span) !== FAILED || !events.is(end, TRACED)) return false;
  const rows = [end, describerOf(events, spans, end)];
  return rows.every((row) => !events.cause.get(row) && !events.errorClass.get(row));
}

/** Whether a span's bare error only passes on the pause of a child, after which nothing failed or asked a model again. */
export function passesOnPause(events: EventTable, spans: SpanTable, span: number): boolean {
  if (!hasBareError(events, spans, span)) return false;
  for (let child = spans.lastChild.get(span); child; child = spans.previousSibling.get(child)) {
    const status = spans.status.get(child);
    if (status === PAUSED) return true;
    if (status === FAILED || spans.familyOf(child) === 'MODEL') return false;
  }
  return false;
}
