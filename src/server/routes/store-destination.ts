import { Pacer } from '../../core/pacer.js';
import { bodyBatches } from '../../event-system/index.js';
import { compileFilter } from '../../events/filter.js';
import type { Destination } from '../../ingest/destination.js';
import type { Author } from '../../store/author.js';
import type { Store } from '../../store/store.js';

/** The store, for one request and its author. */
export function destinationOf(store: Store, author: Author, imported = false): Destination {
  const { events } = store.model;
  const pacer = new Pacer();
  // Readers cut a large event down to the limit, and its author's labels must still fit.
  const stampBytes = author.labels ? Buffer.byteLength(JSON.stringify(author.labels)) : 0;
  return {
    limits: { ...store.limits, eventBytes: store.limits.eventBytes - stampBytes },
    conventions: store.history.conventions,
    pacer,
    catchUp: () => store.follower.catchUp(),
    async find(ids) {
      return new Map((await store.run(events.withIds(ids))).map((event) => [event.id, event]));
    },
    async eventsOf(runId, limit, after) {
      const selection = {
        filter: compileFilter({ runId }),
        order: 'RECEIVED',
        head: store.model.head,
      } as const;
      const range = after === undefined ? { backward: true } : { from: { time: 0, position: after } };
      return store.run(events.find(selection, range, limit));
    },
    async *withBodies(stored) {
      for (const batch of bodyBatches([...stored])) {
        await pacer.pause();
        const bodies = await store.bodies.read(batch);
        for (const [index, event] of batch.entries()) {
          const body = bodies[index];
          if (body) yield { ...event, details: body.details, metadata: body.metadata };
        }
      }
    },
    publish: (inputs) => store.publish(inputs, { withParent: true, author, imported, handedOver: true }),
  };
}
