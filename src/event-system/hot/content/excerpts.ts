import { LRUCache } from 'lru-cache';
import { ANSWERS, type EventTexts, TITLED, TRACED } from '../../../conventions/index.js';
import type { BodyRef, EventRecord } from '../../header.js';
import type { Run } from '../run.js';
import type { Tables } from '../tables.js';

/** A text, or its start. */
export interface Excerpt {
  text: string;
  isWhole: boolean;
}

/** This many UTF-16 code units of a request make a title. */
const REQUEST_UNITS = 480;
/** In memory, an answer of up to this many is kept whole. */
export const HOT_ANSWER_UNITS = 4096;
/** So is one whose bodies are this many times its size, as those with photos are. */
const BODY_BYTES_PER_UNIT = 128;
/** Of a run with more excerpts than the sum of these, only the first and the last are kept. */
const [FIRST_KEPT, LAST_KEPT] = [16, 48];
const CACHE_UNITS = 16_000_000;

/** V8 keeps all of a string for as long as a slice of it lives, so the start is copied. */
function startOf(text: string, units: number): string {
  return text.length <= units ? text : ` ${text.slice(0, units)}`.slice(1);
}

export const startOfRequest = (request: string) => startOf(request.trim(), REQUEST_UNITS);

export const whole = (text: string | null): Excerpt | null =>
  text === null ? null : { text, isWhole: true };

/** The most code units of an answer that are kept, if it would have to be read from bodies of this size. */
export const unitsToKeep = (least: number, bodyBytes: number) =>
  Math.max(least, bodyBytes / BODY_BYTES_PER_UNIT);

export function cut(excerpt: Excerpt | null, units: number): Excerpt | null {
  return excerpt && excerpt.text.length > units
    ? { text: startOf(excerpt.text, units), isWhole: false }
    : excerpt;
}

/** Where a text's first characters end, in code units. */
export function endOfCharacters(text: string, count: number): number {
  if (count >= text.length) return text.length;
  let end = 0;
  for (let left = count; left > 0 && end < text.length; left--)
    end += (text.codePointAt(end) as number) > 0xffff ? 2 : 1;
  return end;
}

/** A text of more characters is cut after that many, and ends with an ellipsis. */
export function shortened(text: string, characters: number): string {
  const end = endOfCharacters(text, characters);
  return end < text.length ? `${text.slice(0, end)}…` : text;
}

/** Whether an excerpt is {@link shortened} to the same as its whole text. */
export function suffices(excerpt: Excerpt | null, characters: number): boolean {
  return !excerpt || excerpt.isWhole || endOfCharacters(excerpt.text, characters) < excerpt.text.length;
}

interface Noted {
  position: number;
  request: string | null;
  answer: Excerpt | null;
}

/**
 * The starts of the requests and answers in hot events. They were read for the events' flags when this server stored
 * them, so a list of runs and an eviction need not parse those bodies again. Any may be missing, as after a restart.
 */
export class Excerpts {
  /** By a run's first position, which is the same in all tables. */
  readonly #byRun = new LRUCache<number, Noted[]>({
    maxSize: CACHE_UNITS,
    sizeCalculation: (noted) =>
      noted.reduce(
        (sum, { request, answer }) => sum + 50 + (request?.length ?? 0) + (answer?.text.length ?? 0),
        50,
      ),
  });

  note(run: Run, { position, bodyBytes }: BodyRef, { request, answer }: EventTexts): void {
    const earlier = this.#byRun.peek(run.firstPosition) ?? [];
    const noted = earlier.toSpliced(FIRST_KEPT, Number(earlier.length === FIRST_KEPT + LAST_KEPT));
    noted.push({
      position,
      request: request && startOfRequest(request),
      answer: cut(whole(answer), unitsToKeep(HOT_ANSWER_UNITS, bodyBytes)),
    });
    this.#byRun.set(run.firstPosition, noted);
  }

  /** The start of what `titleOf` or `answerOf` gives for some events of a run. Undefined if only their bodies tell. */
  of<Side extends 'request' | 'answer'>(
    side: Side,
    tables: Tables,
    run: Run,
    records: readonly EventRecord[],
  ): Noted[Side] | undefined {
    const all = this.#byRun.get(run.firstPosition) ?? [];
    const traced: Noted[Side][] = [];
    let own: Noted[Side] = null;
    for (const { position } of records) {
      const row = tables.rowAt(position);
      const isTraced = tables.events.is(row, TRACED);
      if (!isTraced && !tables.events.is(row, side === 'request' ? TITLED : ANSWERS)) continue;
      const text = all.find((noted) => noted.position === position)?.[side];
      if (text === undefined) return undefined;
      if (text === null) continue;
      if (isTraced) traced.push(text);
      else own = text;
    }
    // Which of two traced copies counts is for the conventions to say.
    return traced.length > 1 ? undefined : (traced[0] ?? own);
  }

  forget(run: Run): void {
    this.#byRun.delete(run.firstPosition);
  }
}
