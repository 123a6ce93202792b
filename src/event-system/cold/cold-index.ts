import type { Task } from '../task.js';
import type { IndexSegment, RunGroup } from './index-segment.js';
import { AWAITED, GROUP_BITS, KeyFilter } from './keys.js';

const NONE: readonly never[] = [];
const MOST_AWAITED = 1024;

/**
 * The index of the runs that have been evicted from memory: its segments, and the lookups that need only their
 * metadata.
 */
export class ColdIndex {
  /** It is replaced, never changed, so a task can keep it. */
  segments: readonly IndexSegment[] = [];
  /**
   * Goes up by one whenever run groups are evicted or reloaded. A query notes it, and takes each group from where it
   * was then.
   */
  epoch = 1;
  filter = new KeyFilter(0);
  /** The greatest position in any segment. */
  last = 0;

  /** Of the groups that are present. */
  events = 0;
  runs = 0;
  /** The memory that it takes. */
  bytes = 0;
  /** Positions are mostly asked for in order, so a search by position begins where the last one ended. */
  #lastFound = 0;
  /** Keys of events that groups wait for, and none holds. All of a long trace may wait for its root, and each new span asks for it. */
  readonly #onlyAwaited = new Set<number>();

  /** Call it before the segments are {@link set}. A filter cannot forget, so a full one is made anew. */
  *learnKeys(added: readonly IndexSegment[]): Task<void> {
    const keysIn = (segments: readonly IndexSegment[]) =>
      segments.reduce((sum, { keys }) => sum + keys.count, 0);
    const segments = keysIn(added) <= this.filter.room ? added : [...this.segments, ...added];
    const filter = segments === added ? this.filter : new KeyFilter(keysIn(segments) * 1.1);
    yield* filter.add(segments.map(({ keys }) => keys));
    this.filter = filter;
  }

  set(segments: readonly IndexSegment[]): void {
    this.segments = segments;
    this.#onlyAwaited.clear();
    this.last = segments.reduce((last, segment) => Math.max(last, segment.last), 0);
    const total = (size: 'events' | 'runs' | 'bytes') =>
      segments.reduce((sum, segment) => sum + segment[size], 0);
    [this.events, this.runs] = [total('events'), total('runs')];
    this.bytes = segments.length > 0 ? total('bytes') + this.filter.bytes : 0;
  }

  markDeleted({ segment, index }: RunGroup, epoch: number): void {
    segment.markDeleted(index, epoch);
    this.events -= segment.groups.events[index] as number;
    this.runs -= segment.groups.runs[index] as number;
  }

  /**
   * The present groups that have a key. Two things may share a hash, so one may turn out not to hold what was meant.
   * @param isHeld Leaves out the groups that only wait for that event.
   */
  groupsWith(key: number, isHeld = false): readonly RunGroup[] {
    if (!this.filter.mayHave(key) || (isHeld && this.#onlyAwaited.has(key))) return NONE;
    const groups: RunGroup[] = [];
    for (const segment of this.segments) {
      for (const tag of segment.keys.tagsOf(key)) {
        const index = tag & GROUP_BITS;
        if (!(isHeld && tag & AWAITED) && segment.has(index)) groups.push({ segment, index });
      }
    }
    if (isHeld && groups.length === 0 && this.#onlyAwaited.size < MOST_AWAITED) this.#onlyAwaited.add(key);
    return groups;
  }

  /** The present chunks of a run, by its `chunkRunKey`. */
  chunksOf(run: number): RunGroup[] {
    return this.segments.flatMap((segment) =>
      (segment.cutRuns.has(run) ? (segment.summary.chunks ?? []) : []).flatMap((chunk, index) =>
        chunk.run === run && segment.has(index) ? { segment, index } : [],
      ),
    );
  }

  groupAt(position: number): RunGroup | null {
    if (position > this.last) return null;
    const { segments } = this;
    for (let tried = 0; tried < segments.length; tried++) {
      const at = (this.#lastFound + tried) % segments.length;
      const segment = segments[at] as IndexSegment;
      const row = segment.rowAt(position);
      const index = row < 0 ? undefined : segment.groupOfRow[row];
      if (index === undefined || !segment.has(index)) continue;
      this.#lastFound = at;
      return { segment, index };
    }
    return null;
  }

  /** When the last event after one position and up to another was received; undefined if the cold index has none. */
  receivedAtOf(after: number, through: number): number | undefined {
    if (after >= Math.min(through, this.last)) return undefined;
    let [best, receivedAt]: [number, number | undefined] = [after, undefined];
    for (const segment of this.segments.toReversed()) {
      const row = segment.last > best && segment.first <= through ? segment.presentRowUpTo(through) : -1;
      if (row >= 0 && segment.positionOf(row) > best)
        [best, receivedAt] = [segment.positionOf(row), segment.receivedAtOf(row)];
    }
    return receivedAt;
  }
}
