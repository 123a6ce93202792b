import type { Parts } from '../cold/parts.js';
import type { IndexSnapshot } from '../cold/snapshot.js';
import type { Key, Range } from '../columns/order.js';
import type { EventRecord } from '../header.js';
import type { LoadedPart } from '../hot/loaded-part.js';
import { TableEvents } from '../hot/table-events.js';
import { countIn, scanEvents } from '../part/event-scan.js';
import type { Selection } from '../part/event-source.js';
import type { IndexPart, PartList } from '../part/index-part.js';
import { eachPart } from '../part/index-part.js';
import { type Prefilter, prefilterFor, ready, type Task } from '../task.js';
import { belowInAllParts } from './chains.js';
import type { Keyed } from './merge.js';
import { firstOfAll } from './merge.js';

/** The same selection. If it is of an event's relatives and some lie in other parts, it lists them by position. */
function* acrossParts(parts: Parts, selection: Selection): Task<Selection> {
  const { within, meter } = selection;
  if (!within || 'positions' in within) return selection;
  if ('span' in within) {
    const [{ tables }, span] = yield* parts.spanOf(within.span);
    const inChunks = tables.chunkEvents?.(span, { meter });
    if (!inChunks) return selection;
    const inMemory = tables.spans.eventsIn(span).map((row) => tables.events.position.get(row));
    meter?.(inMemory.length);
    const positions = inMemory.concat((yield* inChunks).map(({ position }) => position));
    return { ...selection, within: { positions } };
  }
  const deep = 'descendantsOf' in within;
  const positions = yield* belowInAllParts(
    parts,
    deep ? within.descendantsOf : within.childrenOf,
    deep,
    meter,
  );
  return positions ? { ...selection, within: { positions } } : selection;
}

/** The one part that has all of a selection, if there is such a one. */
function onlyPart(parts: Parts, { filter, within }: Selection): Task<LoadedPart> | null {
  if (!within || 'positions' in within)
    return filter.runId === null || parts.hotRun(filter.runId)?.isCut ? null : parts.ofRun(filter.runId);
  const [{ position, runId }] = Object.values(within) as [EventRecord];
  return parts.at(position, runId);
}

/** One prefilter serves all parts. With only the hot part, its scan decides whether one is worth having. */
function sharedPrefilter(parts: PartList, { filter: { needle } }: Selection): Task<Prefilter | undefined> {
  return needle && parts.length > 1 ? prefilterFor(needle) : ready(undefined);
}

function* findIn(
  source: TableEvents,
  selection: Selection,
  range: Range,
  limit: number,
): Task<EventRecord[]> {
  const found: EventRecord[] = [];
  yield* scanEvents(source, selection, range, limit, (row) => found.push(source.record(row)) < limit);
  return found;
}

/** A match in the cold index has no record yet, so that only those which get onto the page are fetched. */
function* findInAll(
  snapshot: IndexSnapshot,
  selection: Selection,
  range: Range,
  limit: number,
): Task<Keyed<EventRecord | null>[]> {
  const byTime = selection.order === 'TIMESTAMP';
  const parts = snapshot.withEvents(selection);
  const prefilter = yield* sharedPrefilter(parts, selection);
  const boundsOf = (part: IndexPart): [Key, Key] => {
    const { timestamps, positions } = part.bounds;
    const [earliest, latest] = byTime ? timestamps : [0, 0];
    // A segment may have few events over a long stretch of the log, and its metadata says where.
    const [before, after] = range.from && !byTime ? part.positionsAround(range.from.position) : [];
    return [
      { time: earliest, position: (!range.backward && after) || positions[0] },
      { time: latest, position: (range.backward && before) || positions[1] },
    ];
  };
  function* find(part: IndexPart, rest: Range): Task<Keyed<EventRecord | null>[]> {
    if (prefilter && !(yield* part.mayContain(prefilter))) return [];
    const source = yield* part.events();
    const order = byTime ? source.events.byTime : source.events.byPosition;
    const found: Keyed<EventRecord | null>[] = [];
    const visit = (row: number) => {
      const { time, position } = order.keyOf(row);
      return found.push({ time, position, item: source.record(row) }) < limit;
    };
    yield* scanEvents(source, selection, rest, limit, visit, prefilter);
    return found;
  }
  return yield* firstOfAll({ parts, boundsOf, find }, range, limit);
}

/** The first `limit` matches of a range, in the direction of travel. */
export function* findEvents(
  parts: Parts,
  given: Selection,
  range: Range,
  limit: number,
): Task<EventRecord[]> {
  if (limit <= 0) return [];
  const selection = given.within ? yield* acrossParts(parts, given) : given;
  const only = onlyPart(parts, selection);
  if (only) return yield* findIn(new TableEvents((yield* only).tables), selection, range, limit);
  const snapshot = parts.snapshot();
  const low = selection.order === 'RECEIVED' ? (range.backward ? range.to : range.from) : null;
  if (parts.lastColdPosition <= (low?.position ?? 0))
    return yield* findIn(new TableEvents(parts.tables, snapshot), selection, range, limit);
  // In log order a key's time means nothing, but a scoped token's cursor has one.
  const plain = (key?: Key | null) => (key && selection.order === 'RECEIVED' ? { ...key, time: 0 } : key);
  const to = plain(range.to);
  const events: EventRecord[] = [];
  // A page that is short means the end, so it is filled up for any event that was erased on the way.
  for (let from = plain(range.from); events.length < limit; ) {
    const wanted = limit - events.length;
    const found = yield* findInAll(snapshot, selection, { ...range, from, to }, wanted);
    const evicted = yield* parts.coldRecords(found.flatMap(({ item, position }) => (item ? [] : position)));
    for (const { item, position } of found) {
      const event = item ?? evicted.get(position);
      if (event) events.push(event);
    }
    if (found.length < wanted) break;
    from = found.at(-1);
  }
  return events;
}

export function* countEvents(parts: Parts, given: Selection): Task<number> {
  const selection = yield* acrossParts(parts, given);
  const only = onlyPart(parts, selection);
  if (only) return yield* countIn(new TableEvents((yield* only).tables), selection);
  const candidates = parts.snapshot().withEvents(selection);
  const prefilter = yield* sharedPrefilter(candidates, selection);
  const unknown: IndexPart[] = [];
  let count = 0;
  for (const part of candidates) {
    if (prefilter && !(yield* part.mayContain(prefilter))) continue;
    const known = part.knownEventCount(selection);
    if (known === null) unknown.push(part);
    else count += known;
  }
  yield* eachPart(unknown, ['events'], function* (part) {
    count += yield* countIn(yield* part.events(), selection, prefilter);
  });
  return count;
}
