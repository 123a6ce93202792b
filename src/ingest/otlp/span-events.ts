import { badInput, EventailError, quote } from '../../core/errors.js';
import { asText, isObject, type JsonObject } from '../../core/json.js';
import { type Limits, limitExceeded } from '../../core/limits.js';
import { formatTime } from '../../core/time.js';
import { toJson } from '../../core/to-json.js';
import { derivedId } from '../derived-id.js';
import type { RawEvent } from '../jsonl/event-record.js';
import { readSource } from './attribute-reader.js';
import { KINDS, type Kind, SHAPES, type Shape, SOURCES, type SourceName } from './mapping.js';
import { type OtlpSpan, readSpan, type SpanGroup } from './request.js';
import { asMessage, compact } from './values.js';

/** A span's start and end, or why it has none. */
export type ConvertedSpan = { label: string } & (
  | { events: RawEvent[]; error?: undefined }
  | { error: string }
);

/** What the store adds to an event's details and metadata, rounded up. */
const BODY_OVERHEAD = 32;

function kindOf({ attributes }: OtlpSpan): Kind {
  const matches = (value: unknown, values: string[]) =>
    typeof value === 'string' && (values.includes(value) || values.includes(value.toUpperCase()));
  return KINDS.find(([key, values]) => matches(attributes[key], values))?.[2] ?? 'operation';
}

/** Why the span failed, if it did. The status OK is a producer's word that its exceptions were handled. */
function failureOf({ status, events, attributes }: OtlpSpan): string | undefined {
  const exception = events.findLast((event) => event.name === 'exception');
  if (status.code !== 'ERROR' && (status.code === 'OK' || !exception)) return undefined;
  const told = (exception?.attributes ?? {}) as JsonObject;
  const message =
    status.message || told['exception.message'] || told['exception.type'] || attributes['error.type'];
  return message ? asText(message) : 'The span failed, and gave no message.';
}

function timeOf(nanos: string): string {
  const micros = Number(nanos.slice(0, -3));
  if (!Number.isSafeInteger(micros)) throw badInput(`The time ${nanos} ns falls after the year 2255.`);
  return formatTime(micros);
}

function eventId(traceId: string, spanId: string, side: 'start' | 'end'): string {
  return derivedId(`otel ${traceId} ${spanId} ${side}`);
}

/**
 * Checks here what the store would, so that a span is rejected whole. Prompts and results in the details
 * are copies of attributes, so they give way rather than push an event past the limit.
 */
function bodyOf(details: JsonObject, otel: JsonObject, limits: Limits) {
  const metadata = toJson({ otel }, 'metadata', limits);
  const room = limits.eventBytes - BODY_OVERHEAD - Buffer.byteLength(JSON.stringify(metadata));
  const fits = () => Buffer.byteLength(JSON.stringify(details)) <= room;
  if (fits()) return { details, metadata };
  for (const [name, [form]] of Object.entries(SOURCES))
    if (form === 'json' || form === 'said') delete details[name];
  if (fits()) return { details, metadata };
  throw limitExceeded(limits, 'eventBytes', 'Its attributes, events or links are too large');
}

function toEvents(span: OtlpSpan, { resource, scope }: SpanGroup, limits: Limits): RawEvent[] {
  const { traceId, spanId, parentSpanId, attributes } = span;
  const kind = kindOf(span);
  const shape = SHAPES[kind];
  const read = (name: SourceName) => readSource(attributes, name, limits);
  // The conventions name a span by its operation and then its subject: "execute_tool search".
  const subject = span.name
    .replace(/^(?:invoke_agent|execute_tool|chat) (?=.)/, '')
    .slice(0, limits.nameLength);
  const detailsOf = (fields: Shape['startFields']) => {
    const details: JsonObject = {};
    if (shape.named)
      details[shape.named] = shape.named === 'operation' ? span.name : (read(shape.named) ?? subject);
    for (const name of fields) {
      const value = read(name);
      if (value !== undefined) details[name] = value;
    }
    return details;
  };
  const envelope = {
    runId: traceId,
    agentName: read('agentName') ?? (kind === 'agent' ? (read('functionName') ?? subject) : null),
    threadId:
      read('threadId') ?? readSource((resource.attributes ?? {}) as JsonObject, 'threadId', limits) ?? null,
  };
  const ids = { trace_id: traceId, span_id: spanId };
  const opening = { ...ids, parent_span_id: parentSpanId, name: span.name, time_unix_nano: span.start };
  const start = {
    id: eventId(traceId, spanId, 'start'),
    type: shape.start,
    timestamp: timeOf(span.start),
    ...envelope,
    parentEventId: parentSpanId ? eventId(traceId, parentSpanId, 'start') : null,
    ...bodyOf(
      detailsOf(shape.startFields),
      compact({ ...opening, attributes, ...span.rest, resource, scope }),
      limits,
    ),
  };
  const error = failureOf(span);
  const closing = { ...ids, time_unix_nano: span.end, status: compact(span.status), events: span.events };
  const end = {
    id: eventId(traceId, spanId, 'end'),
    type: (error && shape.failure) || shape.end,
    timestamp: timeOf(span.end),
    ...envelope,
    parentEventId: start.id,
    ...bodyOf(
      { ...detailsOf(shape.endFields), ...(error && { success: false, error }) },
      compact(closing),
      limits,
    ),
  };
  return [start, end];
}

/** Turns each span into its two events. These depend on that span alone, so a retry in any batch is a duplicate. */
export function* convertSpans(groups: readonly SpanGroup[], limits: Limits): Generator<ConvertedSpan> {
  let number = 0;
  for (const group of groups) {
    for (const span of group.spans) {
      const label = `Span ${++number}${isObject(span) && span.name ? ` (${quote(span.name)})` : ''}`;
      try {
        yield { label, events: toEvents(readSpan(asMessage(span, 'spans[]')), group, limits) };
      } catch (error) {
        if (!(error instanceof EventailError)) throw error;
        yield { label, error: `${label}: ${error.message}` };
      }
    }
  }
}
