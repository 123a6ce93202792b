import type { Chunk } from '../../part/chunk.js';
import { Seams } from './seams.js';

/** What holds for all of a run's chunks together. */
interface Overview {
  seams: Seams;
  asOf: number;
  /** No event after this time is late for a chunk. */
  lastTime: number;
  haveTopCalls: boolean;
  /** The last position at which one of their texts became due, or 0; and whether one still waits. */
  releasedAt: number;
  haveWaitingText: boolean;
}

/** The chunks of one run whose rows are not in memory. */
export class RunChunks {
  events = 0;
  /** Up to this position, the run's events in memory are known to change no chunk. */
  checkedThrough = Number.POSITIVE_INFINITY;
  /** How many chunks have been reloaded for the events after that. */
  reloaded = 0;
  /** The chunks that have come back since then: the positions of their events, and the time up to which they reached. */
  restored: { positions: number[]; until: number }[] = [];
  readonly #byFirst = new Map<number, Chunk>();
  #overview: Overview | undefined;

  get size(): number {
    return this.#byFirst.size;
  }

  get all(): Iterable<Chunk> {
    return this.#byFirst.values();
  }

  /** The same object until a chunk comes or goes. */
  get overview(): Overview {
    if (this.#overview) return this.#overview;
    const overview = {
      seams: new Seams(this.all, false),
      asOf: 0,
      lastTime: -Infinity,
      haveTopCalls: false,
      releasedAt: 0,
      haveWaitingText: false,
    };
    for (const { asOf, times, hasTopCalls, releasedAt, hasWaitingText } of this.all) {
      overview.releasedAt = Math.max(overview.releasedAt, releasedAt);
      overview.haveWaitingText ||= hasWaitingText;
      overview.asOf = Math.max(overview.asOf, asOf);
      overview.haveTopCalls ||= hasTopCalls;
      for (let at = 2; at < times.length; at += 3)
        overview.lastTime = Math.max(overview.lastTime, times[at] as number);
    }
    this.#overview = overview;
    return overview;
  }

  has({ first }: Chunk): boolean {
    return this.#byFirst.has(first);
  }

  add(chunk: Chunk): void {
    this.#byFirst.set(chunk.first, chunk);
    this.events += chunk.events;
    this.checkedThrough = Math.min(this.checkedThrough, chunk.asOf);
    this.#overview = undefined;
  }

  remove(chunk: Chunk): void {
    if (this.#byFirst.delete(chunk.first)) this.events -= chunk.events;
    this.#overview = undefined;
  }
}
