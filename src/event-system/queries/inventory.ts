import { CATALOG, catalogEntry } from '../../events/catalog.js';
import type { Tables } from '../tables.js';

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

/** The catalog in its own order, then the custom types by name. */
export function eventTypes({ events, indexes }: Tables): EventTypeInfo[] {
  const seen = [...indexes.byType.keys()].map((type) => events.names.text(type) as string).sort();
  return [...new Set([...Object.keys(CATALOG), ...seen])].map((type) => ({
    type,
    category: catalogEntry(type)?.category ?? 'custom',
    count: indexes.byType.get(events.names.find(type))?.size ?? 0,
  }));
}

/** By name. */
export function agents({ events, indexes }: Tables): AgentInfo[] {
  return [...indexes.byAgent]
    .map(([agent, list]) => ({
      name: events.names.text(agent) as string,
      eventCount: list.size,
      lastSeenAt: indexes.lastSeen(agent),
    }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}
