import type { JsonObject } from '../../core/json.js';
import type { EventType } from '../../events/catalog.js';
import { assistantText, userText } from '../messages/message.js';
import type { OwnConventions } from '../own-conventions.js';
import type { TraceKind } from '../producers/producer.js';
import { usageDetails } from '../usage.js';
import type { Value } from '../values.js';
import { Reading } from './reading.js';
import { httpStatus, spanOutcome } from './span-outcome.js';
import { TraceSpan } from './trace-span.js';

export interface TraceSpanEvents {
  kind: TraceKind;
  agentName: string | null;
  threadId: string | null;
  start: { type: EventType; details: JsonObject };
  end: { type: EventType; details: JsonObject };
}

export const NO_MESSAGE = 'The span failed, and gave no message.';

const EVENTS: Record<TraceKind, [start: EventType, end: EventType, nameField: string]> = {
  agent: ['agent_start', 'agent_complete', ''],
  tool: ['tool_start', 'tool_complete', 'tool_name'],
  model: ['model_request', 'model_response', 'model'],
  operation: ['operation_start', 'operation_complete', 'operation'],
};

function present(fields: [key: string, value: Value][]): JsonObject {
  const details: JsonObject = {};
  for (const [key, value] of fields) if (value != null) details[key] = value;
  return details;
}

/** The types and details of the two events that a span is stored as. `otel` is the whole span. */
export function readTraceSpan(otel: JsonObject, conventions?: OwnConventions): TraceSpanEvents {
  const reading = new Reading(new TraceSpan(otel), conventions);
  const { kind, usage } = reading;
  const [startType, endType, nameField] = EVENTS[kind];
  const outcome = spanOutcome(reading);
  const failed = outcome?.is === 'failed';
  const both: [string, Value][] = [
    [nameField, reading.subject],
    ['call_id', kind === 'tool' ? reading.name('callId') : null],
    ['provider', kind === 'model' ? reading.name('provider') : null],
  ];
  const start = present([
    ...both,
    ['message', userText(reading.input)],
    ['declared_request', reading.declared('request')],
    ['arguments', reading.arguments],
  ]);
  const end = present([
    ...both,
    ['response', kind === 'operation' ? null : assistantText(reading.output)],
    ['declared_answer', reading.declared('answer')],
    ['result', reading.result],
    ['response_id', kind === 'model' ? reading.name('responseId') : null],
    ...Object.entries(usageDetails(usage)),
    ['success', failed ? false : null],
    failed ? ['error', outcome.message ?? httpStatus(reading.span) ?? NO_MESSAGE] : ['outcome', outcome?.is],
  ]);
  return {
    kind,
    agentName: reading.agent,
    threadId: reading.thread,
    start: { type: startType, details: start },
    end: { type: failed && kind === 'tool' ? 'tool_error' : endType, details: end },
  };
}
