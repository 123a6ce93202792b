import { badInput, quote } from '../../core/errors.js';
import { hashJson } from '../../core/hash.js';
import { isObject, type JsonObject, setKey } from '../../core/json.js';
import { camelCase } from '../../events/catalog.js';

/** An event of the AG-UI protocol, with its keys in camel case and no nulls. */
export interface SourceEvent extends JsonObject {
  type: string;
}

/**
 * The protocol's event types, and the texts of each that Eventail reads. One with a `?` may be absent.
 * The `THINKING` types are what versions before 1.0 called reasoning.
 */
// biome-ignore format: a table reads best with one entry a line
const TEXTS: Record<string, string[]> = {
  RUN_STARTED: ['runId', 'threadId?', 'parentRunId?'],
  RUN_FINISHED: [],
  RUN_ERROR: ['message'],
  STEP_STARTED: ['stepName'],
  STEP_FINISHED: ['stepName'],
  TEXT_MESSAGE_START: ['messageId', 'role?'],
  TEXT_MESSAGE_CONTENT: ['messageId', 'delta'],
  TEXT_MESSAGE_END: ['messageId'],
  TEXT_MESSAGE_CHUNK: ['messageId?', 'role?', 'delta?'],
  TOOL_CALL_START: ['toolCallId', 'toolCallName'],
  TOOL_CALL_ARGS: ['toolCallId', 'delta'],
  TOOL_CALL_END: ['toolCallId'],
  TOOL_CALL_CHUNK: ['toolCallId?', 'toolCallName?', 'delta?'],
  TOOL_CALL_RESULT: ['toolCallId'],
  REASONING_START: [],
  REASONING_MESSAGE_START: [],
  REASONING_MESSAGE_CONTENT: ['delta'],
  REASONING_MESSAGE_END: [],
  REASONING_MESSAGE_CHUNK: ['delta?'],
  REASONING_END: [],
  REASONING_ENCRYPTED_VALUE: [],
  THINKING_START: [],
  THINKING_TEXT_MESSAGE_START: [],
  THINKING_TEXT_MESSAGE_CONTENT: ['delta'],
  THINKING_TEXT_MESSAGE_END: [],
  THINKING_END: [],
  SUBAGENT_STARTED: ['subagentRunId', 'name', 'parentSubagentRunId?', 'parentToolCallId?'],
  SUBAGENT_FINISHED: ['subagentRunId'],
  SUBAGENT_ERROR: ['subagentRunId', 'message'],
  STATE_SNAPSHOT: [],
  STATE_DELTA: [],
  MESSAGES_SNAPSHOT: [],
  ACTIVITY_SNAPSHOT: [],
  ACTIVITY_DELTA: [],
  CUSTOM: ['name'],
  RAW: [],
};

/**
 * The type of an event that Eventail adds to a stream after a replay with fewer or more events than the original.
 * Its `shift` is what to add to the sender's indexes from there on.
 */
export const REPLAYED = 'REPLAYED';

/** The event in a record that has one of the protocol's types. One with `details` is Eventail's own, as in an export. */
export function asSourceEvent(record: unknown): SourceEvent | undefined {
  if (!isObject(record) || typeof record.type !== 'string') return undefined;
  if (!Object.hasOwn(TEXTS, record.type) || 'details' in record) return undefined;
  const event: SourceEvent = { type: record.type };
  for (const [key, value] of Object.entries(record as JsonObject)) {
    // Python's SDK writes snake case and nulls unless it is told otherwise.
    if (value !== null) setKey(event, camelCase(key), value);
  }
  delete event.rawEvent;
  return event;
}

export function checkSourceEvent(event: SourceEvent): void {
  for (const entry of [...(TEXTS[event.type] ?? []), 'runId?', 'subagentRunId?']) {
    const value = event[entry.replace('?', '')];
    if (typeof value === 'string' || (value === undefined && entry.endsWith('?'))) continue;
    const given = value === undefined ? '' : `, not ${quote(value)}`;
    throw badInput(`The AG-UI event ${event.type} needs "${entry.replace('?', '')}" as a string${given}.`);
  }
  const index = event.eventIndex ?? 0;
  if (!Number.isSafeInteger(index) || (index as number) < 0) {
    throw badInput(`"eventIndex" must be a whole number from 0, not ${quote(index)}.`);
  }
}

/** Whether it carries a piece of a text. Such an event may well be followed by an identical one. */
export function isFragment({ type }: SourceEvent): boolean {
  return /_(?:CONTENT|ARGS|CHUNK)$/.test(type);
}

/** Whether it opens or closes something that has an id, and so occurs once in a run. */
export function occursOnce({ type }: SourceEvent): boolean {
  return /^(?:RUN_|SUBAGENT_|(?:TEXT|TOOL|REASONING)_.*(?:START|END|RESULT)$)/.test(type);
}

/**
 * Tells an event from the others that could be in its place. It is stored, and a fragment is short enough to
 * guess from a whole hash, even if redaction hid it. So only 8 bits of a fragment's text count.
 */
export function digestOf({ runId: _run, eventIndex: _index, ...event }: SourceEvent): number {
  const { delta } = event;
  return hashJson(typeof delta === 'string' ? { ...event, delta: hashJson(delta) % 256 } : event);
}
