import { v7 as uuidv7 } from 'uuid';
import { badInput, quote } from '../core/errors.js';
import { isObject, type JsonObject, type JsonValue } from '../core/json.js';
import { type Limits, limitExceeded } from '../core/limits.js';
import { monotonicReading, now, parseTime } from '../core/time.js';
import { toJson } from '../core/to-json.js';
import type { AgentEvent } from './event.js';
import { checkFields, isDerivedPayload } from './fields.js';
import type { OwnTypes } from './own-types.js';

export interface ValidateOptions {
  limits: Limits;
  /** The types that are checked beside the catalog's. */
  ownTypes?: OwnTypes | undefined;
  /** The zone of times that name none. Default: the process's. */
  timeZone?: string | undefined;
  /** The instant at which the producer's monotonic clock read zero. Default: so that the reading is now. */
  clockZero?: number | undefined;
}

/** What `toJson` would make of an input's `details` and `metadata`. */
export type BodyAsJson = Record<'details' | 'metadata', JsonValue>;

const KEYS = new Set([
  ...['type', 'id', 'timestamp', 'agentName', 'runId', 'threadId', 'parentEventId', 'details', 'metadata'],
  'parentId',
  'parent_id',
]);

/** A name or id. Numbers read as their digits, and an empty string as absent. */
export function readName(value: unknown, field: string, limits: Limits): string | null {
  if (value == null || value === '') return null;
  if (typeof value !== 'string' && !Number.isFinite(value)) {
    throw badInput(`"${field}" must be a string, not ${quote(value)}.`);
  }
  const name = String(value);
  if (name.length > limits.nameLength) throw limitExceeded(limits, 'nameLength', `"${field}" is too long`);
  return name;
}

function readObject(
  value: unknown,
  field: 'details' | 'metadata',
  limits: Limits,
  body: BodyAsJson | undefined,
): JsonObject {
  if (value == null) return {};
  const copy = body ? body[field] : toJson(value, field, limits);
  if (!isObject(copy)) throw badInput(`"${field}" must be a JSON object, not ${quote(value)}.`);
  return copy as JsonObject;
}

function readTimestamp(value: unknown, { timeZone, clockZero }: ValidateOptions): number {
  if (value == null || value === '') return now();
  const reading = monotonicReading(value);
  if (reading === undefined) return parseTime(value, timeZone, 'timestamp', now());
  if (clockZero === undefined) return now();
  if (Number.isSafeInteger(clockZero + reading)) return clockZero + reading;
  throw badInput(`The clock reading ${quote(value)} falls after the year 2255.`);
}

/**
 * Checks a submitted event and fills in its defaults. The result shares nothing with the input, unless the caller
 * gives a `body` that does.
 */
export function validateEvent(input: unknown, options: ValidateOptions, body?: BodyAsJson): AgentEvent {
  const { limits } = options;
  if (!isObject(input)) throw badInput(`An event must be an object, not ${quote(input)}.`);
  for (const key in input) {
    // A handler's event has a payload, and may be published again.
    if (!KEYS.has(key) && !(key === 'payload' && isDerivedPayload(input.payload))) {
      throw badInput(
        `An event has no field ${quote(key)}. Its fields are type, id, timestamp, agentName, runId, ` +
          'threadId, parentEventId, details and metadata; put other data in "details".',
      );
    }
  }
  const type = readName(input.type, 'type', limits);
  if (!type?.trim()) throw badInput('An event needs a "type", such as "tool_call".');
  if (type.includes('*')) throw badInput(`The type ${quote(type)} contains "*", which filters reserve.`);
  const details = readObject(input.details, 'details', limits, body);
  checkFields(type, details);
  options.ownTypes?.get(type)?.check(details);
  return {
    id: readName(input.id, 'id', limits) ?? uuidv7(),
    type,
    timestamp: readTimestamp(input.timestamp, options),
    agentName: readName(input.agentName, 'agentName', limits),
    runId: readName(input.runId, 'runId', limits),
    threadId: readName(input.threadId, 'threadId', limits),
    parentEventId: readName(
      input.parentEventId ?? input.parentId ?? input.parent_id,
      'parentEventId',
      limits,
    ),
    details,
    metadata: readObject(input.metadata, 'metadata', limits, body),
  };
}

/** Checks an event that middleware passed on. Its timestamp is in microseconds already. */
export function revalidateEvent(event: AgentEvent, limits: Limits, ownTypes?: OwnTypes): AgentEvent {
  const { timestamp } = event;
  if (!Number.isSafeInteger(timestamp)) {
    throw badInput(`A middleware set "timestamp" to ${quote(timestamp)}; it must be whole microseconds.`);
  }
  return { ...validateEvent({ ...event, timestamp: null }, { limits, ownTypes }), timestamp };
}
