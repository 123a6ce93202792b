import type { Origin } from './run-state.js';
import { digestOf, isFragment, occursOnce, type SourceEvent } from './source-event.js';
import type { PlacedEvent } from './stream-follower.js';

/** How many of a request's events are tried as the one by which it is known again. */
const ANCHORS_TRIED = 8;

/** A request with fewer different pieces of text may be the model repeating itself, as in "very very". */
const FEWEST_PIECES = 3;

export type IndexedEvent = PlacedEvent & Pick<Origin, 'index' | 'batch'>;

/** Whether a model would hardly say all this twice in a row, in the same fragments and cut into the same requests. */
function isDistinctive(events: readonly SourceEvent[]): boolean {
  const deltas = events.filter(isFragment).map(({ delta }) => String(delta ?? ''));
  const pieces = new Set(deltas.flatMap((delta) => delta.match(/\S+/g) ?? []));
  // A text that is found inside its own double is itself a repetition, so the model is in a loop.
  const text = deltas.join('');
  return pieces.size >= FEWEST_PIECES && (text + text).indexOf(text, 1) === text.length;
}

/** Which of a run's AG-UI events have been read, by their place in the stream. */
export class RunHistory {
  /** The index after the highest. */
  next: number;
  /** See {@link Origin.shift}. */
  shift = 0;
  /** How many events the last request had, if it gave no indexes. */
  #lastBatch: number | undefined;
  readonly #lengths = new Map<number, number>();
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

  note({ index, digest, joins, length, batch, shift }: Origin): void {
    if (length !== undefined) this.#lengths.set(index, length);
    if (typeof shift === 'number') this.shift = shift;
    if (index >= this.next) this.#lastBatch = batch;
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

  /** Whether each of these events is in its place, as far as that is known. */
  agreesWith(events: readonly IndexedEvent[]): boolean {
    return events.every(({ event, index }) => {
      const known = this.compare(index, digestOf(event));
      if (known !== 'same') return known === undefined;
      // Only a text's start and its fragments are ever joined.
      if (!this.#digests.has(index)) return isFragment(event) || event.type.endsWith('_START');
      // A digest has only a few bits of a fragment's text.
      const length = this.#lengths.get(index);
      return length === undefined || length === String(event.delta ?? '').length;
    });
  }

  /**
   * Whether a request without indexes looks just like the one before it, and is too distinctive for that to be chance.
   * Digests say too little of the texts, so compare those before taking it for a retry.
   */
  mayRepeatLastRequest(placed: readonly PlacedEvent[]): boolean {
    const first = this.next - placed.length;
    const isSame = ({ event, index }: PlacedEvent, at: number) =>
      index === undefined && this.compare(first + at, digestOf(event)) === 'same';
    return (
      placed.length === this.#lastBatch &&
      placed.every(isSame) &&
      isDistinctive(placed.map(({ event }) => event))
    );
  }

  /** Gives a request's events their indexes in the store. */
  withIndexes(placed: readonly PlacedEvent[]): IndexedEvent[] {
    const indexed = placed.findIndex(({ index }) => index !== undefined);
    const first = this.#locate(indexed < 0 ? placed : placed.slice(0, indexed));
    const shift = placed[0]?.event.type === 'RUN_STARTED' ? 0 : this.shift;
    const events = placed.map(
      (each, at): IndexedEvent => ({
        ...each,
        index: each.index === undefined ? first + at : each.index + shift,
      }),
    );
    if (indexed < 0 && events.length > 1) (events.at(-1) as IndexedEvent).batch = events.length;
    return events;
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
