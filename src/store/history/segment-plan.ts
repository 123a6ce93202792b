import { pacedInBackground } from '../../core/pacer.js';
import { pause } from '../../core/scheduler.js';
import { BodyPack, BodyPacker } from '../../log/body-pack.js';
import { rowsInSteps } from '../../log/row-log.js';
import { bodiesOf } from '../../log/rows.js';
import { decodePositions, type SealedBlock } from './block.js';
import { EntryList, type Range } from './entry-list.js';
import type { History } from './history.js';
import type { Segment } from './manifest-blobs.js';
import type { Sizes } from './sizes.js';

const READ_ENTRIES = 1000;
/**
 * A segment's rows are in memory while it is written. They are held as they are up to this many times the segment's
 * greatest size. The rest fit only if they repeat each other, and are packed together as they are read.
 */
const ROWS_HELD = 4;
/** A segment is small until it has this share of the positions or bytes that it may have. */
const SMALL = 1 / 8;
/** One that is not small is written again only if that is likely to save this share of its bodies. */
const WORTH_SAVING = 1 / 8;

/** What one new segment is to hold. */
export interface SegmentPlan {
  first: number;
  last: number;
  /** The last sealed position when the plan was made. */
  after: number;
  /** The segments before it that it takes in. */
  sources: Segment[];
  entries: EntryList;
  /** The indexes in `entries` of each thread, or of each run that has none. A run's are in log order. */
  groups: number[][];
  /**
   * Reads the entries' bodies. Call it once there is a draft, so that a later erasure has one to kill.
   * Returns false if they are too many to hold.
   */
  readBodies(): Promise<boolean>;
}

const total = ({ blocks }: Segment, size: 'rawBytes' | 'packBytes') =>
  blocks.reduce((sum, block) => sum + block[size], 0);

/** Reads headers into a list, and later the bodies that go with them. */
class Gathering {
  readonly entries = new EntryList();
  /** The number in the list of each row, by its position, and of each block. */
  readonly #rows = new Map<number, number>();
  readonly #blocks = new Map<SealedBlock, number>();

  constructor(
    private readonly history: History,
    private readonly sizes: Sizes,
  ) {}

  /** Adds the entries after one position and up to another. Returns whether a segment was full before that. */
  async addRows(after: number, through: number, rawBytes: number): Promise<boolean> {
    const { entries, sizes } = this;
    let isFull = false;
    const takes = (position: number) => {
      if (position <= after || position > through) return false;
      const first = entries.positions[0] ?? position;
      isFull ||= position - first >= sizes.segmentPositions || entries.rawBytes >= rawBytes;
      return !isFull;
    };
    for (let from = after; from < through; await pause()) {
      const rows = await this.history.backEnd.rowsAfter(from, from + READ_ENTRIES, ['header']);
      for (const { position, header } of rows) {
        const source = entries.addSource(header, (back) => (takes(position - back) ? position - back : null));
        if ((entries.positions.at(-1) ?? after) > from) this.#rows.set(position, source);
        if (isFull) return true;
        from = position;
      }
      if (rows.length === 0) break;
    }
    return false;
  }

  /** Adds a segment's entries, unless it is not worth writing again. Returns where they are in the list. */
  async addSegment(segment: Segment): Promise<Range | null> {
    const { entries, history, sizes } = this;
    const packBytes = total(segment, 'packBytes');
    const fill = Math.max(
      (segment.last - segment.first) / sizes.segmentPositions,
      packBytes / sizes.segmentBytes,
    );
    const wanted = fill < SMALL ? 0 : packBytes * WORTH_SAVING;
    if (entries.largestBytes < wanted) return null;
    const from = entries.length;
    const sources = new Map<SealedBlock, number>();
    for (const block of segment.blocks) {
      const [positions, headers] = await Promise.all([
        history.blocks.inflate(block.positions).then(decodePositions),
        history.blocks.inflate(block.headers),
      ]);
      await pause();
      const positionOf = (back: number) => positions[positions.length - 1 - back] as number;
      sources.set(block, entries.addSource(headers.toString(), positionOf));
    }
    if (wanted > 0 && (await pacedInBackground(entries.sharedBytes(from))) < wanted) return null;
    for (const [block, source] of sources) this.#blocks.set(block, source);
    return [from, entries.length];
  }

  async readBodies(): Promise<boolean> {
    const { bodies } = this.entries;
    const { segmentBytes } = this.sizes;
    const packer = new BodyPacker();
    const packed: { source: number; count: number }[] = [];
    let heldBytes = 0;
    for await (const { source, body } of this.#rowBodies()) {
      const list = bodiesOf(body);
      if (heldBytes < segmentBytes * ROWS_HELD) {
        bodies[source] = list;
        heldBytes += body.length;
        continue;
      }
      if (packer.bytes > segmentBytes) return false;
      for (let index = 0; index < list.count; index++, await pause()) packer.add(list.bytesOf(index));
      packed.push({ source, count: list.count });
    }
    const pack = new BodyPack(packer.finish());
    let next = 0;
    for (const { source, count } of packed) {
      const first = next;
      bodies[source] = { count, bytesOf: (index) => pack.bytesOf(first + index) };
      next += count;
    }
    for (const [block, source] of this.#blocks)
      bodies[source] = new BodyPack(await this.history.blocks.inflate(block.bodies, block.packBytes));
    return true;
  }

  /** A row that has lost its last entry since it was added is not among them. */
  async *#rowBodies(): AsyncGenerator<{ source: number; body: Buffer }> {
    const positions = [...this.#rows.keys()];
    for (let from = 0; from < positions.length; from += READ_ENTRIES) {
      const some = positions.slice(from, from + READ_ENTRIES);
      for await (const rows of rowsInSteps(this.history.backEnd, some, ['body'])) {
        for (const { position, body } of rows) {
          const source = this.#rows.get(position);
          if (source !== undefined) yield { source, body };
        }
        await pause();
      }
    }
  }
}

/**
 * Plans a segment of the oldest rows, or returns null if there are too few. It takes in the segments before it
 * that are not much larger than itself, if they are small or its threads go on from them. So the turns of a slow
 * conversation end up together, and an entry is rewritten only as often as its segment can grow by half.
 * It rejects with a `BadBlob` if a block of theirs has been replaced, and so does `readBodies`.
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
  const gathering = new Gathering(history, sizes);
  const { entries } = gathering;
  const isFull = await gathering.addRows(after, through, rawBytes);
  const last = entries.positions.at(-1);
  if (!last || (!isFull && entries.rawBytes < sizes.leastBytes)) return null;

  const sources: Segment[] = [];
  const ranges: Range[] = [[0, entries.length]];
  let packed = 0;
  for (const segment of live.toReversed()) {
    const [own, raw] = [total(segment, 'rawBytes'), entries.rawBytes];
    packed += total(segment, 'packBytes');
    const fits = last - segment.first < sizes.segmentPositions && raw + own <= rawBytes;
    if (!fits || own > raw * 2 || packed > sizes.segmentBytes / 2 || !mayTake(segment)) break;
    const range = await gathering.addSegment(segment);
    if (!range) break;
    sources.unshift(segment);
    ranges.unshift(range);
  }
  const first = sources[0]?.first ?? (entries.positions[0] as number);
  const groups = await pacedInBackground(entries.groups(ranges));
  return { first, last, after, sources, entries, groups, readBodies: () => gathering.readBodies() };
}
