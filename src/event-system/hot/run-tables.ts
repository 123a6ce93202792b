import type { EventTable } from './event-table.js';
import type { Run } from './run.js';
import type { SpanTable } from './spans/span-table.js';
import type { SpanUpdater } from './spans/span-updater.js';

/** The tables from which a run's status and its parent follow. `Tables` adds the indexes that are built from those. */
export interface RunTables {
  readonly events: EventTable;
  readonly spans: SpanTable;
  readonly updater: SpanUpdater;
  /** The run of the event in a row. */
  runOf(row: number): Run;
}
