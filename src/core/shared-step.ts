import { Mutex } from './mutex.js';

/**
 * Runs a step for any number of callers, one run at a time. Each caller gets a run that begins after its call,
 * so all who call during one run share the next.
 */
export class SharedStep<T> {
  readonly #mutex = new Mutex();
  #next: Promise<T> | undefined;

  constructor(private readonly step: () => Promise<T>) {}

  run(): Promise<T> {
    if (this.#next) return this.#next;
    const ticket = this.#mutex.take();
    const begin = () => {
      this.#next = undefined;
      return this.step().finally(() => ticket.end());
    };
    if (!ticket.ready) return begin();
    this.#next = ticket.ready.then(begin);
    return this.#next;
  }
}
