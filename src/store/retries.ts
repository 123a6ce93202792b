import { hashJson } from '../core/hash.js';
import type { JsonValue } from '../core/json.js';
import type { EventRecord } from '../event-system/index.js';
import type { AgentEvent } from '../events/event.js';

/** What a request's options gave to an event that lacked it. `timestamp` is there if the request named its zone. */
export type Filled = Partial<Pick<AgentEvent, 'runId' | 'agentName' | 'threadId' | 'timestamp'>>;

/** What is kept of an input, before middleware, to tell whether it repeats a stored event. */
export interface Identity {
  /** A hash of the input and of the names that were filled in. It is stored with the event. */
  fingerprint: number;
  /** A hash of the input alone. Events that release 0.1.0 stored have this as their fingerprint. */
  bareFingerprint: number;
  /** {@link contentHash} and timestamp of the input, to know a stored event that comes back from an export. */
  content: number;
  time: number;
  filled: Filled | undefined;
}

/** An event that has an id already: in the log, or earlier in this commit. */
export interface Original {
  record: EventRecord;
  fingerprint: number;
  content(): number;
}

/** All that an event says but its id and time. */
export function contentOf(event: Omit<AgentEvent, 'id' | 'timestamp'>): JsonValue {
  const { type, agentName, runId, threadId, parentEventId, details, metadata } = event;
  return [type, agentName, runId, threadId, parentEventId, details, metadata];
}

export function contentHash(event: Omit<AgentEvent, 'id' | 'timestamp'>): number {
  return hashJson(contentOf(event));
}

/** @param content 0 for an event that no retry could name. */
export function identify(
  content: number,
  sentTime: unknown,
  time: number,
  filled: Filled | undefined,
): Identity {
  const bareFingerprint = content && hashJson([content, String(sentTime?.valueOf() ?? '')]);
  const { runId = null, agentName = null, threadId = null } = filled ?? {};
  const named = content && (runId ?? agentName ?? threadId);
  const fingerprint = named ? hashJson([bareFingerprint, runId, agentName, threadId]) : bareFingerprint;
  return { fingerprint, bareFingerprint, content, time, filled };
}

/** Whether an input says the same as the event that has its id. `event` is what middleware made of the input. */
export function isRetry(
  input: Identity,
  event: AgentEvent,
  { record, fingerprint, content }: Original,
): boolean {
  const { filled = {} } = input;
  // A time that middleware has replaced says nothing about the zone.
  if (filled.timestamp === event.timestamp && filled.timestamp !== record.timestamp) return false;
  if (input.fingerprint === fingerprint) return true;
  const isSameInput =
    input.bareFingerprint === fingerprint || (input.time === record.timestamp && input.content === content());
  return (
    isSameInput &&
    (['runId', 'agentName', 'threadId'] as const).every(
      (name) => !filled[name] || record[name] === filled[name] || record[name] === event[name],
    )
  );
}
