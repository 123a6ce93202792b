import { useSyncExternalStore } from 'react';

/** State that lives outside React, and tells the components that show it when it changes. */
export class Watched {
  readonly #listeners = new Set<() => void>();
  #version = 0;

  readonly version = () => this.#version;

  readonly watch = (listener: () => void) => {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  };

  changed(): void {
    this.#version++;
    for (const listener of this.#listeners) listener();
  }
}

export function useWatched<T extends Watched>(state: T): T {
  useSyncExternalStore(state.watch, state.version);
  return state;
}
