import { pause } from '../core/scheduler.js';
import { now } from '../core/time.js';
import { compileFilter } from '../events/filter.js';
import type { Store } from './store.js';

const READ_EVENTS = 1000;
/** Another server's clock may be this far ahead of ours, in microseconds. */
const SKEW = 60_000_000;

/**
 * Finds the position up to which events are older than the retention period, whatever the wall clock does.
 * What arrives while this server runs is timed by the monotonic clock. Only what was there at the start is
 * judged by `receivedAt`, against the wall clock as it read at the start.
 */
export class Horizon {
  #position = 0;
  readonly #start: { wall: number; elapsed: number; head: number };
  /** What the head was at some past moments, oldest first. */
  readonly #marks: { elapsed: number; head: number }[];

  constructor(
    private readonly store: Store,
    private readonly periodMs: number,
  ) {
    this.#start = { wall: now(), elapsed: performance.now(), head: store.model.head };
    this.#marks = [this.#start];
  }

  /** Call it at intervals. An event counts as old at most one interval late. */
  async advance(): Promise<number> {
    const elapsed = performance.now();
    const { head } = this.store.model;
    if (head !== (this.#marks.at(-1)?.head ?? this.#position)) this.#marks.push({ elapsed, head });
    while (this.#marks[0] && this.#marks[0].elapsed <= elapsed - this.periodMs) {
      this.#position = Math.max(this.#position, this.#marks[0].head);
      this.#marks.shift();
    }
    await this.#passOld(this.#start.wall + (elapsed - this.#start.elapsed - this.periodMs) * 1000);
    return this.#position;
  }

  /**
   * Moves on until the first young event. The log is in the order of arrival, so an event after that one is
   * young whatever its time says. An event from the future had a wrong clock, and goes with the next old one.
   */
  async #passOld(cutoff: number): Promise<void> {
    const { store } = this;
    const { wall, head } = this.#start;
    const selection = { filter: compileFilter({}), order: 'RECEIVED', head } as const;
    for (let position = this.#position; position < head; await pause()) {
      const from = { time: 0, position };
      const events = await store.run(store.model.events.find(selection, { from }, READ_EVENTS));
      for (const event of events) {
        if (event.receivedAt < cutoff) this.#position = event.position;
        else if (event.receivedAt <= wall + SKEW) return;
      }
      position = events.at(-1)?.position ?? head;
    }
  }
}
