import type { Envelope } from '../events/event.js';
import type { CompiledFilter } from '../events/filter.js';

/** Told that the event at a position may match. */
export type Wake = (position: number) => void;

const KEYS = ['runId', 'threadId', 'agentName'] as const;

/** Finds the subscribers that a commit may concern, without trying every filter on every event. */
export class WakeIndex {
  readonly #byKey = KEYS.map((key) => ({ key, index: new Map<string, Set<Wake>>() }));
  /** Subscribers whose filter names no run, thread or agent. */
  readonly #others = new Map<Wake, CompiledFilter['matchesType']>();

  /** Returns the function that removes it. */
  add(filter: CompiledFilter, wake: Wake): () => void {
    for (const { key, index } of this.#byKey) {
      const value = filter[key];
      if (value === null) continue;
      const wakes = index.get(value) ?? new Set();
      index.set(value, wakes.add(wake));
      return () => {
        if (wakes.delete(wake) && wakes.size === 0) index.delete(value);
      };
    }
    this.#others.set(wake, filter.matchesType);
    return () => this.#others.delete(wake);
  }

  route(events: readonly (Envelope & { position: number })[]): void {
    for (const { key, index } of this.#byKey) {
      if (index.size === 0) continue;
      for (const event of events) {
        const wakes = index.get(event[key] as string);
        if (wakes) for (const wake of wakes) wake(event.position);
      }
    }
    if (this.#others.size === 0) return;
    const firstOfType = new Map<string, number>();
    for (const { type, position } of events) if (!firstOfType.has(type)) firstOfType.set(type, position);
    for (const [wake, matchesType] of this.#others) {
      for (const [type, position] of firstOfType) {
        if (matchesType && !matchesType(type)) continue;
        wake(position);
        break;
      }
    }
  }
}
