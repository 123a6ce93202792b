import { pause } from '../core/scheduler.js';
import type { ErasableRun } from '../event-system/index.js';
import { commitErasure, type ErasingParts, eventsOfRun, TOMBSTONE_EVENTS, URGENT } from './erasure.js';
import { Traits } from './expiry.js';

/** It looks for this many runs at a time. */
const EXPIRED_RUNS = 4096;

/** Read before the write lock is taken, since a run may be very long. */
async function traitsOf(store: ErasingParts, runId: string): Promise<Traits> {
  const traits = new Traits();
  for await (const events of eventsOfRun(store, runId, 0)) traits.add(events);
  return traits;
}

/**
 * Erases the runs that have received nothing after a position, and the events without a run up to it.
 * It stops between commits once `stopped` says so. Returns how many events were erased.
 */
export async function eraseExpired(
  store: ErasingParts,
  through: number,
  stopped: () => boolean,
): Promise<number> {
  const { erasing } = store.model;
  const chosen: { run: ErasableRun; traits: Traits }[] = [];
  let [chosenEvents, erased] = [0, 0];
  const sweep = async () => {
    const { events } = await commitErasure(store, async (erasure) => {
      for (const { run, traits } of chosen.splice(0)) {
        // A run may have received an event, or been erased by another server, since it was chosen.
        const current = await store.run(erasing.run(run.id), URGENT);
        if (current?.firstPosition !== run.firstPosition || current.eventCount !== run.eventCount) continue;
        erasure.addRun(run, traits);
        const staying = current.delegates.filter(({ lastHeard }) => lastHeard > through);
        erasure.orphans.push(...(await store.run(store.orphans.leftBy(run.id, staying), URGENT)));
      }
      const runless = erasing.runless(0, through, TOMBSTONE_EVENTS - erasure.events);
      erasure.expireRunless(await store.run(store.model.events.at(runless), URGENT));
    });
    erased += events;
    chosenEvents = 0;
    await pause();
  };

  for (let more = true; more && !stopped(); ) {
    const runs = await store.run(erasing.expired(through, EXPIRED_RUNS));
    for (const run of runs) {
      if (stopped()) break;
      await pause();
      chosen.push({ run, traits: await traitsOf(store, run.id) });
      chosenEvents += run.eventCount;
      if (chosenEvents >= TOMBSTONE_EVENTS) await sweep();
    }
    more = runs.length >= EXPIRED_RUNS;
    if (more && chosen.length > 0 && !stopped()) await sweep();
  }
  while (!stopped() && (chosen.length > 0 || erasing.runless(0, through, 1).length > 0)) await sweep();
  if (!stopped()) await store.remover.finish();
  return erased;
}
