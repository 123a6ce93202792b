import type { AgentEvent } from '../events/event.js';
import { AG_UI_RUN, boundsAgUiRun } from './ag-ui.js';
import type { Facts } from './facts.js';
import { leaseOf, ownFacts, ownFailure } from './own-facts.js';
import { NO_MESSAGE } from './traces/span-details.js';
import { tracedOutcome, traceFacts } from './traces/trace-facts.js';
import { otelOf, readEvent } from './traces/traced-events.js';

/** Raise this whenever {@link factsOf} gives another answer for some event. Stores then derive their facts anew. */
export const READING_VERSION = 3;

/** The facts of one event, from that event alone. */
export function factsOf(event: AgentEvent): Facts {
  const otel = otelOf(event);
  const facts = otel ? traceFacts(event, otel) : ownFacts(event);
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
