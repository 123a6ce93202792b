import { LEASE_ATTRIBUTE } from '../../conventions/traces/lease-attribute.js';
import { type RunMark, readRunMark } from '../../conventions/traces/run-mark.js';
import { badInput } from '../../core/errors.js';
import type { JsonObject } from '../../core/json.js';
import { derivedId } from '../derived-id.js';
import { attributesOf, type Group } from './request.js';
import {
  attributes,
  child,
  children,
  compact,
  count,
  enumName,
  hexId,
  type Message,
  nanos,
  text,
} from './values.js';

/** One copy of a span, with plain values. Times are microseconds since 1970. */
export interface Span {
  traceId: string;
  spanId: string;
  /** Empty for a root. */
  parentSpanId: string;
  /** What its trace state says of its run. */
  mark: RunMark | undefined;
  /** The lease that holds its run, if it names one. */
  leaseId: string | undefined;
  start: number;
  /** The `metadata.otel` of its start. */
  opening: JsonObject;
  /** Null while it is open. */
  end: number | null;
  /** The `metadata.otel` of its end. */
  closing: JsonObject;
}

const KINDS = ['UNSPECIFIED', 'INTERNAL', 'SERVER', 'CLIENT', 'PRODUCER', 'CONSUMER'];
const CODES = ['UNSET', 'OK', 'ERROR'];

export function startId(traceId: string, spanId: string): string {
  return derivedId(`otel ${traceId} ${spanId} start`);
}

/** A span has further ends if fuller copies of it have come. `earlier` is how many it has before this one. */
export function endId(traceId: string, spanId: string, earlier = 0): string {
  return derivedId(`otel ${traceId} ${spanId} end${earlier || ''}`);
}

export function microsOf(nanoseconds: string): number {
  const micros = Number(nanoseconds.slice(0, -3));
  if (Number.isSafeInteger(micros)) return micros;
  throw badInput(`The time ${nanoseconds} ns falls after the year 2255.`);
}

function required(value: string, name: string): string {
  if (value) return value;
  throw badInput(`"${name}" is missing or zero.`);
}

/**
 * Logfire announces a span with a "pending" one that lasts no time. That has an id of its own, the real span as its
 * parent, and the real parent in an attribute. Its flags say nothing of the real parent. This returns the real span, open.
 */
function announcedBy(span: Message, given: JsonObject): Message | undefined {
  if (given['logfire.span_type'] !== 'pending_span') return undefined;
  const ids = { spanId: hexId(span, 'parentSpanId', 8), parentSpanId: given['logfire.pending_parent_id'] };
  return { ...span, ...ids, flags: 0, endTimeUnixNano: 0 };
}

export function readSpan(message: Message, { resource, scope }: Group): Span {
  const given = attributes(message);
  const leaseId = given[LEASE_ATTRIBUTE];
  // An exporter's copy of the same span lacks it, and must not seem less full for that.
  if (leaseId !== undefined) delete given[LEASE_ATTRIBUTE];
  const span = announcedBy(message, given) ?? message;
  const traceId = required(hexId(span, 'traceId', 16), 'traceId');
  const spanId = required(hexId(span, 'spanId', 8), 'spanId');
  const parentSpanId = hexId(span, 'parentSpanId', 8);
  const start = required(nanos(span, 'startTimeUnixNano'), 'startTimeUnixNano');
  const end = nanos(span, 'endTimeUnixNano');
  const traceState = text(span, 'traceState');
  const status = child(span, 'status');
  const events = children(span, 'events').map((event) =>
    compact({
      name: text(event, 'name'),
      time_unix_nano: nanos(event, 'timeUnixNano'),
      ...attributesOf(event),
    }),
  );
  const links = children(span, 'links').map((link) =>
    compact({
      trace_id: hexId(link, 'traceId', 16),
      span_id: hexId(link, 'spanId', 8),
      trace_state: text(link, 'traceState'),
      flags: count(link, 'flags'),
      ...attributesOf(link),
    }),
  );
  const opening = compact({
    trace_id: traceId,
    span_id: spanId,
    parent_span_id: parentSpanId,
    name: text(span, 'name'),
    time_unix_nano: start,
    attributes: given,
    kind: enumName(span, 'kind', KINDS),
    trace_state: traceState,
    flags: count(span, 'flags'),
    links,
    dropped_attributes_count: count(span, 'droppedAttributesCount'),
    dropped_events_count: count(span, 'droppedEventsCount'),
    dropped_links_count: count(span, 'droppedLinksCount'),
    resource,
    scope,
    open: !end,
    events: end ? undefined : events,
  });
  const closing = compact({
    trace_id: traceId,
    span_id: spanId,
    time_unix_nano: end,
    status: compact({ code: enumName(status, 'code', CODES), message: text(status, 'message') }),
    events,
  });
  return {
    traceId,
    spanId,
    parentSpanId,
    mark: readRunMark(traceState),
    leaseId: typeof leaseId === 'string' ? leaseId : undefined,
    start: microsOf(start),
    opening,
    end: end ? microsOf(end) : null,
    closing,
  };
}
