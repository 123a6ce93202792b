import { createHmac } from 'node:crypto';
import { BY_TOKEN } from '../conventions/index.js';
import { badInput, EventailError, quote } from '../core/errors.js';
import type { JsonObject } from '../core/json.js';
import type { ControlState } from '../event-system/index.js';
import type { EventType } from '../events/catalog.js';
import { derivedId } from '../ingest/derived-id.js';
import type { Outcome } from '../store/outcome.js';
import type { Store } from '../store/store.js';

/** Who has asked for an event. */
export interface Caller {
  /** Whether it holds a scoped token. */
  isScoped?: boolean | undefined;
  /** The labels that its key stamps on what it publishes. */
  labels?: Readonly<Record<string, string>> | undefined;
}

/** An event that the server adds to a run. */
export interface ControlEvent {
  type: EventType;
  /** A run has at most one event of a type with the same key, however many servers publish it at once. */
  key?: string | number;
  details?: JsonObject;
  by?: Caller | undefined;
  /** In milliseconds since 1970. Default: now. It is never before the run's own events. */
  timestamp?: number;
}

export const RUN_CANCELLED: ControlEvent = {
  type: 'run_cancelled',
  details: { reason: 'It was asked to stop, and no agent held it.' },
};

export function unknownRun(id: string): EventailError {
  return badInput(`There is no run ${quote(id)}.`);
}

/** The store's secret goes into it, so that no publisher can take the id first. */
export function idOf(
  store: Store,
  run: Pick<ControlState, 'id' | 'firstPosition'>,
  { type, key = '' }: ControlEvent,
): string {
  const text = JSON.stringify(['control', run.id, run.firstPosition, type, key]);
  return derivedId(createHmac('sha256', store.secret).update(text).digest('hex'));
}

async function publish(
  store: Store,
  run: ControlState,
  event: ControlEvent,
  fromServer: boolean,
): Promise<boolean> {
  const { type, details, by, timestamp = Date.now() } = event;
  const input = {
    id: idOf(store, run, event),
    type,
    runId: run.id,
    threadId: run.threadId,
    timestamp: Math.max(timestamp, Math.ceil(run.lastActivityAt / 1000)),
    details,
    metadata: by?.isScoped ? { [BY_TOKEN]: true } : null,
  };
  const { status, code, reason, limit } = (
    await store.publish([input], { fromServer, author: { labels: by?.labels } })
  )[0] as Outcome;
  // A conflict means that another request or server was first.
  if (code && code !== 'ID_CONFLICT') throw new EventailError(code, reason as string, { limit });
  return status !== 'DROPPED';
}

/** Stores an event that holds nobody's words. No middleware can drop it, since the run's status depends on it. */
export async function record(store: Store, run: ControlState, event: ControlEvent): Promise<void> {
  await publish(store, run, event, true);
}

/**
 * Stores an event with a person's words, which pass the middleware as a producer's do. Resolves to false if it was dropped.
 * @param words Added to the event's details.
 */
export function recordWords(
  store: Store,
  run: ControlState,
  event: ControlEvent,
  words: JsonObject,
): Promise<boolean> {
  return publish(store, run, { ...event, details: { ...event.details, ...words } }, false);
}
