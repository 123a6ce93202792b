import { expect, test } from 'vitest';
import { openStore, runs, SMALL } from './history/support.js';
import { hold, sharedLog } from './shared-log.js';

const SIZES = { ...SMALL, indexSegmentEvents: 2000, mostHotEvents: 2000 };
const statsOf = (store) => store.run(store.model.runs.stats({}));

test('a server that is far behind evicts as it catches up, and stores no index segment twice', async () => {
  const log = sharedLog();
  const behind = await openStore('', SIZES, log);
  const writer = await openStore('', { ...SIZES, mostHotEvents: 1e6 }, log);
  await writer.publish(runs(600));
  await behind.follower.catchUp();
  for (let from = 600; from < 4000; from += 850) await writer.publish(runs(850, from));
  // The oldest runs that it has in memory have left the log, and every index segment is written at the head.
  await writer.expire(40);
  await writer.evictor.evict();
  const stored = await log.listBlobs('indexSegment');

  let mostOpen = 0;
  behind.follower.on('applied', () => {
    mostOpen = Math.max(mostOpen, behind.model.size.hotEvents);
  });
  await behind.follower.catchUp();
  expect(mostOpen).toBeLessThan(9000);
  expect(await statsOf(behind)).toEqual(await statsOf(writer));
  await behind.evictor.evict();
  expect(behind.model.eviction.segments.map(({ id }) => id).sort()).toEqual(stored.sort());
  expect(behind.model.size).toMatchObject({ events: 15_960, hotEvents: writer.model.size.hotEvents });
});

/** Notes whether a store holds the write lock. */
function watchLock(log) {
  const lock = { isHeld: false };
  const append = log.append.bind(log);
  log.append = (decide) => {
    lock.isHeld = true;
    return append(decide).finally(() => {
      lock.isHeld = false;
    });
  };
  return lock;
}

test('a server that wakes and is given a write catches up before it takes the write lock', async () => {
  const log = sharedLog();
  const [woken, writer] = [await openStore('', SMALL, log), await openStore('', SMALL, log)];
  await writer.publish(runs(1100));
  const lock = watchLock(log);
  const readsUnderLock = hold(log, 'read', () => lock.isHeld);
  readsUnderLock.release();
  const outcomes = await woken.publish([runs(1, 1099)[0], { type: 'note' }]);
  expect(outcomes.map(({ status }) => status)).toEqual(['DUPLICATE', 'STORED']);
  expect(readsUnderLock.held).toBe(0);
});

test('a server lets go of the write lock if even a few entries take long', async () => {
  const log = sharedLog();
  const [slow, writer] = [await openStore('', SMALL, log), await openStore('', SMALL, log)];
  await writer.publish(runs(1));
  const lock = watchLock(log);
  const reads = hold(log, 'read');
  const writing = slow.publish([{ type: 'note' }]);
  await expect.poll(() => [reads.held, lock.isHeld]).toEqual([1, false]);
  reads.release();
  expect(await writing).toMatchObject([{ status: 'STORED', event: { position: 5 } }]);
});
