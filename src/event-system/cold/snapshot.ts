import { HotPart } from '../hot/hot-part.js';
import type { HotSnapshot } from '../hot/hot-snapshot.js';
import type { Run } from '../hot/run.js';
import type { Tables } from '../hot/tables.js';
import type { Selection } from '../part/event-source.js';
import type { PartList } from '../part/index-part.js';
import type { RunFilter, RunSelector } from '../part/run-filter.js';
import { STATUSES } from '../part/status.js';
import type { Shelf } from './cold-index.js';
import { ColdPart } from './cold-part.js';
import type { Volume } from './index-segment.js';
import type { KeyFilter } from './keys.js';
import { conflictKey, labelKey, runKey, threadKey, toolKey } from './keys.js';
import type { Loader } from './loader.js';

/** What a snapshot is taken of. */
interface Indexes {
  readonly tables: Tables;
  readonly shelf: Shelf;
  readonly loader: Loader;
  /** How many runs have been evicted, and still have rows in the hot tables. */
  readonly away: { readonly runs: number };
}

/**
 * Which runs were hot and which were in each segment when a query began. However they move later, it meets each once.
 *
 * The methods that give parts put the hot part first. They leave out the segments whose metadata rules out a match.
 */
export class Snapshot implements HotSnapshot {
  readonly volumes: readonly Volume[];
  readonly epoch: number;
  readonly #filter: KeyFilter;
  #hot: HotPart | undefined;

  constructor(private readonly indexes: Indexes) {
    ({ volumes: this.volumes, epoch: this.epoch, filter: this.#filter } = indexes.shelf);
  }

  get seesAll(): boolean {
    const { away, shelf } = this.indexes;
    return away.runs === 0 && shelf.epoch === this.epoch;
  }

  sees(run: Run): boolean {
    return !run.wasAwayAt(this.epoch);
  }

  get hot(): HotPart {
    this.#hot ??= new HotPart(this.indexes.tables, this);
    return this.#hot;
  }

  partOf(volume: Volume): ColdPart {
    return new ColdPart(volume, this.epoch, this.indexes.loader);
  }

  all(): PartList {
    return this.#parts(this.volumes);
  }

  withEvents(selection: Selection): PartList {
    return this.#parts(this.#withEvents(selection, this.volumes));
  }

  withRuns(runs: RunSelector): PartList {
    return this.#parts(this.volumesWithRuns(runs));
  }

  withThread(id: string): PartList {
    return this.#parts(this.#having([threadKey(id)], this.volumes));
  }

  withLabelKey(key: string): PartList {
    return this.#parts(
      this.volumes.filter(({ summary }) => summary.inventory?.labelKeys.includes(key) ?? true),
    );
  }

  /** The parts that may have a run whose events give two values for one of these keys. */
  withConflict(keys: readonly string[]): PartList {
    return this.#parts(this.#having(keys.map(conflictKey), this.volumes));
  }

  withFailures(selection: Selection, runs: RunSelector): PartList {
    const volumes = this.#withEvents(selection, this.volumesWithRuns(runs));
    return this.#parts(volumes.filter(({ summary }) => summary.failures > 0));
  }

  withSpans(
    runs: RunSelector,
    { threadId, since, until }: Pick<RunFilter, 'threadId' | 'since' | 'until'>,
  ): PartList {
    let volumes = this.volumesWithRuns(runs);
    if (threadId) volumes = this.#having([threadKey(threadId)], volumes);
    return this.#parts(
      volumes.filter(
        ({ summary: { timestamps } }) =>
          timestamps[1] >= (since ?? -Infinity) && timestamps[0] < (until ?? Infinity),
      ),
    );
  }

  volumesWithRuns({ filter, labels }: RunSelector): readonly Volume[] {
    const { id, threadId, status, among, hasErrors, since, until } = filter;
    let { volumes } = this;
    if (volumes.length === 0) return volumes;
    if (id) volumes = this.#having([runKey(id)], volumes);
    if (threadId) volumes = this.#having([threadKey(threadId)], volumes);
    for (const [key, values] of labels) {
      const keys = values.map((value) => labelKey(key, value));
      volumes = this.#having(keys, volumes);
    }
    if (among) volumes = this.#having([...among.keys()].map(runKey), volumes);
    return volumes.filter(
      ({ summary: { startedAt, statuses, failures } }) =>
        startedAt[1] >= (since ?? -Infinity) &&
        startedAt[0] < (until ?? Infinity) &&
        (!hasErrors || failures > 0) &&
        (!status?.length || status.some((each) => statuses[STATUSES.indexOf(each)])),
    );
  }

  #withEvents({ filter, head, within }: Selection, among: readonly Volume[]): readonly Volume[] {
    const { threadId, toolName, agentName, matchesType, since, until } = filter;
    let volumes = among;
    if (threadId !== null) volumes = this.#having([threadKey(threadId)], volumes);
    if (toolName !== null) volumes = this.#having([toolKey(toolName)], volumes);
    return volumes.filter((volume) => {
      const { timestamps, inventory } = volume.summary;
      return (
        volume.first <= head &&
        timestamps[1] >= since &&
        timestamps[0] < until &&
        (agentName === null || (inventory?.agents.some(([name]) => name === agentName) ?? true)) &&
        (!matchesType || (inventory?.types.some(([type]) => matchesType(type)) ?? true)) &&
        (!within ||
          !('positions' in within) ||
          within.positions.some((position) => volume.rowAt(position) >= 0))
      );
    });
  }

  /** Those of some segments that may have one of these keys. */
  #having(keys: readonly number[], volumes: readonly Volume[]): readonly Volume[] {
    const possible = keys.filter((key) => this.#filter.mayHave(key));
    if (possible.length === 0) return [];
    return volumes.filter((volume) => possible.some((key) => volume.keys.tagsOf(key).length > 0));
  }

  #parts(volumes: readonly Volume[]): PartList {
    return [this.hot, ...volumes.map((volume) => this.partOf(volume))];
  }
}
