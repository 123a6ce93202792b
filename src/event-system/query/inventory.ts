import { CATALOG, catalogEntry } from '../../events/catalog.js';
import type { Parts } from '../cold/parts.js';
import { eachPart } from '../part/index-part.js';
import type { Inventory } from '../part/inventory.js';
import type { Task } from '../task.js';

export interface EventTypeInfo {
  type: string;
  category: string;
  count: number;
}

export interface AgentInfo {
  name: string;
  eventCount: number;
  lastSeenAt: number;
}

function eachInventory(parts: Parts, visit: (inventory: Inventory) => void): Task<void> {
  return eachPart(parts.snapshot().all(), [], function* (part) {
    visit(yield* part.inventory());
  });
}

/** The catalog in its own order, then the custom types by name. */
export function listTypes(counts: ReadonlyMap<string, number>): EventTypeInfo[] {
  return [...new Set([...Object.keys(CATALOG), ...[...counts.keys()].sort()])].map((type) => ({
    type,
    category: catalogEntry(type)?.category ?? 'custom',
    count: counts.get(type) ?? 0,
  }));
}

export function* eventTypes(parts: Parts): Task<EventTypeInfo[]> {
  const counts = new Map<string, number>();
  yield* eachInventory(parts, ({ types }) => {
    for (const [type, count] of types) counts.set(type, (counts.get(type) ?? 0) + count);
  });
  return listTypes(counts);
}

/** By name. */
export function* agents(parts: Parts): Task<AgentInfo[]> {
  const found = new Map<string, AgentInfo>();
  yield* eachInventory(parts, (inventory) => {
    for (const [name, count, seenAt] of inventory.agents) {
      const { eventCount = 0, lastSeenAt = seenAt } = found.get(name) ?? {};
      found.set(name, { name, eventCount: eventCount + count, lastSeenAt: Math.max(lastSeenAt, seenAt) });
    }
  });
  return [...found.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}
