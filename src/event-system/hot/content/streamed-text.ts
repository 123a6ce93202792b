import { LRUCache } from 'lru-cache';
import { readField } from '../../../events/fields.js';
import { compareKeys, type Key } from '../../columns/order.js';
import type { BodyRef } from '../../header.js';
import { eachBody, type Meter, ready, type Task } from '../../task.js';
import type { ChunkEvent } from '../chunks/chunk-events.js';
import type { Run } from '../run.js';
import type { Tables } from '../tables.js';
import type { VisibleText } from '../visibility/visible-text.js';
import { type Excerpt, suffices } from './excerpts.js';

/** A reader of a text's start takes this many deltas, and then twice as many each time. */
const FIRST_DELTAS = 64;

export type DeltaType = 'text_delta' | 'reasoning_delta';

/** The same for the deltas whose texts belong together; null for any other event. Its run must be up to date. */
export function deltaStream({ events, spans }: Tables, row: number): string | null {
  return events.typeOf(row).endsWith('_delta') ? `${events.type.get(row)} ${spans.spanOf.get(row)}` : null;
}

/** Which of the deltas inside a span are meant. */
export interface Among {
  /** The row of an event. Only the deltas after it. */
  after?: number;
  /** Only those that this shows. */
  visible?: VisibleText | undefined;
}

const keyOf = (span: number, type: DeltaType, { after = 0, visible }: Among) =>
  `${type} ${span} ${after} ${visible?.key}`;

interface Joined {
  /** Null if the span has streamed nothing. */
  text: string | null;
  /** The run's last event that is accounted for, and how often the run had been revised by then. */
  through: Key;
  revisions: number;
}

/** Joins the deltas inside a span. It keeps recent results, so that following a stream reads each delta once. */
export class StreamedText {
  readonly #joined = new LRUCache<string, Joined>({
    maxSize: 8_000_000,
    sizeCalculation: ({ text }) => 200 + (text?.length ?? 0),
  });
  #erasures = 0;

  constructor(private readonly tables: Tables) {}

  has(span: number, type: DeltaType, meter?: Meter, among: Among = {}): boolean {
    const known = this.#known(span, type, among);
    return known?.text != null || this.#deltas(span, type, known, meter, among).length > 0;
  }

  /** The span's run must be up to date. The index is read at once, and the task needs only bodies. */
  read(span: number, type: DeltaType, meter?: Meter, among: Among = {}): Task<string | null> {
    const { events } = this.tables;
    const run = this.tables.runOfSpan(span) as Run;
    if (span === 0 || (events.names.find(type) < 0 && !run.chunks)) return ready(null);
    const known = this.#known(span, type, among);
    const refs = this.#refs(span, type, known, meter, among);
    const through = events.byTime.keyOf(run.byTime.last);
    return this.#join(keyOf(span, type, among), refs, {
      text: known?.text ?? null,
      through,
      revisions: run.revisions,
    });
  }

  /** Reads no more of a span's text than {@link suffices} for so many characters. The run must be up to date. */
  *readStart(span: number, characters: number, meter: Meter | undefined, among: Among): Task<Excerpt | null> {
    const refs = yield* this.#refs(span, 'text_delta', undefined, meter, among);
    let excerpt: Excerpt | null = null;
    for (let from = 0, count = FIRST_DELTAS; from < refs.length; from += count, count *= 2) {
      const isWhole = from + count >= refs.length;
      yield* eachBody(refs.slice(from, from + count), (_, { details }) => {
        excerpt = { text: (excerpt?.text ?? '') + (readField(details, 'content') ?? ''), isWhole };
      });
      if (suffices(excerpt, characters)) break;
    }
    return excerpt;
  }

  /** The deltas that `known` does not hold, with those that have left memory. The index is read at once. */
  #refs(
    span: number,
    type: DeltaType,
    known: Joined | undefined,
    meter: Meter | undefined,
    among: Among,
  ): Task<BodyRef[]> {
    const { position, timestamp, bodyBytes, byTime } = this.tables.events;
    const after = among.after ? byTime.keyOf(among.after) : null;
    const isWanted = (delta: Key) => !after || compareKeys(delta, after) > 0;
    const refs: ChunkEvent[] = this.#deltas(span, type, known, meter, among)
      .map((row) => ({
        time: timestamp.get(row),
        position: position.get(row),
        bodyBytes: bodyBytes.get(row),
      }))
      .filter(isWanted);
    const inChunks =
      !known && this.tables.chunkEvents?.(span, { type, audience: among.visible?.audience, meter });
    if (!inChunks) return ready(refs);
    return (function* () {
      return refs.concat((yield* inChunks).filter(isWanted)).sort(compareKeys);
    })();
  }

  *#join(key: string, refs: Task<BodyRef[]>, joined: Joined): Task<string | null> {
    const { erasures } = this.tables;
    yield* eachBody(yield* refs, (_, { details }) => {
      joined.text = (joined.text ?? '') + (readField(details, 'content') ?? '');
    });
    if (erasures === this.tables.erasures && joined.text !== null) this.#joined.set(key, joined);
    return joined.text;
  }

  #known(span: number, type: DeltaType, among: Among): Joined | undefined {
    const { tables } = this;
    // After an erasure a row may be another span's, and the erased text must not stay in memory.
    if (this.#erasures !== tables.erasures) this.#joined.clear();
    this.#erasures = tables.erasures;
    const known = this.#joined.get(keyOf(span, type, among));
    return known?.revisions === tables.runOfSpan(span)?.revisions ? known : undefined;
  }

  /** The deltas that `known` does not hold, in time order. A run's root holds only those that lie in no span. */
  #deltas(
    span: number,
    type: DeltaType,
    known: Joined | undefined,
    meter: Meter | undefined,
    { visible }: Among,
  ): number[] {
    const { tables } = this;
    const { events, spans } = tables;
    const name = events.names.find(type);
    if (name < 0) return [];
    const start = spans.start.get(span);
    const isInside = (row: number) => {
      let around = spans.spanOf.get(row);
      while (start && spans.level.get(around) > spans.level.get(span)) around = spans.parent.get(around);
      return around === span;
    };
    const run = this.tables.runOfSpan(span) as Run;
    const all = () => (start ? spans.eventsIn(span) : spans.ownEvents(span));
    const rows = known ? run.byTime.slice(known.through, events.byTime, Infinity) : all();
    meter?.(rows.length);
    const deltas = rows.filter((row) => events.type.get(row) === name && visible?.showsDelta(row) !== false);
    return known ? deltas.filter(isInside) : deltas.sort(events.byTime.compare);
  }
}
