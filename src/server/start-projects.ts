import { setTimeout as sleep } from 'node:timers/promises';
import { EventailError } from '../core/errors.js';
import { Outage } from '../log/log.js';
import { inProject, type Settings } from './options.js';
import type { ProjectSlot } from './project-slot.js';

/** Once one project is open, the start waits this long for a sign of life from the stores that have given none. */
const PATIENCE_MS = 3000;
const CHECK_MS = 100;

/** Whether a project's settings are to blame for its failure, and not the state of its store. */
function isSetUpWrongly({ isReached }: ProjectSlot, error: unknown): boolean {
  if (!(error instanceof EventailError) || error instanceof Outage) return false;
  return !isReached || error.code === 'BAD_USER_INPUT';
}

/**
 * Opens a server's projects side by side. Those that are down or silent go on trying in the background.
 * `started` rejects if a project is set up wrongly, or if none opens. `settled` resolves when none is trying any more.
 */
export function startProjects(
  slots: readonly ProjectSlot[],
  settings: Settings,
): { started: Promise<void>; settled: Promise<unknown> } {
  const failures = new Map<ProjectSlot, unknown>();
  let lastNews = performance.now();

  /** Whether the server can start now. It throws if it never can. */
  function canStart(): boolean {
    const failed = slots.filter((slot) => failures.has(slot));
    const wrong = failed.find((slot) => isSetUpWrongly(slot, failures.get(slot)));
    const fatal = wrong ?? (failed.length === slots.length ? failed[0] : undefined);
    if (fatal) throw inProject(failures.get(fatal), fatal.name, settings);
    const opening = slots.filter((slot) => !slot.project && !failures.has(slot));
    if (opening.length === 0) return true;
    if (opening.some((slot) => slot.isReached) || !slots.some((slot) => slot.project)) return false;
    return performance.now() - lastNews > PATIENCE_MS;
  }

  const attempts = slots.map(async (slot) => {
    await slot.start().catch((error) => failures.set(slot, error));
    lastNews = performance.now();
  });
  const attempted = Promise.all(attempts);
  const started = (async () => {
    while (!canStart()) await Promise.race([attempted, sleep(CHECK_MS)]);
  })();

  const tries = slots.map(async (slot, index) => {
    await attempts[index];
    await started;
    if (failures.has(slot)) await slot.keepTrying(failures.get(slot));
  });
  return { started, settled: Promise.allSettled(tries) };
}
