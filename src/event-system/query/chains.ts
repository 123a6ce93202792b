import type { Parts } from '../cold/parts.js';
import type { EventRecord } from '../header.js';
import { descendantsOf } from '../hot/event-within.js';
import { mayBeFollowed } from '../hot/runs/delegation.js';
import type { Tables } from '../hot/tables.js';
import { despiteErasures, type Meter, type Task } from '../task.js';

// Links stay within one part, except where a run follows another (see hot/runs/delegation.ts) or is cut into chunks.

const SLICE_ROWS = 4096;
const SLICE_LINKS = 256;

/** An event and its ancestors, by parent links alone. */
export interface Chain {
  /** Where the events are in the log, root first. */
  positions: number[];
  /** False while an ancestor is missing, or if the links form a cycle. */
  complete: boolean;
}

/** The positions of an event and its ancestors in one part, and the id of the parent at which that ends, if any. */
function* climb({ events }: Tables, row: number): Generator<undefined, [number[], string | null]> {
  const line = new Set<number>();
  const positions: number[] = [];
  let next = row;
  for (; events.isStored(next) && !line.has(next); next = events.parent.get(next)) {
    line.add(next);
    if (positions.push(events.position.get(next)) % SLICE_ROWS === 0) yield;
  }
  return [positions, next === 0 ? null : events.ids.get(next)];
}

export function* chainOf(parts: Parts, event: EventRecord): Task<Chain> {
  const { tables } = yield* parts.at(event.position, event.runId);
  let [positions, next] = yield* despiteErasures(tables, () => climb(tables, tables.rowOf(event)));
  const line = new Set(positions);
  while (next !== null) {
    const [id, known] = [next, line.size];
    const { tables: other } = yield* parts.ofEvent(id);
    [positions, next] = yield* despiteErasures(other, () => climb(other, other.events.find(id)));
    for (const position of positions) line.add(position);
    if (line.size === known) return { positions: [...line].reverse(), complete: false };
    yield;
  }
  return { positions: [...line].reverse(), complete: true };
}

/**
 * The positions of an event's children, or with `deep` of all its descendants. Null if they all lie in its own part.
 * @param meter Told of those that lie in other parts.
 */
export function* belowInAllParts(
  parts: Parts,
  top: EventRecord,
  deep: boolean,
  meter?: Meter,
): Task<number[] | null> {
  const isCut = (runId: string | null) => parts.hotRun(runId)?.isCut ?? false;
  if (parts.lastColdPosition === 0 || !(deep || mayBeFollowed(top.type) || isCut(top.runId))) return null;
  const own = (yield* parts.at(top.position, top.runId)).tables;
  const found = new Set<number>();
  const parentIds = [top.id];
  let crosses = false;

  function* lookIn(tables: Tables, id: string): Task<void> {
    const { events } = tables;
    const isNew = (row: number) =>
      !found.has(events.position.get(row)) && !(deep && events.position.get(row) === top.position);
    const rows = deep
      ? yield* despiteErasures(tables, () => descendantsOf(tables, events.ids.find(id), isNew))
      : events.childrenOf(events.ids.find(id)).filter(isNew);
    for (const row of rows) {
      found.add(events.position.get(row));
      const mayLeadOut = mayBeFollowed(events.typeOf(row)) || isCut(tables.runOf(row).id);
      if (deep && mayLeadOut) parentIds.push(events.ids.get(row));
    }
    if (tables === own || rows.length === 0) return;
    crosses = true;
    meter?.(rows.length);
  }

  for (const [index, id] of parentIds.entries()) {
    for (const tables of parts.tablesNaming(id)) yield* lookIn(yield* tables, id);
    if (index % SLICE_LINKS === SLICE_LINKS - 1) yield;
  }
  // A chunk may leave or come back before its own part is read again.
  return crosses || isCut(top.runId) ? [...found] : null;
}
