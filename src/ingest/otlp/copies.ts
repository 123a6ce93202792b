import { isObject, type JsonObject, type JsonValue } from '../../core/json.js';
import { paced } from '../../core/pacer.js';
import type { Destination, Published, StoredEvent } from '../destination.js';
import type { RawEvent } from '../raw-event.js';
import type { SpanItem } from './items.js';
import { endId } from './span.js';

// A span may come more than once: as a retry, open and then whole, or again with more in it. A copy adds only what
// the store lacks. Deciding that takes no lock: each thing that a copy can add has one possible id, so of two
// writers that decide at once, the second is refused with ID_CONFLICT. It then looks at the store again.

/** How full a copy is. A later end counts first; an open copy has the earliest. */
export interface Fullness {
  end: number;
  /** Its attributes and span events, and its status if that is set. */
  parts: number;
}

export interface Copy {
  item: SpanItem;
  /** Gives an event its thread and agent. */
  fill(event: RawEvent): RawEvent;
  /** Told what became of the events that were published for it. The others are duplicates. */
  settle(outcomes: Published[]): void;
  /** What the store held at the last attempt, if that ended in a conflict. */
  conflict?: { held: string; outcomes: Published[] };
  /** It is known not to be the copy that gave the stored end of this number. */
  differsFrom?: number;
}

/** What the store holds of a span. */
interface Held {
  start: StoredEvent | undefined;
  ends: number;
  lastEnd: StoredEvent | undefined;
}

function lengthOf(value: JsonValue | undefined): number {
  return typeof value === 'object' && value !== null ? Object.keys(value).length : 0;
}

export function fullnessOf({ span }: SpanItem): Fullness {
  const { opening, closing } = span;
  return { end: span.end ?? -1, parts: lengthOf(opening.attributes) + closingParts(closing) };
}

function closingParts(otel: JsonObject): number {
  return lengthOf(otel.events) + Math.min(1, lengthOf(otel.status));
}

export function isFuller(copy: Fullness, other: Fullness): boolean {
  return copy.end === other.end ? copy.parts > other.parts : copy.end > other.end;
}

async function lookUp(copies: readonly Copy[], destination: Destination): Promise<Held[]> {
  const found = await destination.find(
    copies.flatMap(
      ({ item: { events } }) =>
        (events.end ? [events.start.id, events.end.id] : [events.start.id]) as string[],
    ),
  );
  const all: Held[] = [];
  for (const { item } of copies) {
    const held: Held = { start: found.get(item.events.start.id as string), ends: 0, lastEnd: undefined };
    for (let end = found.get(item.events.end?.id as string); end; ) {
      held.lastEnd = end;
      const id = endId(item.span.traceId, item.span.spanId, ++held.ends);
      end = (await destination.find([id])).get(id);
    }
    all.push(held);
  }
  return all;
}

type Parts = { attributes: number; closing: number; isCompletion: boolean };

/** Counts the parts of the stored copies, by event id. */
async function countParts(all: readonly Held[], destination: Destination): Promise<Map<string, Parts>> {
  const events = all.flatMap(({ start, lastEnd }) => (start && lastEnd ? [start, lastEnd] : []));
  const counts = new Map<string, Parts>();
  for await (const { id, metadata } of destination.withBodies(events)) {
    const otel = (isObject(metadata.otel) ? metadata.otel : {}) as JsonObject;
    const isCompletion = 'start_time_unix_nano' in otel;
    counts.set(id, { attributes: lengthOf(otel.attributes), closing: closingParts(otel), isCompletion });
  }
  return counts;
}

/** The events to publish for a copy. With `probes`, they only ask whether it is the copy that is stored. */
async function decide(copy: Copy, { start, ends, lastEnd }: Held, counts: Map<string, Parts>) {
  const { span, events } = copy.item;
  const lacking = start ? [] : [events.start];
  if (!events.end) return { events: lacking };
  if (!start && !lastEnd) return { events: [events.start, events.end] };
  const completion = (earlier: number) => paced(events.completion(endId(span.traceId, span.spanId, earlier)));
  if (!lastEnd) return { events: [await completion(0)] };
  const end = counts.get(lastEnd.id);
  const opening = end?.isCompletion ? end : start && counts.get(start.id);
  const parts = end && opening ? opening.attributes + end.closing : Number.POSITIVE_INFINITY;
  if (!isFuller(fullnessOf(copy.item), { end: lastEnd.timestamp, parts })) return { events: lacking };
  if (!start || copy.differsFrom === ends) return { events: [...lacking, await completion(ends)] };
  // A mere retry looks fuller too if middleware or a limit took attributes from the stored copy.
  // The store can tell, since it knows each event by the input as it was sent.
  const asStored = end?.isCompletion ? [await completion(ends - 1)] : [events.start, events.end];
  return { events: asStored.map((event) => ({ ...event, threadId: lastEnd.threadId })), probes: true };
}

/** Stores what is new in these copies, which are of different spans. A span's events share a commit. */
export async function storeCopies(given: readonly Copy[], destination: Destination): Promise<void> {
  for (let copies = given; copies.length > 0; ) {
    const all = await lookUp(copies, destination);
    const counts = await countParts(all, destination);
    const attempts = [];
    for (const [index, copy] of copies.entries()) {
      await destination.pacer.pause();
      const held = all[index] as Held;
      const state = `${held.start?.position} ${held.lastEnd?.position}`;
      // A conflict that the store does not explain, as with middleware that changes ids, would only come again.
      if (copy.conflict?.held === state) copy.settle(copy.conflict.outcomes);
      else attempts.push({ copy, held, state, ...(await decide(copy, held, counts)) });
    }
    const events = attempts.flatMap(({ copy, events }) => events.map(copy.fill));
    const published = events.length > 0 ? await destination.publish(events) : [];
    let next = 0;
    copies = attempts.flatMap(({ copy, held, state, events, probes }) => {
      const outcomes = published.slice(next, next + events.length);
      next += events.length;
      if (!outcomes.some(({ code }) => code === 'ID_CONFLICT')) {
        copy.settle(outcomes);
        return [];
      }
      return [
        probes ? { ...copy, differsFrom: held.ends } : { ...copy, conflict: { held: state, outcomes } },
      ];
    });
  }
}
