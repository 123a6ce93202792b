import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { COLUMN_SETS } from '../../../src/event-system/index.js';
import { LAYOUT_VERSION, readColumns } from '../../../src/store/history/index-segment-blobs.js';
import { seeded } from '../../support/random.js';
import { families, openStore, SMALL, stopClock } from './support.js';

/** Add a line for each new version, and leave the others as they are. */
const DIGESTS = {
  1: '6bdf104d47eb983d',
  2: 'b8ac5cf28bf4ce86',
  3: 'db8a66d50a6196f2',
  4: '62b1c292e2bc1c4e',
  5: 'b48f136e0a0bf170',
};

test('segments of the same events are the same for as long as their version is', async () => {
  const passTime = stopClock(1.8e12);
  const store = await openStore('memory', { ...SMALL, indexSegmentEvents: 500 });
  await store.publish(families(seeded(1), 60));
  passTime();
  await store.evictor.evict();
  const [segment] = store.model.eviction.segments;
  const hash = createHash('sha256').update(JSON.stringify(segment.summary)).update(segment.keys.words);
  for (const name of COLUMN_SETS) hash.update(await readColumns(store.history.backEnd, segment.id, name));
  expect(hash.digest('hex').slice(0, 16)).toBe(DIGESTS[LAYOUT_VERSION]);
});
