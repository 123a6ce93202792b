import type { AgentEvent } from '../events/event.js';
import type { Client } from './client.js';

/** A handler that publishes a local bus's events, with their ids and times: `bus.subscribe('*', forwardTo(client))`. */
export function forwardTo(client: Pick<Client, 'publish'>): (event: AgentEvent) => void {
  return ({ id, type, timestamp, agentName, runId, threadId, parentEventId, details, metadata }) => {
    // As text, because the server tells a number's unit by its size, which fails for early dates.
    const millis = Math.floor(timestamp / 1000);
    const micros = String(timestamp - millis * 1000).padStart(3, '0');
    const time = new Date(millis).toISOString().replace('Z', `${micros}Z`);
    client.publish({
      id,
      type,
      timestamp: time,
      agentName,
      runId,
      threadId,
      parentEventId,
      details,
      metadata,
    });
  };
}
