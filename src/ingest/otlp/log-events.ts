import { SPAN_LOG } from '../../conventions/index.js';
import { LOG_RUN_ATTRIBUTE } from '../../conventions/traces/run-mark.js';
import { objectOf } from '../../conventions/values.js';
import type { JsonObject } from '../../core/json.js';
import type { Limits } from '../../core/limits.js';
import { formatTime } from '../../core/time.js';
import { derivedId } from '../derived-id.js';
import type { RawEvent } from '../raw-event.js';
import { EVALUATION, scoreOf } from './evaluations.js';
import { fitted } from './oversize.js';
import { attributesOf, type Group } from './request.js';
import { BODY_OVERHEAD } from './sizes.js';
import { microsOf, startId } from './span.js';
import { anyValue, compact, field, hexId, type Message, nanos, text } from './values.js';

const CONTENT_ATTRIBUTE = /^gen_ai\.(?:(?:in|out)put\.messages|system_instructions|prompt|completion)/;

export interface LogEvent {
  event: RawEvent;
  bytes: number;
}

/**
 * A GenAI log record as an event, which for an evaluation is a score; null for any other record, or one that names no span.
 * @param repeats Counts identical records in a group. A prompt may well hold one message twice.
 */
export function* eventOfLog(
  record: Message,
  group: Group,
  repeats: Map<string, number>,
  limits: Limits,
): Generator<undefined, LogEvent | null> {
  const given = attributesOf(record);
  const name = text(record, 'eventName') || given.attributes['event.name'];
  const isGenAi =
    (typeof name === 'string' && name.startsWith('gen_ai.')) ||
    Object.keys(given.attributes).some((key) => CONTENT_ATTRIBUTE.test(key));
  if (!isGenAi) return null;
  const [traceId, spanId] = [hexId(record, 'traceId', 16), hexId(record, 'spanId', 8)];
  if (!traceId || !spanId) return null;
  const time = nanos(record, 'timeUnixNano') || nanos(record, 'observedTimeUnixNano');
  const whole: JsonObject = compact({
    trace_id: traceId,
    span_id: spanId,
    time_unix_nano: time,
    event_name: name,
    body: anyValue(field(record, 'body')),
    ...given,
    scope: group.scope,
  });
  // A collector may add attributes to a copy. Those of the conventions are the record's own.
  const own = Object.entries(given.attributes).filter(([key]) => key.startsWith('gen_ai.'));
  const content = derivedId(
    JSON.stringify([traceId, spanId, time, name, whole.body, own.sort(([a], [b]) => (a < b ? -1 : 1))]),
  );
  const earlier = repeats.get(content) ?? 0;
  repeats.set(content, earlier + 1);
  yield;
  const { otel, bytes } = yield* fitted(whole, limits.eventBytes - BODY_OVERHEAD, limits);
  const named = given.attributes[LOG_RUN_ATTRIBUTE];
  const score = name === EVALUATION ? scoreOf(objectOf(otel.attributes)) : undefined;
  const event = {
    id: derivedId(`otel log ${content} ${earlier}`),
    type: score ? 'run_score' : SPAN_LOG,
    timestamp: time ? formatTime(microsOf(time)) : null,
    runId: typeof named === 'string' && named ? named : traceId,
    parentEventId: startId(traceId, spanId),
    ...(score && { details: score }),
    metadata: { otel },
  };
  return { event, bytes };
}
