import { formatTime } from '../core/time.js';
import type { EventRecord, Status, Usage } from '../event-system/index.js';
import type { Body } from '../events/event.js';
import type { Store } from '../store/store.js';
import { MISSED } from './consumer-status.js';

/** The type of the event that tells a webhook's receiver of a loss to retention. It is never stored. */
export const EVENTS_MISSED = 'events_missed';

/** What a webhook posts. Its fields are named, and its times written, as in GraphQL. */
export interface WebhookMessage {
  event: Body & {
    id: string;
    type: string;
    timestamp: string;
    agentName: string | null;
    runId: string | null;
    threadId: string | null;
    parentEventId: string | null;
  };
  /** The event's run, as it is at the time of sending. */
  run: {
    id: string;
    title: string | null;
    status: Status;
    error: string | null;
    threadId: string | null;
    agentNames: string[];
    labels: Record<string, string>;
    startedAt: string;
    endedAt: string | null;
    totalUsage: Usage;
    totalUnpriced: number;
  } | null;
  /** The run in the viewer. Null if the server does not know its own address. */
  url: string | null;
}

async function describeRun(store: Store, id: string | null): Promise<WebhookMessage['run']> {
  const { runs } = store.model;
  const run = await store.run(runs.get(id));
  if (!run) return null;
  const { usage, unpriced } = await store.run(runs.totalSpending(run));
  return {
    id: run.id,
    title: await store.run(runs.title(run)),
    status: run.status,
    error: await store.run(runs.error(run)),
    threadId: run.threadId,
    agentNames: run.agentNames,
    labels: await store.run(runs.labels(run)),
    startedAt: formatTime(run.startedAt),
    endedAt: run.endedAt === null ? null : formatTime(run.endedAt),
    totalUsage: usage,
    totalUnpriced: unpriced,
  };
}

/** @param viewer The project's URL, without a slash at its end. */
export async function messageOf(
  store: Store,
  event: EventRecord,
  { details, metadata }: Body,
  viewer: string | undefined,
): Promise<WebhookMessage> {
  const { id, type, agentName, runId, threadId, parentEventId } = event;
  const timestamp = formatTime(event.timestamp);
  const run = await describeRun(store, runId);
  const page = run ? `runs?${new URLSearchParams({ run: run.id })}` : 'tail';
  return {
    event: { id, type, timestamp, agentName, runId, threadId, parentEventId, details, metadata },
    run,
    url: viewer ? `${viewer}/#/${page}` : null,
  };
}

/** It has the shape of any other message, so that a receiver which does not know it can pass it over. */
export function missedMessage(id: string, consumer: string, viewer: string | undefined): WebhookMessage {
  return {
    event: {
      id,
      type: EVENTS_MISSED,
      timestamp: formatTime(Date.now() * 1000),
      agentName: null,
      runId: null,
      threadId: null,
      parentEventId: null,
      details: { message: MISSED, consumer },
      metadata: {},
    },
    run: null,
    url: viewer ? `${viewer}/#/consumers` : null,
  };
}
