import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { SHEETS } from '../../../src/event-system/index.js';
import { LAYOUT_VERSION, readSheet } from '../../../src/store/history/volume-blobs.js';
import { seeded } from '../../support/random.js';
import { families, openStore, SMALL, stopClock } from './support.js';

/** Add a line for each new version, and leave the others as they are. */
const DIGESTS = { 1: '6bdf104d47eb983d', 2: 'b8ac5cf28bf4ce86', 3: 'db8a66d50a6196f2' };

test('volumes of the same events are the same for as long as their version is', async () => {
  const passTime = stopClock(1.8e12);
  const store = await openStore('memory', { ...SMALL, volumeEvents: 500 });
  await store.publish(families(seeded(1), 60));
  passTime();
  await store.shelver.shelve();
  const [volume] = store.model.shelving.volumes;
  const hash = createHash('sha256').update(JSON.stringify(volume.summary)).update(volume.keys.words);
  for (const name of SHEETS) hash.update(await readSheet(store.history.backEnd, volume.id, name));
  expect(hash.digest('hex').slice(0, 16)).toBe(DIGESTS[LAYOUT_VERSION]);
});
