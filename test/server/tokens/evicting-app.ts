import { expect } from 'vitest';
import { SMALL, serverWithStore } from '../../store/history/support.js';
import { startApp } from './support.js';

/** For tests that must hold for runs in memory and for runs in the cold index. */
export const PLACES = ['in memory', 'in the cold index'];

/** As `startApp`, with its `store`. `settle` moves every finished run to the cold index, if that is the place. */
export async function startAppAt(place) {
  const app = await serverWithStore({}, { ...SMALL, indexSegmentEvents: 1 }, startApp);
  return Object.assign(app, {
    async settle() {
      if (place === 'in memory') return;
      // The last event of the log always stays.
      await app.publish([{ type: 'note' }]);
      await app.store.evictor.evict();
      // Events without a run leave in chunks, so the note before it may stay too.
      expect(app.store.model.size.hotEvents).toBeLessThanOrEqual(2);
    },
  });
}

/** The two events of a finished run. Their ids are `ID start` and `ID end`. */
export const turn = (id, start = {}, end = {}) => [
  { id: `${id} start`, runId: id, type: 'agent_start', ...start },
  { id: `${id} end`, runId: id, type: 'agent_complete', parentEventId: `${id} start`, ...end },
];
