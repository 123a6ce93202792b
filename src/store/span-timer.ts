import { pacedInBackground } from '../core/pacer.js';
import { type ReadModel, Wait } from '../event-system/index.js';

/** A run's spans are worked out once it has been quiet this long, unless a reader wants them sooner. */
const QUIET_MS = 3000;

/** Works out spans in the background, so that readers seldom have to. */
export class SpanTimer {
  #timer: NodeJS.Timeout | undefined;
  #stopped = false;

  constructor(private readonly model: ReadModel) {}

  /** Plans a pass over what is stored now, unless one is planned or under way. */
  schedule(delay = QUIET_MS): void {
    const { model } = this;
    const { head } = model;
    this.#timer ??= setTimeout(async () => {
      await pacedInBackground(this.#pass(head));
      if (this.#stopped) return;
      this.#timer = undefined;
      if (model.hasStaleSpans) this.schedule();
    }, delay).unref();
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
  }

  *#pass(head: number): Generator<undefined, void> {
    const task = this.model.updateSpans(head);
    for (let step = task.next(); !this.#stopped && !step.done; step = task.next()) {
      // Chunks must be reloaded first. The spans are still stale then, so another pass follows.
      if (step.value instanceof Wait) return void step.value.until();
      yield;
    }
  }
}
