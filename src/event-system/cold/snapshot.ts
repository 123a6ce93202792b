import type { Run } from '../hot/run.js';
import type { Shelf } from './cold-index.js';
import type { Volume } from './index-segment.js';
import type { KeyFilter } from './keys.js';

/** How many runs in memory are away. */
export interface Away {
  readonly runs: number;
}

/** Which runs were in memory and which in each volume when a scan began. However they move, it meets each once. */
export class Snapshot {
  readonly volumes: readonly Volume[];
  readonly epoch: number;
  readonly #filter: KeyFilter;

  constructor(
    private readonly shelf: Shelf,
    private readonly away: Away,
  ) {
    ({ volumes: this.volumes, epoch: this.epoch, filter: this.#filter } = shelf);
  }

  /** Whether it takes all the runs that are in memory from there, so that the sizes of lists are true counts. */
  get seesAll(): boolean {
    return this.away.runs === 0 && this.shelf.epoch === this.epoch;
  }

  /** Whether it takes this run from memory. */
  sees(run: Run): boolean {
    return !run.wasAwayAt(this.epoch);
  }

  /** Those of some volumes that may have one of these keys. */
  having(keys: readonly number[], volumes = this.volumes): readonly Volume[] {
    const possible = keys.filter((key) => this.#filter.mayHave(key));
    if (possible.length === 0) return [];
    return volumes.filter((volume) => possible.some((key) => volume.keys.tagsOf(key).length > 0));
  }
}
