import type { Task } from '../task.js';
import type { Family, Volume } from './index-segment.js';
import { FAMILY_BITS, KeyFilter } from './keys.js';

const NONE: readonly never[] = [];

/** The volumes, and the lookups that need no more than their spines. */
export class Shelf {
  /** It is replaced, never changed, so a task can keep it. */
  volumes: readonly Volume[] = [];
  /** Counts the moves between memory and the shelf. */
  epoch = 1;
  filter = new KeyFilter(0);
  /** The greatest position in any volume. */
  last = 0;

  /** Of the families that are present. */
  events = 0;
  runs = 0;
  /** The memory that it takes. */
  bytes = 0;
  /** Positions are mostly asked for in order, so a search by position begins where the last one ended. */
  #lastFound = 0;

  /** Call it before the volumes are {@link set}. A filter cannot forget, so a full one is made anew. */
  *learnKeys(added: readonly Volume[]): Task<void> {
    const keysIn = (volumes: readonly Volume[]) => volumes.reduce((sum, { keys }) => sum + keys.count, 0);
    const volumes = keysIn(added) <= this.filter.room ? added : [...this.volumes, ...added];
    const filter = volumes === added ? this.filter : new KeyFilter(keysIn(volumes) * 1.1);
    yield* filter.add(volumes.map(({ keys }) => keys));
    this.filter = filter;
  }

  set(volumes: readonly Volume[]): void {
    this.volumes = volumes;
    this.last = volumes.reduce((last, volume) => Math.max(last, volume.last), 0);
    const total = (size: 'events' | 'runs' | 'bytes') =>
      volumes.reduce((sum, volume) => sum + volume[size], 0);
    [this.events, this.runs] = [total('events'), total('runs')];
    this.bytes = volumes.length > 0 ? total('bytes') + this.filter.bytes : 0;
  }

  markAbsent({ volume, index }: Family, epoch: number): void {
    volume.markAbsent(index, epoch);
    this.events -= volume.families.events[index] as number;
    this.runs -= volume.families.runs[index] as number;
  }

  /**
   * The present families that have a key. Two things may share a hash, so one may turn out not to hold what was meant.
   * @param leftOut Bits of a key's tag, any of which rules it out.
   */
  familiesWith(key: number, leftOut = 0): readonly Family[] {
    if (!this.filter.mayHave(key)) return NONE;
    const families: Family[] = [];
    for (const volume of this.volumes) {
      for (const tag of volume.keys.tagsOf(key)) {
        const index = tag & FAMILY_BITS;
        if (!(tag & leftOut) && volume.has(index)) families.push({ volume, index });
      }
    }
    return families;
  }

  familyAt(position: number): Family | null {
    if (position > this.last) return null;
    const { volumes } = this;
    for (let tried = 0; tried < volumes.length; tried++) {
      const at = (this.#lastFound + tried) % volumes.length;
      const volume = volumes[at] as Volume;
      const row = volume.rowAt(position);
      const index = row < 0 ? undefined : volume.familyOfRow[row];
      if (index === undefined || !volume.has(index)) continue;
      this.#lastFound = at;
      return { volume, index };
    }
    return null;
  }

  /** When the last event after one position and up to another was received; undefined if the shelf has none. */
  receivedAtOf(after: number, through: number): number | undefined {
    if (after >= Math.min(through, this.last)) return undefined;
    let [best, receivedAt]: [number, number | undefined] = [after, undefined];
    for (const volume of this.volumes.toReversed()) {
      const row = volume.last > best && volume.first <= through ? volume.presentRowUpTo(through) : -1;
      if (row >= 0 && volume.positionOf(row) > best)
        [best, receivedAt] = [volume.positionOf(row), volume.receivedAtOf(row)];
    }
    return receivedAt;
  }
}
