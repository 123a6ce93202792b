import type { Column } from '../../columns/column.js';

/** How many of a run's last events can be undone. A later arrival than that redoes the run. */
export const UNDO_STEPS = 4096;

function write(map: Map<number, number>, key: number, value: number | undefined): void {
  if (value) map.set(key, value);
  else map.delete(key);
}

/** Makes the pass's changes and, during a recorded step, remembers how to take them back. */
export class UndoLog {
  #steps: (() => void)[][] = [];
  #current: (() => void)[] | null = null;

  get size(): number {
    return this.#steps.length;
  }

  /** Begins a step. One that is not recorded puts all earlier ones out of reach. */
  begin(recorded: boolean): void {
    if (!recorded) {
      if (this.#current || this.#steps.length > 0) this.clear();
      return;
    }
    this.#current = [];
    if (this.#steps.push(this.#current) > UNDO_STEPS) this.#steps.shift();
  }

  /** Takes back the last step. Returns false if there is none. */
  undo(): boolean {
    const step = this.#steps.pop();
    for (const action of step?.reverse() ?? []) action();
    return step !== undefined;
  }

  clear(): void {
    this.#steps = [];
    this.#current = null;
  }

  // These three are called many times for each event. `bind` captures their arguments only in a recorded step,
  // where a closure would have them put on the heap in every call.

  set(column: Column, row: number, value: number): void {
    this.#current?.push(column.set.bind(column, row, column.get(row)));
    column.set(row, value);
  }

  assign<Target extends object, Name extends keyof Target>(
    target: Target,
    name: Name,
    value: Target[Name],
  ): void {
    this.#current?.push(Reflect.set.bind(null, target, name, target[name]));
    target[name] = value;
  }

  /** Sets a key, or deletes it if the value is 0. */
  put(map: Map<number, number>, key: number, value: number): void {
    this.#current?.push(write.bind(null, map, key, map.get(key)));
    write(map, key, value);
  }

  push(list: number[], value: number): void {
    this.#current?.push(() => list.pop());
    list.push(value);
  }

  /** Adds to the list under a key. */
  addTo(lists: Map<number, number[]>, key: number, value: number): void {
    const list = lists.get(key);
    if (list) {
      this.push(list, value);
      return;
    }
    lists.set(key, [value]);
    this.#current?.push(() => lists.delete(key));
  }

  /** Calls `action` if this step is taken back. */
  onUndo(action: () => void): void {
    this.#current?.push(action);
  }
}
