import { HANDLER_ATTEMPTS, thrownBy } from '../client/consumer-loop.js';
import type { TypedEvent } from '../events/event.js';
import { withPayload } from '../events/fields.js';
import type { Receiver } from './server-consumer.js';

/** @param context.signal Aborts when the server shuts down, or another has taken the consumer over. */
export type ConsumerHandler = (event: TypedEvent, context: { signal: AbortSignal }) => unknown;

export interface HandlerSettings {
  handler: ConsumerHandler;
  attempts?: number | undefined;
  onMissed?: (() => unknown) | undefined;
}

/** Gives a consumer's events to a function of the server's options. */
export function handlerReceiver(settings: HandlerSettings, onThrown: (error: unknown) => void): Receiver {
  const { handler, attempts = HANDLER_ATTEMPTS, onMissed } = settings;
  async function attempt(call: () => unknown) {
    try {
      await call();
      return undefined;
    } catch (error) {
      onThrown(error);
      return { reason: thrownBy(error), attempts };
    }
  }
  return {
    receive(
      { id, type, timestamp, agentName, runId, threadId, parentEventId },
      { details, metadata },
      signal,
    ) {
      const event = { id, type, timestamp, agentName, runId, threadId, parentEventId, details, metadata };
      return attempt(() => handler(withPayload(event), { signal }));
    },
    tellMissed: () => attempt(() => onMissed?.()),
  };
}
