import type { CompiledFilter } from '../../events/filter.js';
import { sizeOf } from '../columns/row-list.js';
import { hasConflict } from '../part/conflicts.js';
import type { Failure } from '../part/event-source.js';
import type { Bounds, IndexPart, PartBounds } from '../part/index-part.js';
import type { Inventory } from '../part/inventory.js';
import { takeInventory } from '../part/inventory.js';
import type { ListedRun } from '../part/listed-run.js';
import type { RunSelector } from '../part/run-filter.js';
import { scanSource } from '../part/run-source.js';
import type { WorkVisitor } from '../part/work.js';
import type { Task } from '../task.js';
import { ready } from '../task.js';
import { scanFailures } from './failures.js';
import type { HotSnapshot } from './hot-snapshot.js';
import type { Run } from './run.js';
import { HotRuns } from './runs/hot-runs.js';
import type { TableRun } from './runs/table-run.js';
import { listed } from './runs/table-run.js';
import { scanAllWork, scanWorkOf } from './spans/work-scan.js';
import { TableEvents } from './table-events.js';
import { inventoryOfTables } from './table-inventory.js';
import type { Tables } from './tables.js';

const SLICE_RUNS = 4096;

const ANYWHERE: Bounds = [-Infinity, Infinity];

/** The hot index as a query sees it. Questions about runs need the run index to be current. */
export class HotPart implements IndexPart {
  readonly bounds: PartBounds = {
    positions: ANYWHERE,
    timestamps: ANYWHERE,
    startedAt: ANYWHERE,
    lastActivityAt: ANYWHERE,
  };
  readonly hasRollups = false;
  readonly #events: TableEvents;
  readonly #runs: HotRuns;

  constructor(
    private readonly tables: Tables,
    private readonly snapshot: HotSnapshot,
  ) {
    this.#events = new TableEvents(tables, snapshot);
    this.#runs = new HotRuns(tables, snapshot);
  }

  events(): Task<TableEvents> {
    return ready(this.#events);
  }

  runs(): Task<HotRuns> {
    return ready(this.#runs);
  }

  inventory(): Task<Inventory> {
    return this.#events.showsAll ? ready(inventoryOfTables(this.tables)) : takeInventory(this.#events);
  }

  labelKeys(): Task<Iterable<string>> {
    return ready(this.tables.runIndex.byLabel.keys());
  }

  *runsWithConflict(keys: readonly string[]): Task<ListedRun[]> {
    const { tables, snapshot } = this;
    const found: ListedRun[] = [];
    let looked = 0;
    for (const run of tables.runs.values()) {
      if (keys.some((key) => hasConflict(run.conflicts, key)) && snapshot.sees(run))
        found.push(listed(tables, run));
      if (++looked % SLICE_RUNS === 0) yield;
    }
    return found;
  }

  *scanFailures(
    filter: CompiledFilter,
    head: number,
    runs: RunSelector | null,
    visit: (failure: Failure) => void,
  ): Task<void> {
    const matching = new Set<Run>();
    if (runs) yield* scanSource(this.#runs, runs, ({ run }) => matching.add(run));
    yield* scanFailures(this.#events, filter, head, runs && matching, visit);
  }

  *scanWork(runs: RunSelector | null, visit: WorkVisitor): Task<void> {
    if (!runs) return yield* scanAllWork(this.tables, this.snapshot, visit);
    const matching: TableRun[] = [];
    yield* scanSource(this.#runs, runs, (run) => matching.push(run), { backward: false });
    yield* scanWorkOf(this.tables, matching, visit, this.snapshot);
  }

  scanRollups(): Task<void> {
    return ready(undefined);
  }

  /** A scan of it counts by the sizes of its lists where it can. */
  knownEventCount(): null {
    return null;
  }

  knownRunCount(runs: RunSelector): number | null {
    const { lists, exact } = this.#runs.candidates(runs);
    return exact ? sizeOf(lists) : null;
  }

  knownThreadCount(runs: RunSelector): number | null {
    const { lists, exact } = this.#runs.candidates(runs);
    const { all, threads } = this.tables.runIndex;
    return exact && lists[0] === all ? threads.all.size : null;
  }

  countCandidates(runs: RunSelector): Task<number> {
    return ready(sizeOf(this.#runs.candidates(runs).lists));
  }

  mayContain(): Task<boolean> {
    return ready(true);
  }

  mayHaveTexts(): Task<boolean> {
    return ready(true);
  }

  positionsAround(): Bounds {
    return [0, 0];
  }

  /** It is all in memory. */
  prefetch(): void {}
}
