import type { JsonObject } from '../core/json.js';
import type { AgentEvent } from '../events/event.js';
import { AG_UI_RUN, boundsAgUiRun } from './ag-ui.js';
import type { Facts } from './facts.js';
import type { OwnConventions } from './own-conventions.js';
import { leaseOf, ownFacts, ownFailure } from './own-facts.js';
import { Reading } from './traces/reading.js';
import { detailsOf, NO_MESSAGE, type TraceSpanEvents } from './traces/span-details.js';
import { hasPlainEnd, tracedOutcome, traceFacts } from './traces/trace-facts.js';
import { TraceSpan } from './traces/trace-span.js';
import { otelOf, readEvent } from './traces/traced-events.js';

/** Raise this whenever {@link factsOf} gives another answer for some event. Stores then derive their facts anew. */
export const READING_VERSION = 3;

/**
 * The key under which an event to be published may bring its facts, if its maker has read it already.
 * It is a symbol, so that no request can send it.
 */
export const KNOWN_FACTS = Symbol('facts');

/** The facts of one event, from that event alone. */
export function factsOf(event: AgentEvent): Facts {
  const otel = otelOf(event);
  return completed(otel ? traceFacts(event, otel) : ownFacts(event), event);
}

/** The types and details of a span's two events, and the means to get the facts of the first. */
export interface SpanAsEvents extends TraceSpanEvents {
  /** Gives what {@link factsOf} gives for the span's start, without reading the span's messages again. */
  factsOfStart(start: AgentEvent): Facts;
}

/** Reads a span that has arrived. `otel` is the whole span. */
export function readTraceSpan(otel: JsonObject, conventions?: OwnConventions): SpanAsEvents {
  const whole = new Reading(new TraceSpan(otel), conventions);
  const factsOfStart = (start: AgentEvent) => {
    const opening = start.metadata.otel as JsonObject;
    // A start lacks the span's events and status. Most spans have nothing there that a producer reads.
    const reading = hasPlainEnd(otel, conventions)
      ? whole
      : new Reading(new TraceSpan(opening, [], whole.span), conventions);
    return completed(traceFacts(start, opening, reading), start);
  };
  return Object.assign(detailsOf(whole), { factsOfStart });
}

function completed(facts: Facts, event: AgentEvent): Facts {
  if (boundsAgUiRun(event)) facts.flags |= AG_UI_RUN;
  const lease = leaseOf(event);
  if (lease) facts.extra = { ...facts.extra, lease };
  return facts;
}

/** The message of an event that has the FAILURE flag. */
export function failureOf(event: AgentEvent): string | null {
  const otel = otelOf(event);
  if (!otel) return ownFailure(event);
  const outcome = tracedOutcome(event, readEvent(event, otel));
  return outcome?.is === 'failed' ? (outcome.message ?? NO_MESSAGE) : null;
}
