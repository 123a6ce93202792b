import type { JsonObject } from '../../core/json.js';
import type { EventType } from '../../events/catalog.js';
import type { TraceKind } from '../producers/producer.js';
import { usageDetails } from '../usage.js';
import type { Value } from '../values.js';
import type { Reading } from './reading.js';
import { httpStatus, spanOutcome } from './span-outcome.js';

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

/** The types and details of the two events that a span is stored as. */
export function detailsOf(reading: Reading): TraceSpanEvents {
  const { kind, subject } = reading;
  const [startType, endType, nameField] = EVENTS[kind];
  const outcome = spanOutcome(reading);
  const failed = outcome?.is === 'failed';
  const [start, end]: [JsonObject, JsonObject] = [{}, {}];
  for (const details of [start, end]) {
    put(details, nameField, subject);
    if (kind === 'tool') put(details, 'call_id', reading.name('callId'));
    if (kind === 'model') put(details, 'provider', reading.name('provider'));
  }
  put(start, 'message', reading.inputText);
  put(start, 'declared_request', reading.declared('request'));
  put(start, 'arguments', reading.arguments);
  if (kind !== 'operation') put(end, 'response', reading.outputText);
  put(end, 'declared_answer', reading.declared('answer'));
  put(end, 'result', reading.result);
  if (kind === 'model') put(end, 'response_id', reading.name('responseId'));
  Object.assign(end, usageDetails(reading.usage));
  if (failed) {
    end.success = false;
    end.error = outcome.message ?? httpStatus(reading.span) ?? NO_MESSAGE;
  } else put(end, 'outcome', outcome?.is);
  return {
    kind,
    agentName: reading.agent,
    threadId: reading.thread,
    start: { type: startType, details: start },
    end: { type: failed && kind === 'tool' ? 'tool_error' : endType, details: end },
  };
}

function put(details: JsonObject, key: string, value: Value): void {
  if (value != null) details[key] = value;
}
