import type { Task } from '../task.js';

/**
 * Remembers which runs or spans have changed, each once however often it did. It calls the `wake` that
 * it was opened with whenever it may have become pending.
 */
export interface Watch<T> {
  /** Whether a read may give something. */
  readonly pending: boolean;
  /** Some of what has changed, in its present state; perhaps nothing. A read that is given up loses nothing. */
  read(): Task<T[]>;
  close(): void;
}
