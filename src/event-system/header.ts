import type { Facts } from '../conventions/index.js';
import type { Body, Envelope } from '../events/event.js';

/** Where an event's body is, and how large. */
export interface BodyRef {
  position: number;
  bodyBytes: number;
}

/** A recorded event as queries return it: a copy, which stays valid whatever happens to the index. */
export interface EventRecord extends Envelope, BodyRef {
  /** When it was stored, in microseconds since 1970. */
  receivedAt: number;
  /** Set once it has been read. */
  body?: Body | undefined;
  /** The position at which it is delivered, if that lies after its own. See query/log-order.ts. */
  dueAt?: number | undefined;
  /** In a scoped view: its text cannot be judged yet, so it has no place in the scope's log so far. */
  isHeld?: boolean | undefined;
  /** In a scoped view: its text is not shown. */
  hidesText?: boolean | undefined;
  /** In a scoped view: it concerns a tool whose data the grant reveals by name. */
  revealsTool?: boolean | undefined;
}

/** A flag beside those of the facts: the event came from a file, so its arrival does not show that its run is alive. */
export const IMPORTED = 1 << 28;

/** All that the read model is told about an event. */
export interface Header extends EventRecord, Facts {
  /** When its run's monotonic clock read zero, if its timestamp was a reading of that clock. */
  clockZero: number | null;
}

/** Without its facts, which a scoped view must never be given. */
export function recordOf(header: EventRecord, body?: Body): EventRecord {
  const { id, type, timestamp, agentName, runId, threadId, parentEventId, position, receivedAt, bodyBytes } =
    header;
  // biome-ignore format: a line for each field would say no more
  return { id, type, timestamp, agentName, runId, threadId, parentEventId, position, receivedAt, bodyBytes, body };
}
