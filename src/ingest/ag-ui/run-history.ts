import type { Origin } from './run-state.js';
import { digestOf, isFragment, occursOnce } from './source-event.js';
import type { PlacedEvent } from './stream-follower.js';

/** How many of a request's events are tried as the one by which it is known again. */
const ANCHORS_TRIED = 8;

export type IndexedEvent = PlacedEvent & { index: number };

/** Which of a run's AG-UI events have been read, by their place in the stream. */
export class RunHistory {
  /** The index after the highest. */
  next: number;
  readonly #digests = new Map<number, number>();
  readonly #indexes = new Map<number, number>();
  readonly #joined: [number, number][] = [];

  /** @param earlier What was read before. It is not changed. */
  constructor(private readonly earlier?: RunHistory) {
    this.next = earlier?.next ?? 0;
  }

  get size(): number {
    return this.#digests.size;
  }

  note({ index, digest, joins }: Origin): void {
    this.#digests.set(index, digest);
    this.#indexes.set(digest, index);
    if (Array.isArray(joins)) this.#joined.push(joins);
    this.next = Math.max(this.next, index + 1);
  }

  /** Whether this place holds the same event, another one, or none. */
  compare(index: number, digest: number): 'same' | 'other' | undefined {
    if (index >= this.next) return undefined;
    const known = this.#digests.get(index);
    if (known !== undefined) return known === digest ? 'same' : 'other';
    if (this.#joined.some(([first, last]) => index >= first && index <= last)) return 'same';
    return this.earlier?.compare(index, digest);
  }

  /** Gives a request's leading events the indexes that they lack. */
  withIndexes(placed: readonly PlacedEvent[]): IndexedEvent[] {
    const indexed = placed.findIndex(({ index }) => index !== undefined);
    const first = this.#locate(indexed < 0 ? placed : placed.slice(0, indexed));
    return placed.map((each, at) => ({ ...each, index: each.index ?? first + at }));
  }

  /**
   * The index of the first of some events that continue the run without saying where. They follow all that has been
   * read, unless they plainly repeat it: one of them can occur only once, or several match along with their times.
   * Fragments alone prove nothing, since a model may well say "ha" twice, and in one millisecond.
   */
  #locate(placed: readonly PlacedEvent[]): number {
    const digests = placed.map(({ event }) => digestOf(event));
    const areVaried = digests.some((digest) => digest !== digests[0]);
    let tried = 0;
    for (const [at, { event }] of placed.entries()) {
      const isTimed = event.timestamp !== undefined && (areVaried || !isFragment(event));
      const index = occursOnce(event) || isTimed ? this.#indexes.get(digests[at] as number) : undefined;
      if (index === undefined || index < at) continue;
      if (++tried > ANCHORS_TRIED) break;
      const first = index - at;
      const repeated = occursOnce(event) ? digests.slice(0, this.next - first) : digests;
      const agrees = (digest: number, offset: number) =>
        first + offset < this.next && this.compare(first + offset, digest) !== 'other';
      if (repeated.every(agrees)) return first;
    }
    return this.next;
  }
}
