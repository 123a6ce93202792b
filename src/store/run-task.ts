import { EventailError } from '../core/errors.js';
import { pause, type Requester } from '../core/scheduler.js';
import { bodiesWanted, Sieve, type Task, type Want } from '../event-system/index.js';
import type { Bodies } from './bodies.js';

const SMALL_BODY = 64 * 1024;
/** An urgent task that takes more steps than this is a scan, and goes on in the background. */
const URGENT_STEPS = 32;

/**
 * Runs a task of the read model: gives it bodies, and pauses it for other work. It stops once `requester` aborts.
 * Most tasks need neither, and their answer comes at once, without a promise.
 */
export function runTask<T>(task: Task<T>, bodies: Bodies, requester?: Requester): T | Promise<T> {
  const step = task.next();
  return step.done ? step.value : finish(task, step.value, bodies, requester);
}

async function finish<T>(
  task: Task<T>,
  firstWanted: Want,
  bodies: Bodies,
  requester: Requester | undefined,
): Promise<T> {
  // A first small read goes ahead at once, so that a lookup never queues behind long work.
  const isLookup = bodiesWanted(firstWanted)?.every((ref) => ref.bodyBytes < SMALL_BODY);
  for (let wanted = firstWanted, steps = 0; ; steps++) {
    const priority = steps < URGENT_STEPS ? requester?.priority : 'background';
    const paused = steps === 0 && isLookup ? undefined : pause(priority);
    if (paused) await paused;
    if (requester?.aborted) throw new EventailError('STORE_UNAVAILABLE', 'The operation was cancelled.');
    if (wanted instanceof Sieve) wanted.sifted = await bodies.sift(wanted.needle);
    const refs = bodiesWanted(wanted);
    const step = task.next(refs ? await bodies.read(refs, false, priority) : []);
    if (step.done) return step.value;
    wanted = step.value;
  }
}
