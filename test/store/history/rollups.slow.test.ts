import { expect, test, vi } from 'vitest';
import { RollupColumns } from '../../../src/event-system/cold/columns/rollup-columns.js';
import { seeded } from '../../support/random.js';
import { families, openStore, SMALL, stopClock } from './support.js';

const FILTERS = [{}, { kind: ['AGENT', 'MODEL'] }, { status: ['FAILED', 'ABANDONED'] }, { name: 'ls' }];
const GROUPINGS = [[], ['KIND'], ['NAME'], ['AGENT'], ['KIND', 'NAME', 'AGENT'], ['TIME']].map(
  (dimensions) => ({ dimensions, bucketSeconds: 86_400 }),
);

test.each([1, 2, 3])(
  "statistics from index segments' rollups are those of the spans, with seed %i",
  async (seed) => {
    const passTime = stopClock(1.8e12);
    const store = await openStore('memory', { ...SMALL, indexSegmentEvents: 500 });
    await store.publish(families(seeded(seed), 60));
    passTime();
    const answers = async () => {
      const all = [];
      for (const filter of FILTERS)
        for (const grouping of GROUPINGS)
          all.push(await store.run(store.model.spans.statsBy(filter, grouping)));
      return all;
    };
    const expected = await answers();
    await store.evictor.evict();
    const countIn = vi.spyOn(RollupColumns.prototype, 'countIn');
    expect(await answers()).toEqual(expected);
    expect(countIn).toHaveBeenCalled();
    countIn.mockRestore();
  },
);
