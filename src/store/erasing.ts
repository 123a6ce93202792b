import { pause } from '../core/scheduler.js';
import type { ReadModel } from '../event-system/read-model.js';
import type { Run } from '../event-system/run.js';
import type { Change } from '../log/log.js';
import { encodeTombstone } from './entry-codec.js';
import type { Writer } from './writer.js';

/** Retention erases about this many events in one commit, so that publishing goes on in between. */
const SWEEP_EVENTS = 2000;

function erasure(model: ReadModel, head: number, runs: Run[], runless: number[], expires: boolean): Change {
  const positionOf = (row: number) => model.events.position.get(row);
  const rows = [...runs.flatMap((run) => run.byPosition.toArray()), ...runless];
  const erase = rows.map(positionOf).sort((a, b) => a - b);
  if (erase.length === 0) return { entries: [] };
  const header = encodeTombstone({
    position: head + 1,
    runs: runs.map((run) => positionOf(run.byPosition.first)),
    runlessThrough: positionOf(runless.at(-1) ?? 0),
    expiredThrough: expires ? (erase.at(-1) as number) : 0,
  });
  return { entries: [{ header, body: 'null' }], erase };
}

/** Erases a run and returns how many events it had. */
export async function eraseRun(writer: Writer, model: ReadModel, id: string): Promise<number> {
  let count = 0;
  await writer.change((head) => {
    const run = model.runs.get(id);
    count = run?.byTime.size ?? 0;
    return erasure(model, head, run ? [run] : [], [], false);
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
  const { events } = model;
  const isOld = (row: number) => row !== 0 && events.receivedAt.get(row) < cutoff;
  const hasExpired = (run: Run) => run.id !== null && !run.erased && isOld(run.byPosition.last);
  const oldRunless = () =>
    model.runs.get(null)?.byPosition.slice(null, events.byPosition, SWEEP_EVENTS).filter(isOld);
  let erased = 0;
  const sweep = (runs: Run[]) =>
    writer.change((head) => {
      // A run may have received an event, or been erased by another server, since it was chosen.
      const change = erasure(model, head, runs.filter(hasExpired), oldRunless() ?? [], true);
      erased += change.erase?.length ?? 0;
      return change;
    });

  let [chosen, size, seen] = [[] as Run[], 0, 0];
  // Runs are listed in the order of their first events, so those after a young one are young too.
  for (const run of model.runs.values()) {
    if (stopped()) return erased;
    if (run.id !== null && !isOld(run.byPosition.first)) break;
    if (hasExpired(run)) {
      chosen.push(run);
      size += run.byTime.size;
    }
    if (size >= SWEEP_EVENTS) {
      await sweep(chosen);
      [chosen, size] = [[], 0];
    }
    if (++seen % 64 === 0) await pause();
  }
  for (; !stopped() && (chosen.length > 0 || oldRunless()?.length); chosen = []) {
    await sweep(chosen);
    await pause();
  }
  return erased;
}
