import { hashJson } from '../core/hash.js';
import type { JsonValue } from '../core/json.js';
import type { EventRecord } from '../event-system/index.js';
import type { AgentEvent } from '../events/event.js';

/** What a request's options gave to an event that lacked it. `timestamp` is there if the request named its zone. */
export type Filled = Partial<Pick<AgentEvent, 'runId' | 'agentName' | 'threadId' | 'timestamp'>>;

/** What is kept of an input, before middleware, to tell whether it repeats a stored event. */
export interface Identity {
  /**
   * A hash of the input and of the names that were filled in. It is stored with the event. It is 0 if the input has
   * no id, or if it is stored as it was sent, since a retry can then be compared with the stored event itself.
   */
  fingerprint: number;
  /** {@link contentHash} of the input; 0 if the event is still the input, which is then hashed only for a retry. */
  content: number;
  /** The input's timestamp as it was sent, and as it was read. */
  sentTime: unknown;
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

/** A hash of the input alone. Events that release 0.1.0 stored have this as their fingerprint. */
function bareFingerprint(content: number, sentTime: unknown): number {
  return hashJson([content, String(sentTime ?? '')]);
}

function withNames(bare: number, { runId = null, agentName = null, threadId = null }: Filled = {}): number {
  return (runId ?? agentName ?? threadId) ? hashJson([bare, runId, agentName, threadId]) : bare;
}

/** @param content 0 for an event that needs no fingerprint. */
export function identify(
  content: number,
  givenTime: unknown,
  time: number,
  filled: Filled | undefined,
): Identity {
  const sentTime = givenTime?.valueOf();
  const fingerprint = content && withNames(bareFingerprint(content, sentTime), filled);
  return { fingerprint, content, sentTime, time, filled };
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
  const sent = input.content || contentHash(event);
  const bare = bareFingerprint(sent, input.sentTime);
  if (withNames(bare, filled) === fingerprint) return true;
  const isSameInput = bare === fingerprint || (input.time === record.timestamp && sent === content());
  return (
    isSameInput &&
    (['runId', 'agentName', 'threadId'] as const).every(
      (name) => !filled[name] || record[name] === filled[name] || record[name] === event[name],
    )
  );
}
