import { EventailError } from '../core/errors.js';
import { pause, type Requester } from '../core/scheduler.js';
import { Semaphore } from '../core/semaphore.js';
import {
  bodiesWanted,
  MISSING_EVENTS,
  MUCH_MEMORY,
  PrefilterRequest,
  type Task,
  Wait,
  type Want,
} from '../event-system/index.js';
import type { Bodies } from './bodies.js';

const SMALL_BODY = 64 * 1024;
/** An urgent task that takes more steps than this is a scan, and goes on in the background. */
const URGENT_STEPS = 32;
/** How many tasks that need much memory are under way at once. They share one thread, so more would end no sooner. */
const LARGE_TASKS = 4;

/** Runs the read model's tasks: gives them what they ask for, and pauses them for other work. */
export class TaskRunner {
  readonly #underWay = new Set<Promise<unknown>>();
  readonly #largeTasks = new Semaphore(LARGE_TASKS);

  /** @param explainMissing Applies the erasure that explains why events have left the log. */
  constructor(
    private readonly bodies: Bodies,
    private readonly explainMissing: () => Promise<void>,
  ) {}

  /** It stops once `requester` aborts. Most tasks ask for nothing, and their answer comes at once, without a promise. */
  run<T>(task: Task<T>, requester?: Requester): T | Promise<T> {
    const step = task.next();
    if (step.done) return step.value;
    const finishing = this.#finish(task, step.value, requester).finally(() =>
      this.#underWay.delete(finishing),
    );
    this.#underWay.add(finishing);
    return finishing;
  }

  /** Resolves when the tasks that are under way now have ended. */
  async ended(): Promise<void> {
    await Promise.allSettled([...this.#underWay]);
  }

  /** @param isLarge Whether it holds a permit for large tasks, which it keeps until it ends. */
  async #finish<T>(
    task: Task<T>,
    firstWanted: Want,
    requester: Requester | undefined,
    isLarge = false,
  ): Promise<T> {
    const { bodies } = this;
    // A first small read goes ahead at once, so that a lookup never queues behind long work.
    const isLookup =
      firstWanted instanceof Wait ||
      firstWanted === MISSING_EVENTS ||
      bodiesWanted(firstWanted)?.every((ref) => ref.bodyBytes < SMALL_BODY);
    for (let wanted = firstWanted, steps = 0; ; steps++) {
      if (wanted === MUCH_MEMORY && !isLarge)
        return this.#largeTasks.run(() => this.#finish(task, undefined, requester, true));
      const priority = steps < URGENT_STEPS && !isLarge ? requester?.priority : 'background';
      const paused = steps === 0 && isLookup ? undefined : pause(priority);
      if (paused) await paused;
      if (requester?.aborted) throw new EventailError('STORE_UNAVAILABLE', 'The operation was cancelled.');
      if (wanted instanceof PrefilterRequest) wanted.prefilter = await bodies.prefilterFor(wanted.needle);
      if (wanted instanceof Wait) await wanted.until();
      if (wanted === MISSING_EVENTS) await this.explainMissing();
      const refs = bodiesWanted(wanted);
      const step = task.next(refs ? await bodies.read(refs, false, priority) : []);
      if (step.done) return step.value;
      wanted = step.value;
    }
  }
}
