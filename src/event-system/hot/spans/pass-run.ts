import type { RowList } from '../../columns/row-list.js';
import type { Seams } from '../chunks/seams.js';
import type { EventTable } from '../event-table.js';

/** What a pass reads and writes of the `Run` whose spans it works out. */
export interface PassRun {
  readonly id: string | null;
  readonly root: number;
  readonly byTime: RowList;
  readonly byPosition: RowList;
  /** Null if all of its events are in these tables. */
  readonly seams: Seams | null;
  /** The pass tells no watcher of the events up to this position, since they give the spans that they gave before. */
  readonly unchangedThrough: number;
  readonly traced: boolean;
  readonly untraced: boolean;
  agents: number[];
}

/** The row of a run's event at a position, or 0. */
export function rowInRun(events: EventTable, run: PassRun, position: number): number {
  const [row = 0] = run.byPosition.slice({ time: 0, position: position - 1 }, events.byPosition, 1);
  return events.position.get(row) === position ? row : 0;
}
