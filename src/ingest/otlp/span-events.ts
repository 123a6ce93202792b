import { KNOWN_FACTS, type OwnConventions, readTraceSpan } from '../../conventions/index.js';
import type { JsonObject } from '../../core/json.js';
import type { Limits } from '../../core/limits.js';
import { formatTime } from '../../core/time.js';
import type { Body } from '../../events/event.js';
import type { RawEvent } from '../raw-event.js';
import { fitted } from './oversize.js';
import { placementOf } from './placement.js';
import { BODY_OVERHEAD, isSmall, roughSizeOf, sizeOf } from './sizes.js';
import { endId, type Span, startId } from './span.js';
import { compact } from './values.js';

/** What the details need for names and tokens. */
const DETAILS_ROOM = 128;

/** A span's events, but for their thread. */
export interface SpanEvents {
  /** The thread that the span itself names. */
  threadId: string | null;
  start: RawEvent;
  /** Null while the span is open. */
  end: RawEvent | null;
  /** An end that holds the whole span, for when the start is stored already from a less full copy. */
  completion(id: string): Generator<undefined, RawEvent>;
  bytes: number;
}

/** A span in one object, as a completion holds it. */
function wholeSpan(opening: JsonObject, closing: JsonObject): JsonObject {
  const whole = Object.assign(
    {},
    opening,
    closing,
    compact({ start_time_unix_nano: opening.time_unix_nano }),
  );
  if (whole.omitted) whole.omitted = [opening.omitted ?? [], closing.omitted ?? []].flat();
  return whole;
}

/** The details only repeat what the metadata says, so the largest give way rather than push an event past a limit. */
function bodyOf(given: JsonObject, { otel, bytes }: { otel: JsonObject; bytes: number }, limits: Limits) {
  const room = limits.eventBytes - BODY_OVERHEAD;
  if (isSmall(bytes, room) && isSmall(roughSizeOf(given, limits.jsonDepth), room))
    return { details: given, metadata: { otel } };
  const fields = Object.entries(given).filter(([, value]) =>
    Number.isFinite(roughSizeOf(value, limits.jsonDepth - 1)),
  );
  let excess = sizeOf(Object.fromEntries(fields)) + sizeOf(otel) - room;
  const details = Object.fromEntries(fields);
  if (excess > 0) {
    const sizes = fields.map(([name, value]) => ({ name, size: sizeOf(value) + name.length }));
    for (const { name, size } of sizes.sort((a, b) => b.size - a.size)) {
      if (excess > 0) delete details[name];
      excess -= size;
    }
  }
  return { details, metadata: { otel } };
}

export function* eventsOfSpan(
  span: Span,
  limits: Limits,
  conventions?: OwnConventions,
): Generator<undefined, SpanEvents> {
  const { traceId, spanId } = span;
  const { runId, parentEventId } = placementOf(span);
  const room = limits.eventBytes - BODY_OVERHEAD - DETAILS_ROOM;
  const opening = yield* fitted(span.opening, room, limits);
  const closing = yield* fitted(span.closing, room, limits);
  const asRead = wholeSpan(opening.otel, closing.otel);
  asRead.time_unix_nano = span.opening.time_unix_nano ?? null;
  yield;
  const reading = readTraceSpan(asRead, conventions);
  yield;
  const nameOf = (name: string | null) => name?.slice(0, limits.nameLength) || null;
  const [agentName, threadId] = [nameOf(reading.agentName), nameOf(reading.threadId)];
  const eventOf = (id: string, type: string, time: number, parentEventId: string | null, body: Body) => {
    const { details, metadata } = body;
    return { id, type, timestamp: formatTime(time), runId, agentName, parentEventId, details, metadata };
  };
  const marks = compact({ internal: span.mark?.internal, lease_id: span.leaseId });
  const startBody = bodyOf(Object.assign({}, reading.start.details, marks), opening, limits);
  const start = eventOf(startId(traceId, spanId), reading.start.type, span.start, parentEventId, startBody);
  const facts = reading.factsOfStart({ threadId, ...start, timestamp: span.start });
  const [startDetails, { type, details }] = [reading.start.details, reading.end];
  const endOf = (id: string, body: Body) => eventOf(id, type, span.end as number, start.id, body);
  return {
    threadId,
    start: Object.assign(start, { [KNOWN_FACTS]: facts }),
    end: span.end === null ? null : endOf(endId(traceId, spanId), bodyOf(details, closing, limits)),
    *completion(id) {
      const whole = yield* fitted(wholeSpan(opening.otel, closing.otel), room, limits);
      return endOf(id, bodyOf({ ...startDetails, ...details }, whole, limits));
    },
    bytes: opening.bytes + closing.bytes,
  };
}
