import type { PositionSet } from '../../core/position-set.js';
import { pause } from '../../core/scheduler.js';
import { type CacheSpace, SingleFlightCache } from '../../core/single-flight-cache.js';
import { BodyPack } from '../../log/body-pack.js';
import type { BackEnd, LogEntry } from '../../log/log.js';
import { BadBlob, fromBlob, orBadBlob } from './blob.js';
import { decodeHeaders, decodePositions, HeaderLines, type SealedBlock } from './block.js';
import { fromFilterBlob } from './filter-blobs.js';
import type { Segment } from './manifest-blobs.js';

/** More than a block ever has. */
const BLOCK_SLOTS = 2 ** 14;

/** Where the entries of a segment are. */
interface Directory {
  /** By offset from the segment's first position: 0, or one more than its block times BLOCK_SLOTS plus its index. */
  slots: Int32Array;
  /** Set if some block's positions could not be read. */
  failure: BadBlob | undefined;
  bytes: number;
}

/** Reads blocks, behind a cache bounded in bytes. Any method rejects with a `BadBlob` if one has been replaced. */
export class Blocks {
  /** By the id of a blob. What it holds never changes. */
  readonly #cache: SingleFlightCache<number, { bytes: number }>;

  constructor(
    private readonly backEnd: BackEnd,
    cacheSpace: CacheSpace,
  ) {
    this.#cache = new SingleFlightCache(cacheSpace);
  }

  async inflate(id: number, size?: number): Promise<Buffer> {
    return fromBlob(id, (await this.backEnd.readBlobs([id]))[0], size);
  }

  /** One that cannot be read gives its error in the place of its content. */
  filtersOf(blocks: readonly SealedBlock[]): Promise<(Buffer | BadBlob)[]> {
    return this.#readEach(blocks, 'filter', fromFilterBlob);
  }

  /** The same for all of a segment's blocks. Every search asks for every segment's, so they are cached. */
  async filtersIn({ id, blocks }: Segment): Promise<(Buffer | BadBlob)[]> {
    // The segment's own id is its directory's key.
    const { filters } = await this.#cache.load(-id, async () => {
      const filters = await this.filtersOf(blocks);
      const sizes = filters.map((filter) => (filter instanceof BadBlob ? 0 : filter.length));
      return { filters, bytes: sizes.reduce((sum, size) => sum + size, 0) };
    });
    return filters;
  }

  /** One that cannot be read gives its error in the place of its content. */
  positionsOf(blocks: readonly SealedBlock[]): Promise<(Float64Array | BadBlob)[]> {
    return this.#readEach(blocks, 'positions', (id, bytes) => fromBlob(id, bytes).then(decodePositions));
  }

  /** In the block's own order, which is that of its bodies. */
  async entriesOf(block: SealedBlock): Promise<LogEntry[]> {
    const [positions, headers] = await Promise.all([
      this.inflate(block.positions).then(decodePositions),
      this.inflate(block.headers).then(decodeHeaders),
    ]);
    return headers.map((header, at) => ({ position: positions[at] as number, header }));
  }

  /**
   * By offset from the segment's first position.
   * @param skipped Positions that are not wanted. A block that has only such is not opened.
   */
  async headersOf(segment: Segment, skipped?: PositionSet): Promise<(string | undefined)[]> {
    const { first, last } = segment;
    const blocks = skipped?.hasAny(segment)
      ? await this.holding(segment, (at) => !skipped.has(at))
      : segment.blocks;
    const headers = new Array<string | undefined>(last - first + 1).fill(undefined);
    // A few at a time, so that inflating and reading overlap.
    for (let from = 0; from < blocks.length; from += 4, await pause()) {
      for (const entries of await Promise.all(
        blocks.slice(from, from + 4).map((each) => this.entriesOf(each)),
      ))
        for (const { position, header } of entries) headers[position - first] = header;
    }
    return headers;
  }

  packOf({ bodies, packBytes }: SealedBlock): Promise<BodyPack> {
    return this.#cache.load(bodies, async () => new BodyPack(await this.inflate(bodies, packBytes)));
  }

  /**
   * What `find` finds in a block's bodies. They are cached only if it finds something, or a search would push out the
   * filters that the next one needs.
   */
  async findIn(block: SealedBlock, find: (pack: BodyPack) => Promise<number[]>): Promise<number[]> {
    const wasCached = this.#cache.get(block.bodies) !== undefined;
    const found = await find(await this.packOf(block));
    if (found.length === 0 && !wasCached) this.#cache.delete(block.bodies);
    return found;
  }

  /** The headers or the bodies at some positions of a segment; null for one that is erased. Each block is opened once. */
  async textsAt(
    segment: Segment,
    part: 'headers' | 'bodies',
    positions: readonly number[],
  ): Promise<(string | null)[]> {
    const { slots, failure } = await this.#directoryOf(segment);
    const wanted = new Map<number, [at: number, index: number][]>();
    for (const [at, position] of positions.entries()) {
      const slot = (slots[position - segment.first] ?? 0) - 1;
      if (slot < 0 && failure) throw failure;
      if (slot < 0) continue;
      const block = Math.floor(slot / BLOCK_SLOTS);
      if (!wanted.has(block)) wanted.set(block, []);
      wanted.get(block)?.push([at, slot % BLOCK_SLOTS]);
    }
    const texts = positions.map((): string | null => null);
    for (const [index, places] of wanted) {
      const block = segment.blocks[index] as SealedBlock;
      const pack = await (part === 'bodies' ? this.packOf(block) : this.#linesOf(block));
      for (const [at, index] of places) texts[at] = pack.text(index);
    }
    return texts;
  }

  /** The blocks of a segment that hold a position for which `test` is true, in their order. */
  async holding(segment: Segment, test: (position: number) => boolean): Promise<SealedBlock[]> {
    const { slots, failure } = await this.#directoryOf(segment);
    if (failure) throw failure;
    const found = new Set<number>();
    for (let offset = 0; offset < slots.length; offset++) {
      const slot = slots[offset] as number;
      if (slot && test(segment.first + offset)) found.add(Math.floor((slot - 1) / BLOCK_SLOTS));
    }
    return segment.blocks.filter((_, at) => found.has(at));
  }

  async #readEach<T>(
    blocks: readonly SealedBlock[],
    part: 'filter' | 'positions',
    decode: (id: number, bytes: Buffer | null | undefined) => Promise<T>,
  ): Promise<(T | BadBlob)[]> {
    const ids = blocks.map((block) => block[part]);
    const blobs = await this.backEnd.readBlobs(ids);
    return Promise.all(ids.map((id, at) => decode(id, blobs[at]).catch(orBadBlob)));
  }

  #linesOf({ headers }: SealedBlock): Promise<HeaderLines> {
    return this.#cache.load(headers, async () => new HeaderLines(await this.inflate(headers)));
  }

  #directoryOf({ id, first, last, blocks }: Segment): Promise<Directory> {
    return this.#cache.load(id, async () => {
      const slots = new Int32Array(last - first + 1);
      const directory: Directory = { slots, failure: undefined, bytes: slots.byteLength };
      for (const [block, part] of (await this.positionsOf(blocks)).entries()) {
        if (part instanceof BadBlob) directory.failure = part;
        const positions = part instanceof BadBlob ? [] : part;
        for (let index = 0; index < positions.length; index++)
          slots[(positions[index] as number) - first] = block * BLOCK_SLOTS + index + 1;
      }
      return directory;
    });
  }
}
