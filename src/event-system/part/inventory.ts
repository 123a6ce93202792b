import { compileFilter } from '../../events/filter.js';
import type { Task } from '../task.js';
import { scanEvents } from './event-scan.js';
import type { EventSource } from './event-source.js';

/** The event types, agents and label keys that one part of the index has. */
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

/** By a look at each event. It leaves out the labels. */
export function* takeInventory(source: EventSource): Task<Inventory> {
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
