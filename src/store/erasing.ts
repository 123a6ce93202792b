import { pause } from '../core/scheduler.js';
import type { ErasableRun, ReadModel } from '../event-system/index.js';
import type { Change } from '../log/log.js';
import { encodeTombstone } from './entry-codec.js';
import type { Writer } from './writer.js';

/** Retention erases about this many events in one commit, so that publishing goes on in between. */
const SWEEP_EVENTS = 2000;

function erasure(
  model: ReadModel,
  head: number,
  runIds: string[],
  runless: number[],
  expires: boolean,
): Change {
  const runs = runIds.map((id) => model.erasing.eventsOf(id).map(({ position }) => position));
  const erase = [...runs.flat(), ...runless].sort((a, b) => a - b);
  if (erase.length === 0) return { entries: [] };
  const header = encodeTombstone({
    position: head + 1,
    runs: runs.flatMap((positions) => positions.slice(0, 1)),
    runlessThrough: runless.at(-1) ?? 0,
    expiredThrough: expires ? (erase.at(-1) as number) : 0,
  });
  return { entries: [{ header, body: 'null' }], erase };
}

/** Erases a run and returns how many events it had. */
export async function eraseRun(writer: Writer, model: ReadModel, id: string): Promise<number> {
  let count = 0;
  await writer.change((head) => {
    const change = erasure(model, head, [id], [], false);
    count = change.erase?.length ?? 0;
    return change;
  });
  return count;
}

/**
 * Erases the runs that have received nothing since `cutoff`, and the events without a run that were received
 * before it. It stops between commits once `stopped` says so. Returns how many events were erased.
 */
export async function eraseExpired(
  writer: Writer,
  model: ReadModel,
  cutoff: number,
  stopped: () => boolean,
): Promise<number> {
  const hasExpired = (run: ErasableRun | null) => run !== null && run.lastReceivedAt < cutoff;
  const oldRunless = () =>
    model.erasing
      .eventsOf(null, SWEEP_EVENTS)
      .filter(({ receivedAt }) => receivedAt < cutoff)
      .map(({ position }) => position);
  let erased = 0;
  const sweep = (runIds: string[]) =>
    writer.change((head) => {
      // A run may have received an event, or been erased by another server, since it was chosen.
      const expired = runIds.filter((id) => hasExpired(model.erasing.run(id)));
      const change = erasure(model, head, expired, oldRunless(), true);
      erased += change.erase?.length ?? 0;
      return change;
    });

  let [chosen, size, seen] = [[] as string[], 0, 0];
  // Runs are listed in the order of their first events, so those after a young one are young too.
  for (const run of model.erasing.runs()) {
    if (stopped()) return erased;
    if (run.firstReceivedAt >= cutoff) break;
    if (hasExpired(run)) {
      chosen.push(run.id);
      size += run.eventCount;
    }
    if (size >= SWEEP_EVENTS) {
      await sweep(chosen);
      [chosen, size] = [[], 0];
    }
    if (++seen % 64 === 0) await pause();
  }
  for (; !stopped() && (chosen.length > 0 || oldRunless().length > 0); chosen = []) {
    await sweep(chosen);
    await pause();
  }
  return erased;
}
