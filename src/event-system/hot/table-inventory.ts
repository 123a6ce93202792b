import type { Inventory } from '../part/inventory.js';
import type { Tables } from './tables.js';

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
