import { CATALOG, catalogEntry } from '../../events/catalog.js';
import { compileFilter } from '../../events/filter.js';
import type { Volume } from '../cold/index-segment.js';
import type { Parts } from '../cold/parts.js';
import type { Snapshot } from '../cold/snapshot.js';
import { TableEvents } from '../hot/table-events.js';
import type { Tables } from '../hot/tables.js';
import { scanEvents } from '../part/event-scan.js';
import type { EventSource } from '../part/event-source.js';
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

/** What one part has. */
export interface Inventory {
  types: [type: string, count: number][];
  agents: [name: string, count: number, lastSeenAt: number][];
  labelKeys: string[];
}

/** An inventory with more lines than this is not kept in memory. */
const MOST_LINES = 256;
const EVERYTHING = { filter: compileFilter(null), order: 'RECEIVED', head: Infinity } as const;

export function isSmall({ types, agents, labelKeys }: Inventory): boolean {
  return types.length + agents.length + labelKeys.length <= MOST_LINES;
}

/** From the sizes of its indexes. */
export function inventoryOfTables({ events: { names }, indexes, runIndex }: Tables): Inventory {
  return {
    types: [...indexes.byType].map(([type, { size }]) => [names.text(type) as string, size]),
    agents: [...indexes.byAgent].map(([agent, { size }]) => [
      names.text(agent) as string,
      size,
      indexes.lastSeen(agent),
    ]),
    labelKeys: [...runIndex.byLabel.keys()],
  };
}

/** By a look at each event. It leaves out the labels. */
function* takeInventory(source: EventSource): Task<Inventory> {
  const { names, type, agent, timestamp } = source.events;
  const types = new Map<string, number>();
  const agents = new Map<string, Inventory['agents'][number]>();
  yield* scanEvents(source, EVERYTHING, {}, Infinity, (row) => {
    const [typeName, name] = [names.text(type.get(row)) as string, names.text(agent.get(row))];
    types.set(typeName, (types.get(typeName) ?? 0) + 1);
    if (name === null) return true;
    const [, count = 0, lastSeenAt = -Infinity] = agents.get(name) ?? [];
    agents.set(name, [name, count + 1, Math.max(lastSeenAt, timestamp.get(row))]);
    return true;
  });
  return { types: [...types], agents: [...agents.values()], labelKeys: [] };
}

/** Null unless it is in memory, and true of an epoch. */
export function storedInventory({ wornAt, summary, wornInventory }: Volume, epoch: number): Inventory | null {
  if (wornAt === 0) return summary.inventory;
  return wornInventory?.epoch === wornAt && wornAt <= epoch ? wornInventory.inventory : null;
}

export function* inventoryOf({ loader }: Parts, { epoch }: Snapshot, volume: Volume): Task<Inventory> {
  const stored = storedInventory(volume, epoch);
  if (stored) return stored;
  const inventory = yield* takeInventory((yield* loader.sheet(volume, 'events')).at(epoch));
  inventory.labelKeys = (yield* loader.sheet(volume, 'runs')).at(epoch).labelKeys();
  if (volume.wornAt <= epoch && isSmall(inventory))
    volume.wornInventory = { epoch: volume.wornAt, inventory };
  return inventory;
}

function* eachInventory(parts: Parts, visit: (inventory: Inventory) => void): Task<void> {
  const snapshot = parts.snapshot();
  const open = new TableEvents(parts.tables, snapshot);
  visit(open.showsAll ? inventoryOfTables(parts.tables) : yield* takeInventory(open));
  for (const volume of snapshot.volumes) {
    visit(yield* inventoryOf(parts, snapshot, volume));
    yield;
  }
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
