import { EventailError } from '../../core/errors.js';
import type { ErasedRun } from '../part/erased-run.js';
import { ready, type Task } from '../task.js';
import type { Erasures } from './erasures.js';
import type { Watch } from './watch.js';

const READ_IDS = 256;
/** The log keeps no id of an erased run, so it can only wait here, and only so many can. */
const MOST_WAITING = 100_000;

/** The ids of the runs that are erased. If it has to leave one out, it fails after those before it. */
export class ErasureWatch implements Watch<string> {
  #ids: string[] = [];
  #hasMissed = false;
  readonly #stop: () => void;

  /**
   * @param after A position whose later erasures are wanted too; null for only those to come.
   * @param wanted Leaves out the runs for which it is false.
   */
  constructor(
    erasures: Erasures,
    wake: () => void,
    after: number | null,
    wanted?: (run: ErasedRun) => boolean,
  ) {
    let isOpen = false;
    this.#stop = erasures.listen((run) => {
      if (this.#hasMissed || (run && wanted?.(run) === false)) return;
      if (run && this.#ids.length < MOST_WAITING) this.#ids.push(run.id);
      else this.#hasMissed = true;
      if (isOpen) wake();
    }, after);
    isOpen = true;
  }

  get pending(): boolean {
    return this.#ids.length > 0 || this.#hasMissed;
  }

  read(): Task<string[]> {
    if (!this.#hasMissed || this.#ids.length > 0) return ready(this.#ids.splice(0, READ_IDS));
    throw new EventailError(
      'CURSOR_EXPIRED',
      'Runs were erased whose ids this server cannot tell you. Reload the runs that you hold, and subscribe anew.',
    );
  }

  close(): void {
    this.#stop();
    this.#ids = [];
  }
}
