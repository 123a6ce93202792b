import type { EventRecord } from '../event-system/index.js';
import { decodeBody } from '../store/entry-codec.js';
import type { Store } from '../store/store.js';

/** Bodies up to this size in all are parsed at once. */
const BODY_BYTES = 128 * 1024;

/** The events that were applied last. A feed that keeps up wants only these, and need not ask the read model for them. */
export class LastCommit {
  events: readonly EventRecord[] = [];

  constructor(private readonly store: Store) {}

  /** Copies of the events at these positions, as the read model would give them. Null unless all are at hand. */
  at(positions: readonly number[], withBodies: boolean): EventRecord[] | null {
    const { events } = this;
    const { model, bodies } = this.store;
    // An erasure moves the head too.
    if (events[events.length - 1]?.position !== model.head) return null;
    const found: EventRecord[] = [];
    let bytes = 0;
    for (const position of positions) {
      const event = events[events.length - 1 - (model.head - position)];
      if (event?.position !== position) return null;
      const { id, type, timestamp, agentName, runId, threadId, parentEventId, receivedAt, bodyBytes } = event;
      bytes += bodyBytes;
      const text = withBodies && bytes <= BODY_BYTES ? bodies.cache.get(position) : undefined;
      if (withBodies && !text) return null;
      const body = text ? decodeBody(text) : undefined;
      // biome-ignore format: a line for each field would say no more
      found.push({ id, type, timestamp, agentName, runId, threadId, parentEventId, position, receivedAt, bodyBytes, body });
    }
    return found;
  }
}
