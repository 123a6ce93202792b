import { EventailError } from '../core/errors.js';
import { pause } from '../core/scheduler.js';
import type { BodyRef, Task } from '../event-system/index.js';
import type { Bodies } from './bodies.js';

const SMALL_BODY = 64 * 1024;

type Abortable = { readonly aborted: boolean };

/**
 * Runs a task of the read model: gives it bodies, and pauses it for other work. It stops once `signal` aborts.
 * Most tasks need neither, and their answer comes at once, without a promise.
 */
export function runTask<T>(task: Task<T>, bodies: Bodies, signal?: Abortable): T | Promise<T> {
  const step = task.next();
  return step.done ? step.value : finish(task, step.value, bodies, signal);
}

async function finish<T>(
  task: Task<T>,
  firstWanted: readonly BodyRef[] | undefined,
  bodies: Bodies,
  signal: Abortable | undefined,
): Promise<T> {
  // A first small read goes ahead at once, so that live delivery never queues behind long work.
  let urgent = firstWanted?.every((ref) => ref.bodyBytes < SMALL_BODY);
  for (let wanted = firstWanted; ; urgent = false) {
    const paused = urgent ? undefined : pause();
    if (paused) await paused;
    if (signal?.aborted) throw new EventailError('STORE_UNAVAILABLE', 'The operation was cancelled.');
    const step = task.next(wanted ? await bodies.read(wanted) : []);
    if (step.done) return step.value;
    wanted = step.value;
  }
}
