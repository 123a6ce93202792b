import { pause } from '../core/scheduler.js';

/** Work that yields wherever it may be paused. */
export type Steps<Result> = Generator<void, Result, void>;

/** Does the work, and lets other work go on between its steps. */
export async function inSlices<Result>(steps: Steps<Result>): Promise<Result> {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
    const paused = pause();
    if (paused) await paused;
  }
}
