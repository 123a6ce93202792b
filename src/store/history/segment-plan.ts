import { pause } from '../../core/scheduler.js';
import type { LogEntry } from '../../log/log.js';
import { decodeEntry } from '../entry-codec.js';
import type { History } from './history.js';
import type { Segment } from './manifest-blobs.js';
import type { Sizes } from './sizes.js';

const READ_ENTRIES = 1000;

export interface PlannedEntry extends LogEntry {
  bodyBytes: number;
  runId: string | null;
}

/** What one new segment is to hold. */
export interface SegmentPlan {
  first: number;
  last: number;
  /** The last sealed position when the plan was made. */
  after: number;
  /** The small segments before it that it takes in. */
  sources: Segment[];
  /** The entries of each thread, or of each run that has none, in log order. */
  groups: PlannedEntry[][];
}

const total = ({ blocks }: Segment, size: 'rawBytes' | 'packBytes') =>
  blocks.reduce((sum, block) => sum + block[size], 0);

/** Entries, and the thread of each of their runs. */
class Gathering {
  readonly threads = new Map<string | null, string>();
  rawBytes = 0;

  constructor(private readonly history: History) {}

  /** The entries after one position and up to another, for as long as `fits` says so. */
  async read(after: number, through: number, fits: (position: number, first: number) => boolean) {
    const entries: PlannedEntry[] = [];
    for (let from = after; ; ) {
      const read = await this.history.read(from, READ_ENTRIES);
      for (const { position, header } of read) {
        if (position > through || !fits(position, entries[0]?.position ?? position)) return entries;
        const entry = decodeEntry(position, header);
        const { bodyBytes = 0, runId = null, threadId = null, extra = null } = 'id' in entry ? entry : {};
        const thread = threadId ?? extra?.thread;
        if (thread && runId !== null) this.threads.set(runId, thread);
        entries.push({ position, header, bodyBytes, runId });
        this.rawBytes += header.length + bodyBytes;
        from = position;
        if (entries.length % 256 === 0) await pause();
      }
      if (read.length < READ_ENTRIES) return entries;
    }
  }
}

/**
 * Plans a segment of the oldest rows, or returns null if there are too few. It takes in the segments before it
 * that are not much larger than itself. So the turns of a slow conversation end up together, and an entry is
 * rewritten only as often as its segment can grow by half.
 * @param rawBytes The most that it may hold.
 * @param mayTake Whether a segment may be taken in.
 */
export async function planSegment(
  history: History,
  sizes: Sizes,
  through: number,
  rawBytes: number,
  mayTake: (segment: Segment) => boolean,
): Promise<SegmentPlan | null> {
  const { live, through: after } = history.catalog;
  const gathering = new Gathering(history);
  let full = false;
  const rows = await gathering.read(after, through, (position, first) => {
    full = position - first >= sizes.segmentPositions || gathering.rawBytes >= rawBytes;
    return !full;
  });
  const last = rows.at(-1)?.position;
  if (!last || (!full && gathering.rawBytes < sizes.leastBytes)) return null;

  const sources: Segment[] = [];
  let [raw, packed] = [gathering.rawBytes, 0];
  for (const segment of live.toReversed()) {
    const own = total(segment, 'rawBytes');
    packed += total(segment, 'packBytes');
    const fits = last - segment.first < sizes.segmentPositions && raw + own <= rawBytes;
    if (!fits || own > raw * 2 || packed > sizes.segmentBytes / 2 || !mayTake(segment)) break;
    sources.unshift(segment);
    raw += own;
  }
  const earlier = sources[0] ? await gathering.read(sources[0].first - 1, after, () => true) : [];

  const groups = new Map<string | null, PlannedEntry[]>();
  const entries = earlier.concat(rows);
  for (const [index, entry] of entries.entries()) {
    const key = gathering.threads.get(entry.runId) ?? entry.runId;
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key)?.push(entry);
    if (index % READ_ENTRIES === 0) await pause();
  }
  return { first: (entries[0] as PlannedEntry).position, last, after, sources, groups: [...groups.values()] };
}
