import type { Volume } from '../cold/index-segment.js';
import { threadKey, toolKey } from '../cold/keys.js';
import type { Parts } from '../cold/parts.js';
import type { Snapshot } from '../cold/snapshot.js';
import type { Key } from '../columns/order.js';
import { type EventRecord, recordOf } from '../header.js';
import type { Part } from '../hot/loaded-part.js';
import { TableEvents } from '../hot/table-events.js';
import { countIn, scanEvents } from '../part/event-scan.js';
import type { EventSource, Selection } from '../part/event-source.js';
import { anyMayContain, ready, type Sifted, sift, type Task, waitFor } from '../task.js';
import { belowInAllParts } from './chains.js';
import { storedInventory } from './inventory.js';
import { firstOfAll, type Keyed, type Range } from './merge.js';

const SLICE_EVENTS = 1024;

/** The same selection. If it is of an event's relatives and some lie in other parts, it lists them by position. */
function* acrossParts(parts: Parts, selection: Selection): Task<Selection> {
  const { within, meter } = selection;
  if (!within || 'span' in within || 'positions' in within) return selection;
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
function onlyPart(parts: Parts, { filter, within }: Selection): Task<Part> | null {
  if (!within || 'positions' in within) return filter.runId === null ? null : parts.ofRun(filter.runId);
  const [{ position, runId }] = Object.values(within) as [EventRecord];
  return parts.at(position, runId);
}

/** The volumes that may hold a match, by their spines alone. */
export function volumesFor(snapshot: Snapshot, { filter, head, within }: Selection): readonly Volume[] {
  const { threadId, toolName, agentName, matchesType, since, until } = filter;
  let { volumes } = snapshot;
  if (threadId !== null) volumes = snapshot.having([threadKey(threadId)], volumes);
  if (toolName !== null) volumes = snapshot.having([toolKey(toolName)], volumes);
  return volumes.filter((volume) => {
    const { timestamps, inventory } = volume.summary;
    return (
      volume.first <= head &&
      timestamps[1] >= since &&
      timestamps[0] < until &&
      (agentName === null || (inventory?.agents.some(([name]) => name === agentName) ?? true)) &&
      (!matchesType || (inventory?.types.some(([type]) => matchesType(type)) ?? true)) &&
      (!within ||
        !('positions' in within) ||
        within.positions.some((position) => volume.rowAt(position) >= 0))
    );
  });
}

export function* sourceOf({ loader }: Parts, { epoch }: Snapshot, volume: Volume): Task<EventSource> {
  const sheet = yield* loader.sheet(volume, 'events');
  // A subscriber must hear of it if retention has taken what is missing.
  if (sheet.hasGaps) yield* waitFor(() => loader.archive.catchUp());
  return sheet.at(epoch);
}

/** Whether a volume may have the text that was sifted for. */
function mayHave(sifted: Sifted | undefined, volume: Volume): Task<boolean> {
  return sifted ? anyMayContain(sifted, volume.offsets.length, (row) => volume.positionOf(row)) : ready(true);
}

/** The events at some positions of the shelf, less those that have been erased. */
export function* shelvedAt(parts: Parts, positions: readonly number[]): Task<Map<number, EventRecord>> {
  const records = new Map<number, EventRecord>();
  for (const header of yield* parts.loader.headers(positions)) {
    if (parts.holds(header.position)) records.set(header.position, recordOf(header));
    if (records.size % SLICE_EVENTS === 0) yield;
  }
  return records;
}

function* findIn(
  source: TableEvents,
  selection: Selection,
  range: Range,
  limit: number,
): Task<EventRecord[]> {
  const found: EventRecord[] = [];
  yield* scanEvents(source, selection, range, limit, (row) => found.push(source.tables.record(row)) < limit);
  return found;
}

/** A match on the shelf has no record yet, so that only those which get onto the page are fetched. */
function* findInAll(
  parts: Parts,
  snapshot: Snapshot,
  selection: Selection,
  range: Range,
  limit: number,
): Task<Keyed<EventRecord | null>[]> {
  const byTime = selection.order === 'TIMESTAMP';
  const { needle } = selection.filter;
  const volumes = volumesFor(snapshot, selection);
  const sifted = needle && volumes.length > 0 ? yield* sift(needle) : undefined;
  const boundsOf = (volume: Volume): [Key, Key] => {
    const [earliest, latest] = byTime ? volume.summary.timestamps : [0, 0];
    // A volume may have few events over a long stretch of the log, and its spine says where.
    const [before, after] = range.from && !byTime ? volume.around(range.from.position) : [];
    return [
      { time: earliest, position: (!range.backward && after) || volume.first },
      { time: latest, position: (range.backward && before) || volume.last },
    ];
  };
  function* find(volume: Volume | null, rest: Range): Task<Keyed<EventRecord | null>[]> {
    if (volume && !(yield* mayHave(sifted, volume))) return [];
    const source = volume
      ? yield* sourceOf(parts, snapshot, volume)
      : new TableEvents(parts.tables, snapshot);
    const order = byTime ? source.events.byTime : source.events.byPosition;
    const found: Keyed<EventRecord | null>[] = [];
    const visit = (row: number) => {
      const { time, position } = order.keyOf(row);
      return found.push({ time, position, item: volume ? null : parts.tables.record(row) }) < limit;
    };
    yield* scanEvents(source, selection, rest, limit, visit, sifted);
    return found;
  }
  return yield* firstOfAll({ volumes, boundsOf, find }, range, limit);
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
  if (parts.shelf.last <= (low?.position ?? 0))
    return yield* findIn(new TableEvents(parts.tables, snapshot), selection, range, limit);
  // In log order a key's time means nothing, but a scoped token's cursor has one.
  const plain = (key?: Key | null) => (key && selection.order === 'RECEIVED' ? { ...key, time: 0 } : key);
  const to = plain(range.to);
  const events: EventRecord[] = [];
  // A page that is short means the end, so it is filled up for any event that was erased on the way.
  for (let from = plain(range.from); events.length < limit; ) {
    const wanted = limit - events.length;
    const found = yield* findInAll(parts, snapshot, selection, { ...range, from, to }, wanted);
    const shelved = yield* shelvedAt(
      parts,
      found.flatMap(({ item, position }) => (item ? [] : position)),
    );
    for (const { item, position } of found) {
      const event = item ?? shelved.get(position);
      if (event) events.push(event);
    }
    if (found.length < wanted) break;
    from = found.at(-1);
  }
  return events;
}

/** Null unless the volume's summary tells. */
function countBySummary(
  volume: Volume,
  { epoch }: Snapshot,
  { filter, head, within }: Selection,
): number | null {
  const { threadId, toolName, agentName, matchesType, matchesBody, since, until } = filter;
  const [earliest, latest] = volume.summary.timestamps;
  const isWhole = volume.last <= head && earliest >= since && latest < until && volume.wornAt <= epoch;
  if (!isWhole || within || threadId !== null || toolName !== null || matchesBody) return null;
  if (!matchesType && agentName === null) return volume.events;
  const inventory = storedInventory(volume, epoch);
  if (!inventory || (matchesType && agentName !== null)) return null;
  const lines = matchesType
    ? inventory.types.filter(([type]) => matchesType(type))
    : inventory.agents.filter(([name]) => name === agentName);
  return lines.reduce((sum, [, count]) => sum + count, 0);
}

export function* countEvents(parts: Parts, given: Selection): Task<number> {
  const selection = yield* acrossParts(parts, given);
  const only = onlyPart(parts, selection);
  if (only) return yield* countIn(new TableEvents((yield* only).tables), selection);
  const snapshot = parts.snapshot();
  const { needle } = selection.filter;
  const volumes = volumesFor(snapshot, selection);
  const sifted = needle && volumes.length > 0 ? yield* sift(needle) : undefined;
  let count = yield* countIn(new TableEvents(parts.tables, snapshot), selection, sifted);
  const unknown: Volume[] = [];
  for (const volume of volumes) {
    const known = (yield* mayHave(sifted, volume)) ? countBySummary(volume, snapshot, selection) : 0;
    if (known === null) unknown.push(volume);
    else count += known;
  }
  for (const [index, volume] of unknown.entries()) {
    parts.loader.readAhead(unknown, index, 'events');
    count += yield* countIn(yield* sourceOf(parts, snapshot, volume), selection, sifted);
    yield;
  }
  return count;
}
