import { enqueue, pause } from './scheduler.js';

const STEP_MS = 1;
/** Work that has taken this many steps is long, and goes on in the background. */
const URGENT_STEPS = 16;

/** A step this long, such as hashing a body of megabytes, could not be cut. No second one may follow it in its turn. */
const HEAVY_STEP_MS = 16;

/** Waits for a later slice of background work, whatever is left of this one. */
export function afterHeavyStep(): Promise<void> {
  return new Promise((resume) => enqueue('background', resume));
}

/** Paces work that may turn out short or long, such as a request. Short work never waits for long work. */
export class Pacer {
  #stepEnd = performance.now() + 2 * STEP_MS;
  #steps = 0;
  #paused: Promise<void> | undefined;

  /** Call it as often as you like. Returns a promise to wait for, the same for all branches, when time is up. */
  pause(now = performance.now()): Promise<void> | undefined {
    if (this.#paused || now < this.#stepEnd) return this.#paused;
    this.#paused = pause(++this.#steps <= URGENT_STEPS ? 'urgent' : 'background')?.then(() => {
      this.#paused = undefined;
      this.#stepEnd = performance.now() + STEP_MS;
    });
    this.#stepEnd = performance.now() + STEP_MS;
    return this.#paused;
  }
}

/** Runs a generator that yields wherever it may be paused. Short work ends at once, without a promise. */
export function paced<T>(
  work: Generator<undefined, T>,
  pacer: Pick<Pacer, 'pause'> = new Pacer(),
): T | Promise<T> {
  for (let began = performance.now(); ; ) {
    const step = work.next();
    const now = performance.now();
    const isHeavy = now - began > HEAVY_STEP_MS;
    began = now;
    if (step.done) return isHeavy ? afterHeavyStep().then(() => step.value) : step.value;
    const paused = isHeavy ? afterHeavyStep() : pacer.pause(now);
    if (paused) return paused.then(() => paced(work, pacer));
  }
}

const BACKGROUND = { pause: () => pause('background') };

/** Runs upkeep, such as sealing, which is background work from its first step. */
export async function pacedInBackground<T>(work: Generator<undefined, T>): Promise<T> {
  return paced(work, BACKGROUND);
}

/** Runs work that others are waiting for, such as a commit. It never goes to the background, however long it takes. */
export async function pacedUrgently<T>(work: Generator<undefined, T>): Promise<T> {
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
    const paused = pause('urgent');
    if (paused) await paused;
  }
}
