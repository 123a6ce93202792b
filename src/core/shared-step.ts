import { Turns } from './turns.js';

/**
 * Runs a step for any number of callers, one run at a time. Each caller gets a run that begins after its call,
 * so all who call during one run share the next.
 */
export class SharedStep<T> {
  readonly #turns = new Turns();
  #next: Promise<T> | undefined;

  constructor(private readonly step: () => Promise<T>) {}

  run(): Promise<T> {
    if (this.#next) return this.#next;
    const turn = this.#turns.take();
    const begin = () => {
      this.#next = undefined;
      return this.step().finally(turn.end);
    };
    if (!turn.ready) return begin();
    this.#next = turn.ready.then(begin);
    return this.#next;
  }
}
