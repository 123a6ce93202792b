import { isObject, type JsonObject } from '../../core/json.js';
import type { AgentEvent } from '../../events/event.js';
import { spanRole } from '../../events/roles.js';
import { conventionsOf } from '../own-conventions.js';
import type { TraceKind } from '../producers/producer.js';
import { lookUp } from '../values.js';
import { Reading } from './reading.js';
import { TraceSpan } from './trace-span.js';

/** The type of the event that a GenAI log record is stored as. */
export const SPAN_LOG = 'span_log';

const KINDS: Record<string, TraceKind> = {
  agent: 'agent',
  tool: 'tool',
  model: 'model',
  operation: 'operation',
};

/** The kind that an event's type stands for, if a traced span can have that type. */
export function kindOfType(type: string): TraceKind | undefined {
  return lookUp(KINDS, spanRole(type)?.family);
}

/** The part of a span that an event holds, or undefined for an event that is from no trace. */
export function otelOf({ type, metadata: { otel } }: AgentEvent): JsonObject | undefined {
  return isObject(otel) && otel.span_id && (type === SPAN_LOG || kindOfType(type)) ? otel : undefined;
}

/** Whether a part has the span's name and attributes: a start does, and so does a completion. */
export function describesSpan(event: AgentEvent, otel: JsonObject): boolean {
  if (event.type === SPAN_LOG) return false;
  return spanRole(event.type)?.starts === true || otel.name !== undefined || otel.attributes !== undefined;
}

/** What one event can tell of its span. */
export function readEvent(event: AgentEvent, otel: JsonObject): Reading {
  const conventions = conventionsOf(otel);
  if (event.type === SPAN_LOG) return new Reading(new TraceSpan({}, [otel]), conventions, 'model');
  const kind = describesSpan(event, otel) ? undefined : kindOfType(event.type);
  return new Reading(new TraceSpan(otel), conventions, kind);
}

function joinParts(events: AgentEvent[]): Reading {
  const [described, ends, logs]: [JsonObject[], JsonObject[], JsonObject[]] = [[], [], []];
  let time: JsonObject = {};
  for (const event of events) {
    const otel = event.metadata.otel as JsonObject;
    (event.type === SPAN_LOG ? logs : describesSpan(event, otel) ? described : ends).push(otel);
    if (spanRole(event.type)?.starts) time = { time_unix_nano: otel.time_unix_nano ?? null };
  }
  const whole: JsonObject = {};
  const attributes: JsonObject[] = [];
  const omitted = [...ends, ...described, ...logs].flatMap((otel) => otel.omitted ?? []);
  for (const otel of [...ends, ...described]) {
    Object.assign(whole, otel);
    if (isObject(otel.attributes)) attributes.push(otel.attributes);
  }
  Object.assign(whole, time, { omitted, attributes: Object.fromEntries(attributes.flatMap(Object.entries)) });
  const first = events[0] as AgentEvent;
  const kind = described.length > 0 ? undefined : (kindOfType(first.type) ?? 'model');
  return new Reading(new TraceSpan(whole, logs), conventionsOf(first.metadata.otel as JsonObject), kind);
}

/** One reading for each span that the events are parts of. A completion adds to its start, and overrides it. */
export function readSpans(events: AgentEvent[]): Reading[] {
  const spans = new Map<unknown, AgentEvent[]>();
  for (const event of events) {
    const id = otelOf(event)?.span_id;
    if (id !== undefined && !spans.get(id)?.push(event)) spans.set(id, [event]);
  }
  return [...spans.values()].map(joinParts);
}
