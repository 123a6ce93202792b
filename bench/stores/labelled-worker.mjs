import assert from 'node:assert/strict';
import { expose } from '../harness/child.mjs';
import { labelledRun } from '../load/labelled-runs.mjs';
import { liveBytes, open } from './open.mjs';

const BATCH_RUNS = 1000;

/** Fills a store and indexes its runs. Returns the CPU time and the memory that each run took. */
async function build(path, runs, values) {
  const store = await open(path);
  const before = await liveBytes();
  const started = process.cpuUsage();
  for (let done = 0; done < runs; done += BATCH_RUNS) {
    const events = Array.from({ length: BATCH_RUNS }, (_, index) => labelledRun(done + index, values)).flat();
    for (const { status, reason } of await store.publish(events)) assert.equal(status, 'STORED', reason);
  }
  await store.evictor.evict();
  await store.run(store.model.updateSpans());
  assert(!store.model.hasStaleSpans, 'A run was left unindexed.');
  const { user, system } = process.cpuUsage(started);
  const bytes = (await liveBytes()) - before - store.bodies.cache.bytes;
  await store.seal();
  await store.close();
  return { microseconds: (user + system) / runs, bytes: bytes / runs };
}

expose({ build });
