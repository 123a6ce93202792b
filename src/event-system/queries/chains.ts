import type { EventRecord } from '../header.js';
import type { ReadModel } from '../read-model.js';

export interface Chain {
  /** Root first. */
  events: EventRecord[];
  /** False while an ancestor is missing, or if the links form a cycle. */
  complete: boolean;
}

/** An event and its ancestors, by parent links alone. */
export function chainOf(model: ReadModel, row: number): Chain {
  const { events } = model;
  const line = new Set<number>();
  let next = row;
  for (; events.isStored(next) && !line.has(next); next = events.parent.get(next)) line.add(next);
  return { events: [...line].reverse().map((each) => model.record(each)), complete: next === 0 };
}

/** The rows of all events below one. In a cycle, an event is not its own descendant. */
export function descendantsOf({ events }: ReadModel, row: number): number[] {
  const found = [row];
  for (const parent of found) {
    for (const child of events.childrenOf(parent)) if (child !== row) found.push(child);
  }
  return found.slice(1);
}
