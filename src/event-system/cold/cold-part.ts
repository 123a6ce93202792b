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
import type { Prefilter, Task } from '../task.js';
import { anyMayContain, MISSING_EVENTS } from '../task.js';
import { ChunkWork } from './columns/chunk-work.js';
import { ColdRuns } from './columns/cold-runs.js';
import { ColdWork, scanColdWork } from './columns/span-columns.js';
import type { IndexSegment } from './index-segment.js';
import type { Loader } from './loader.js';

const SLICE_ROLLUPS = 256;

/** One segment of the cold index as a query sees it: with the run groups that it had at an epoch. */
export class ColdPart implements IndexPart {
  constructor(
    private readonly segment: IndexSegment,
    private readonly epoch: number,
    private readonly loader: Loader,
  ) {}

  get bounds(): PartBounds {
    return this.segment.summary;
  }

  /** Rollups are written once, so they cannot leave out a group that has been deleted since. */
  get hasRollups(): boolean {
    return this.segment.lastDeletionEpoch === 0;
  }

  *events(): Task<EventSource> {
    const { loader } = this;
    const columns = yield* loader.columns(this.segment, 'events');
    // A subscriber must hear of it if retention has taken what is missing.
    if (columns.hasGaps) yield MISSING_EVENTS;
    return columns.at(this.epoch);
  }

  *runs(): Task<ColdRuns> {
    return new ColdRuns(yield* this.loader.columns(this.segment, 'runs'), this.epoch);
  }

  *inventory(): Task<Inventory> {
    const { segment, epoch } = this;
    const known = this.#knownInventory();
    if (known) return known;
    const inventory = yield* takeInventory((yield* this.loader.columns(segment, 'events')).at(epoch));
    inventory.labelKeys = (yield* this.runs()).labelKeys();
    if (segment.lastDeletionEpoch <= epoch && isSmall(inventory))
      segment.inventoryAfterDeletions = { epoch: segment.lastDeletionEpoch, inventory };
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
    if (runs && !(yield* this.mayHaveTexts(runs))) return;
    const matching = new Set<number>();
    if (runs) yield* scanSource(yield* this.runs(), runs, ({ firstPosition }) => matching.add(firstPosition));
    if (runs && matching.size === 0) return;
    const events = (yield* this.loader.columns(this.segment, 'events')).at(this.epoch);
    yield* events.scanFailures(filter, head, runs && matching, visit);
  }

  *scanWork(runs: RunSelector | null, visit: WorkVisitor): Task<void> {
    if (runs && !(yield* this.mayHaveTexts(runs))) return;
    const source = yield* this.runs();
    const matching = runs ? [] : source.all();
    if (runs) yield* scanSource(source, runs, (run) => matching.push(run), { backward: false });
    if (matching.length > 0)
      yield* scanColdWork(new ColdWork(yield* this.loader.columns(this.segment, 'spans')), matching, visit);
  }

  /** @param runs The keys of the only runs to look at; null for all. */
  *scanChunkWork(runs: ReadonlySet<number> | null, visit: WorkVisitor): Task<void> {
    const { segment, loader } = this;
    const work = new ChunkWork(yield* loader.columns(segment, 'spans'), segment, loader.hotTables);
    yield* work.scan(this.epoch, runs, visit);
  }

  /** @param runs The keys of the only runs to look at; null for all. */
  *scanChunkFailures(
    filter: CompiledFilter,
    head: number,
    runs: ReadonlySet<number> | null,
    visit: (failure: Failure) => void,
  ): Task<void> {
    if (this.segment.summary.failures === 0) return;
    const events = (yield* this.loader.columns(this.segment, 'events')).at(this.epoch);
    yield* events.scanFailures(filter, head, runs, visit);
  }

  *scanRollups(visit: (rollups: Rollups, rollup: number) => void): Task<void> {
    const rollups = yield* this.loader.columns(this.segment, 'rollups');
    for (let rollup = 1; rollup <= rollups.count; rollup++) {
      visit(rollups, rollup);
      if (rollup % SLICE_ROLLUPS === 0) yield;
    }
  }

  knownEventCount({ filter, head, within }: Selection): number | null {
    const { segment, epoch } = this;
    const { threadId, toolName, agentName, matchesType, matchesBody, since, until } = filter;
    const [earliest, latest] = segment.summary.timestamps;
    const isWhole =
      segment.last <= head && earliest >= since && latest < until && segment.lastDeletionEpoch <= epoch;
    if (!isWhole || within || threadId !== null || toolName !== null || matchesBody) return null;
    if (filter.runId !== null && segment.cutRuns.size > 1) return null;
    if (!matchesType && agentName === null) return segment.events;
    const inventory = this.#knownInventory();
    if (!inventory || (matchesType && agentName !== null)) return null;
    const lines = matchesType
      ? inventory.types.filter(([type]) => matchesType(type))
      : inventory.agents.filter(([name]) => name === agentName);
    return lines.reduce((sum, [, count]) => sum + count, 0);
  }

  knownRunCount({ filter: { id, threadId, status }, labels, isIndexed }: RunSelector): number | null {
    const { lastDeletionEpoch, runs, summary } = this.segment;
    if (!isIndexed || id || threadId || labels.length > 0) return null;
    if (!status?.length) return lastDeletionEpoch <= this.epoch ? runs : null;
    if (lastDeletionEpoch !== 0) return null;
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

  mayContain(prefilter: Prefilter): Task<boolean> {
    const { segment } = this;
    return anyMayContain(prefilter, segment.offsets.length, (row) => segment.positionOf(row));
  }

  *mayHaveTexts({ texts }: RunSelector): Task<boolean> {
    for (const text of texts) {
      const prefilter = yield* text.prefilter();
      if (!prefilter || (yield* this.mayContain(prefilter))) continue;
      if (!(yield* this.loader.columns(this.segment, 'filter')).passes(text.probe)) return false;
    }
    return true;
  }

  positionsAround(position: number): Bounds {
    return this.segment.around(position);
  }

  prefetch(scan: Scan): void {
    this.loader.prefetch(this.segment, scan);
  }

  /** Null unless it is in memory, and true of this part's epoch. */
  #knownInventory(): Inventory | null {
    const { lastDeletionEpoch, summary, inventoryAfterDeletions } = this.segment;
    if (lastDeletionEpoch === 0) return summary.inventory;
    return inventoryAfterDeletions?.epoch === lastDeletionEpoch && lastDeletionEpoch <= this.epoch
      ? inventoryAfterDeletions.inventory
      : null;
  }
}
