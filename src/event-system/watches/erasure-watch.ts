import { EventailError } from '../../core/errors.js';
import { ready, type Task } from '../task.js';
import type { Watch } from './watch.js';
import type { Watches } from './watches.js';

const READ_IDS = 256;
/** The log keeps nothing of an erased run, so its id can only wait here, and only so many can. */
const MOST_WAITING = 100_000;

/** The ids of the runs that are erased from now on. */
export class ErasureWatch implements Watch<string> {
  #ids: string[] = [];
  #overflowed = false;

  constructor(
    private readonly watches: Watches,
    private readonly wake: () => void,
  ) {
    watches.onErased.add(this.#note);
  }

  get pending(): boolean {
    return this.#ids.length > 0 || this.#overflowed;
  }

  read(): Task<string[]> {
    if (!this.#overflowed || this.#ids.length > 0) return ready(this.#ids.splice(0, READ_IDS));
    throw new EventailError(
      'CURSOR_EXPIRED',
      'This subscriber fell too far behind to be told of every erased run. Query again, and subscribe anew.',
    );
  }

  close(): void {
    this.watches.onErased.delete(this.#note);
    this.#ids = [];
  }

  readonly #note = (id: string | null): void => {
    this.#overflowed ||= id === null || this.#ids.length === MOST_WAITING;
    if (!this.#overflowed) this.#ids.push(id as string);
    this.wake();
  };
}
