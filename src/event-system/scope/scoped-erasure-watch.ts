import type { Reader } from '../read-model.js';
import { runTask, type Task } from '../task.js';
import type { Watch } from '../watches/watch.js';
import type { Lens } from './lens.js';
import { ScopedRunWatch } from './scoped-run-watch.js';

type Listener = (id: string | Error) => void;

/** One watch of a store's erasures, which tells only those who wait for that very run. */
class Erasures {
  readonly #listeners = new Map<string, Set<Listener>>();

  constructor(private readonly whole: Reader) {
    this.#follow();
  }

  add(id: string, listener: Listener): void {
    this.#listeners.set(id, (this.#listeners.get(id) ?? new Set()).add(listener));
  }

  remove(id: string, listener: Listener): void {
    const listeners = this.#listeners.get(id);
    if (listeners?.delete(listener) && listeners.size === 0) this.#listeners.delete(id);
  }

  #follow(): void {
    const watch: Watch<string> = this.whole.runs.watchErasures(() => {
      try {
        while (watch.pending) {
          for (const id of runTask(watch.read(), () => null))
            for (const listener of this.#listeners.get(id) ?? []) listener(id);
        }
      } catch (error) {
        // A run was erased whose id is not known, so it may have been anyone's.
        watch.close();
        for (const listeners of this.#listeners.values())
          for (const listener of listeners) listener(error as Error);
        queueMicrotask(() => this.#follow());
      }
    }, null);
  }
}

const erasuresOf = new WeakMap<Reader, Erasures>();

/** Gives the id of each run of the scope that is erased. Nothing is known of a run by then, so it keeps the scope's ids. */
export class ScopedErasureWatch implements Watch<string> {
  readonly #erasures: Erasures;
  readonly #runs: ScopedRunWatch;
  readonly #known = new Set<string>();
  readonly #erased: string[] = [];
  #failure: Error | undefined;
  #closed = false;

  constructor(
    lens: Lens,
    private readonly wake: () => void,
  ) {
    this.#erasures = erasuresOf.get(lens.whole) ?? new Erasures(lens.whole);
    erasuresOf.set(lens.whole, this.#erasures);
    this.#runs = new ScopedRunWatch(lens, {}, null, wake, (id) => {
      if (this.#closed) return;
      this.#known.add(id);
      this.#erasures.add(id, this.#note);
    });
  }

  get pending(): boolean {
    return this.#erased.length > 0 || this.#runs.pending || this.#failure !== undefined;
  }

  *read(): Task<string[]> {
    if (this.#failure && this.#erased.length === 0) throw this.#failure;
    if (this.#runs.pending) yield* this.#runs.read();
    return this.#erased.splice(0);
  }

  close(): void {
    this.#closed = true;
    this.#runs.close();
    for (const id of this.#known) this.#erasures.remove(id, this.#note);
  }

  readonly #note = (id: string | Error): void => {
    if (id instanceof Error) this.#failure = id;
    else {
      this.#known.delete(id);
      this.#erasures.remove(id, this.#note);
      this.#erased.push(id);
    }
    this.wake();
  };
}
