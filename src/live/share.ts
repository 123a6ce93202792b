import { Bucket } from '../core/bucket.js';
import { enqueue, type Requester } from '../core/scheduler.js';
import { Semaphore } from '../core/semaphore.js';
import type { Task } from '../event-system/index.js';
import type { Render } from './render.js';

const MS_PER_SECOND = 50;
const MS_AT_A_STRETCH = 5;

/**
 * One subscriber's share of the urgent lane, for reading and executing its deliveries. Once that is spent they go on
 * in the background, so however many and costly its subscriptions are, they hold up nobody else's for long.
 */
export class Share {
  readonly #ms = new Bucket(MS_PER_SECOND, MS_AT_A_STRETCH);
  /** All its deliveries together take one place in the background's queue. */
  readonly #slowLane = new Semaphore(1);

  /** The same requester, which is urgent only while some of the share is left. */
  requester(requester: Requester): Requester {
    return new SharedRequester(requester, this.#ms);
  }

  /** The same task, whose steps are taken from the share. With none left, it pauses before the first. */
  *timed<T>(task: Task<T>): Task<T> {
    if (this.#ms.level() <= 0) yield;
    for (let given: Parameters<Task<T>['next']>[0] = []; ; ) {
      const began = performance.now();
      const step = task.next(given);
      this.#ms.take(performance.now() - began);
      if (step.done) return step.value;
      given = yield step.value;
    }
  }

  paced(render: Render): Render {
    return (item, requester) => {
      const began = performance.now();
      if (this.#ms.level() <= 0) return this.#inBackground(() => render(item, this.requester(requester)));
      const result = render(item, this.requester(requester));
      this.#ms.take(performance.now() - began);
      return result;
    };
  }

  #inBackground(render: () => ReturnType<Render>): Promise<string | null> {
    return this.#slowLane.run(async () => {
      await new Promise<void>((resume) => enqueue('background', resume));
      return render();
    });
  }
}

class SharedRequester implements Requester {
  constructor(
    private readonly whole: Requester,
    private readonly ms: Bucket,
  ) {}

  get aborted(): boolean {
    return this.whole.aborted;
  }

  get priority(): Requester['priority'] {
    return this.ms.level() > 0 ? this.whole.priority : 'background';
  }
}
