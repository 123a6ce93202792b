import type { Tables } from '../tables.js';

const SLICE_ROWS = 4096;

/** An event and its ancestors, by parent links alone. */
export interface Chain {
  /** Where the events are in the log, root first. */
  positions: number[];
  /** False while an ancestor is missing, or if the links form a cycle. */
  complete: boolean;
}

export function* chainOf({ events }: Tables, row: number): Generator<undefined, Chain> {
  const line = new Set<number>();
  const positions: number[] = [];
  let next = row;
  for (; events.isStored(next) && !line.has(next); next = events.parent.get(next)) {
    line.add(next);
    if (positions.push(events.position.get(next)) % SLICE_ROWS === 0) yield;
  }
  return { positions: positions.reverse(), complete: next === 0 };
}

/** The rows of all events below one. In a cycle, an event is not its own descendant. */
export function* descendantsOf({ events }: Tables, row: number): Generator<undefined, number[]> {
  const found = [row];
  for (const [index, parent] of found.entries()) {
    for (const child of events.childrenOf(parent)) if (child !== row) found.push(child);
    if (index % SLICE_ROWS === SLICE_ROWS - 1) yield;
  }
  return found.slice(1);
}
