import type { CompiledFilter } from '../../events/filter.js';
import { hasConflict } from '../part/conflicts.js';
import type { EventSource, Failure, Selection } from '../part/event-source.js';
import type { Bounds, IndexPart, PartBounds, Scan } from '../part/index-part.js';
import type { Inventory } from '../part/inventory.js';
import { isSmall, takeInventory } from '../part/inventory.js';
import type { ListedRun } from '../part/listed-run.js';
import type { RunSelector } from '../part/run-filter.js';
import { scanSource } from '../part/run-source.js';
import { STATUSES } from '../part/status.js';
import type { Rollups, WorkVisitor } from '../part/work.js';
import type { Sifted, Task } from '../task.js';
import { anyMayContain, waitFor } from '../task.js';
import { SheetRuns } from './columns/cold-runs.js';
import { SheetWork, scanSheet } from './columns/span-columns.js';
import type { Volume } from './index-segment.js';
import type { Loader } from './loader.js';

const SLICE_ROLLUPS = 256;

/** One segment of the cold index as a query sees it: with the run groups that it had at an epoch. */
export class ColdPart implements IndexPart {
  constructor(
    private readonly volume: Volume,
    private readonly epoch: number,
    private readonly loader: Loader,
  ) {}

  get bounds(): PartBounds {
    return this.volume.summary;
  }

  /** Rollups are written once, so they cannot leave out a group that has been deleted since. */
  get hasRollups(): boolean {
    return this.volume.wornAt === 0;
  }

  *events(): Task<EventSource> {
    const { loader } = this;
    const sheet = yield* loader.sheet(this.volume, 'events');
    // A subscriber must hear of it if retention has taken what is missing.
    if (sheet.hasGaps) yield* waitFor(() => loader.archive.catchUp());
    return sheet.at(this.epoch);
  }

  *runs(): Task<SheetRuns> {
    return new SheetRuns(yield* this.loader.sheet(this.volume, 'runs'), this.epoch);
  }

  *inventory(): Task<Inventory> {
    const { volume, epoch } = this;
    const known = this.#knownInventory();
    if (known) return known;
    const inventory = yield* takeInventory((yield* this.loader.sheet(volume, 'events')).at(epoch));
    inventory.labelKeys = (yield* this.runs()).labelKeys();
    if (volume.wornAt <= epoch && isSmall(inventory))
      volume.wornInventory = { epoch: volume.wornAt, inventory };
    return inventory;
  }

  *labelKeys(): Task<Iterable<string>> {
    return (yield* this.inventory()).labelKeys;
  }

  *runsWithConflict(keys: readonly string[]): Task<ListedRun[]> {
    return (yield* this.runs())
      .all()
      .filter(({ conflicts }) => keys.some((key) => hasConflict(conflicts, key)));
  }

  *scanFailures(
    filter: CompiledFilter,
    head: number,
    runs: RunSelector | null,
    visit: (failure: Failure) => void,
  ): Task<void> {
    const matching = new Set<number>();
    if (runs) yield* scanSource(yield* this.runs(), runs, ({ origin }) => matching.add(origin));
    if (runs && matching.size === 0) return;
    const events = (yield* this.loader.sheet(this.volume, 'events')).at(this.epoch);
    yield* events.scanFailures(filter, head, runs && matching, visit);
  }

  *scanWork(runs: RunSelector | null, visit: WorkVisitor): Task<void> {
    const source = yield* this.runs();
    const matching = runs ? [] : source.all();
    if (runs) yield* scanSource(source, runs, (run) => matching.push(run), { backward: false });
    if (matching.length > 0)
      yield* scanSheet(new SheetWork(yield* this.loader.sheet(this.volume, 'spans')), matching, visit);
  }

  *scanRollups(visit: (totals: Rollups, total: number) => void): Task<void> {
    const totals = yield* this.loader.sheet(this.volume, 'totals');
    for (let total = 1; total <= totals.count; total++) {
      visit(totals, total);
      if (total % SLICE_ROLLUPS === 0) yield;
    }
  }

  knownEventCount({ filter, head, within }: Selection): number | null {
    const { volume, epoch } = this;
    const { threadId, toolName, agentName, matchesType, matchesBody, since, until } = filter;
    const [earliest, latest] = volume.summary.timestamps;
    const isWhole = volume.last <= head && earliest >= since && latest < until && volume.wornAt <= epoch;
    if (!isWhole || within || threadId !== null || toolName !== null || matchesBody) return null;
    if (!matchesType && agentName === null) return volume.events;
    const inventory = this.#knownInventory();
    if (!inventory || (matchesType && agentName !== null)) return null;
    const lines = matchesType
      ? inventory.types.filter(([type]) => matchesType(type))
      : inventory.agents.filter(([name]) => name === agentName);
    return lines.reduce((sum, [, count]) => sum + count, 0);
  }

  knownRunCount({ filter: { id, threadId, status }, labels, isIndexed }: RunSelector): number | null {
    const { wornAt, runs, summary } = this.volume;
    if (!isIndexed || id || threadId || labels.length > 0) return null;
    if (!status?.length) return wornAt <= this.epoch ? runs : null;
    if (wornAt !== 0) return null;
    return [...new Set(status)].reduce(
      (sum, each) => sum + (summary.statuses[STATUSES.indexOf(each)] as number),
      0,
    );
  }

  knownThreadCount(): null {
    return null;
  }

  *countCandidates(runs: RunSelector, limit: number): Task<number> {
    let count = 0;
    yield* scanSource(yield* this.runs(), runs, () => ++count <= limit);
    return count;
  }

  mayContain(sifted: Sifted): Task<boolean> {
    const { volume } = this;
    return anyMayContain(sifted, volume.offsets.length, (row) => volume.positionOf(row));
  }

  positionsAround(position: number): Bounds {
    return this.volume.around(position);
  }

  prefetch(scan: Scan): void {
    this.loader.prefetch(this.volume, scan);
  }

  /** Null unless it is in memory, and true of this part's epoch. */
  #knownInventory(): Inventory | null {
    const { wornAt, summary, wornInventory } = this.volume;
    if (wornAt === 0) return summary.inventory;
    return wornInventory?.epoch === wornAt && wornAt <= this.epoch ? wornInventory.inventory : null;
  }
}
