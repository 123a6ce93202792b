import {
  BREAK_TYPES,
  type Piece,
  type StreamHistory,
  streamKey,
  streamsOf,
} from '../bus/redaction/stream.js';
import { bodyBatches } from '../event-system/index.js';
import { compileFilter } from '../events/filter.js';
import type { Store } from '../store/store.js';

/** How many of a run's latest deltas are looked at. It covers the longest private key, sent token by token. */
const LATEST_EVENTS = 4096;

/** Lets redaction read the stored end of a stream of deltas. */
export function streamHistory(store: Store): StreamHistory {
  const { model } = store;
  return {
    catchUp: () => store.follower.catchUp(),

    async stored(ids) {
      return new Set((await store.run(model.events.withIds(ids))).map(({ id }) => id));
    },

    async tail(stream, after, length) {
      const { head } = model;
      const { type, runId, agentName } = stream;
      const filter = compileFilter({ types: [type, ...BREAK_TYPES], runId, agentName });
      const range = { to: { time: 0, position: after }, backward: true };
      const latest = await store.run(
        model.events.find({ filter, order: 'RECEIVED', head }, range, LATEST_EVENTS),
      );
      const key = streamKey(stream);
      const records = latest.filter((record) => streamsOf(record).some((each) => streamKey(each) === key));
      const broken = records.find((record) => record.type !== type);
      const pieces: Piece[] = [];
      let missing = length;
      for (const batch of bodyBatches(broken ? records.slice(0, records.indexOf(broken)) : records)) {
        if (missing <= 0) break;
        const bodies = await store.bodies.read(batch);
        for (const [index, { id }] of batch.entries()) {
          const text = bodies[index]?.details.content;
          if (typeof text !== 'string') continue;
          pieces.push({ id, text });
          missing -= text.length;
        }
      }
      if (broken) pieces.push({ id: broken.id, text: null });
      return { pieces: pieces.reverse(), through: head };
    },
  };
}
