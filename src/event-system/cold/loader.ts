import type { PriceList } from '../../conventions/index.js';
import { Semaphore } from '../../core/semaphore.js';
import { SingleFlightCache } from '../../core/single-flight-cache.js';
import type { Header } from '../header.js';
import { LoadedPart } from '../hot/loaded-part.js';
import type { Tables } from '../hot/tables.js';
import { MISSING_EVENTS, ready, type Task, waitFor } from '../task.js';
import { type Archive, COLUMN_SETS, type ColumnSetName, fetchHeaders } from './archive.js';
import { ChunkContext, type Surroundings } from './chunks/chunk-context.js';
import { EventColumns } from './columns/event-columns.js';
import { RollupColumns } from './columns/rollup-columns.js';
import { RunColumns } from './columns/run-columns.js';
import { SpanColumns } from './columns/span-columns.js';
import { StreamColumns, StreamFilter } from './columns/stream-columns.js';
import { SummaryColumns } from './columns/summary-columns.js';
import { chunkOf, type IndexSegment, type RunGroup } from './index-segment.js';
import { readGroups, tablesOf } from './segment-content.js';
import { writeColumnSets } from './segment-writer.js';

const GROUPS_AT_ONCE = 4;
/** What a table takes before it has any event. */
const TABLES_BYTES = 40_000;

const READERS = {
  events: EventColumns,
  runs: RunColumns,
  spans: SpanColumns,
  streams: StreamColumns,
  rollups: RollupColumns,
  filter: StreamFilter,
  summaries: SummaryColumns,
};
type ColumnSets = { [Name in ColumnSetName]: InstanceType<(typeof READERS)[Name]> };

/** The column sets that hold costs. */
const PRICED: readonly ColumnSetName[] = ['runs', 'spans', 'rollups'];

interface Loaded<T> {
  value: T;
  bytes: number;
}

/**
 * Fetches run groups and column sets, behind a cache bounded in bytes. What it gives never changes, so a task may
 * keep it.
 */
export class Loader {
  readonly #cache: SingleFlightCache<string, Loaded<unknown>>;
  readonly #semaphore = new Semaphore(GROUPS_AT_ONCE);
  /**
   * Not shared with `#semaphore`, which could deadlock: loading a group may wait for a catch-up, and that for a column
   * set.
   */
  readonly #derivations = new Semaphore(1);

  constructor(
    readonly archive: Archive,
    private readonly index: Surroundings,
  ) {
    this.#cache = new SingleFlightCache(archive.cacheSpace);
  }

  get hotTables(): Tables {
    return this.index.hot.tables;
  }

  private get prices(): PriceList {
    return this.hotTables.prices;
  }

  /** Its spans and labels are up to date. */
  group(group: RunGroup): Task<LoadedPart> {
    const { segment, index } = group;
    const key = `${segment.id} ${index}`;
    const chunk = chunkOf(group);
    const context = chunk && new ChunkContext(this.index, [chunk]).withEnds();
    const known = context && (this.#cache.get(key) as Loaded<LoadedPart> | undefined);
    if (known && !context.isMetBy(known.value.tables)) this.#cache.delete(key);
    return this.#get(key, () =>
      this.#semaphore.run(async () => {
        const own = segment.positionsOf(index);
        const positions = context?.without(own).around(own) ?? own;
        const headers = await this.archive.run(this.headers(positions));
        const tables = await this.archive.run(tablesOf(headers, this.prices, context));
        tables.sizes = this.archive.sizes;
        return { value: new LoadedPart(tables), bytes: TABLES_BYTES + tables.memory.bytes };
      }),
    );
  }

  /** Those that are still in the log. If another server has erased any, this one knows it by then. */
  *headers(positions: readonly number[]): Task<Header[]> {
    const { archive } = this;
    const headers = yield* fetchHeaders(positions, (some) => archive.headers(some));
    if (headers.includes(null)) yield MISSING_EVENTS;
    return headers.filter((header) => header !== null);
  }

  columns<Name extends ColumnSetName>(segment: IndexSegment, name: Name): Task<ColumnSets[Name]> {
    return this.#get(`${segment.id} ${name}`, () => this.#loadColumns(segment, name));
  }

  /** Begins to fetch columns that will soon be asked for. */
  prefetch(segment: IndexSegment, name: ColumnSetName): void {
    const key = `${segment.id} ${name}`;
    if (!this.#canUse(segment, name)) return;
    // A failure is reported to whoever asks for them.
    this.#cache.load(key, () => this.#loadColumns(segment, name)).catch(() => {});
  }

  forget({ segment, index }: RunGroup): void {
    this.#cache.delete(`${segment.id} ${index}`);
  }

  forgetColumns({ id }: IndexSegment): void {
    for (const name of COLUMN_SETS) this.#cache.delete(`${id} ${name}`);
  }

  #canUse({ summary }: IndexSegment, name: ColumnSetName): boolean {
    return !PRICED.includes(name) || summary.prices === (this.prices.id ?? '');
  }

  /** A column set is derived, so one that cannot be read, or has other prices, is worked out from the log again. */
  async #loadColumns<Name extends ColumnSetName>(
    segment: IndexSegment,
    name: Name,
  ): Promise<Loaded<ColumnSets[Name]>> {
    const stored = this.#canUse(segment, name) ? await this.archive.columns(segment.id, name) : null;
    const content = stored ?? (await this.#derive(segment))[name];
    const columns = new READERS[name](segment, content, () =>
      this.columns(segment, 'streams'),
    ) as ColumnSets[Name];
    return { value: columns, bytes: columns.bytes };
  }

  async #derive(segment: IndexSegment): Promise<Record<ColumnSetName, Buffer>> {
    const { value } = await this.#cache.load(`${segment.id} derived`, () =>
      this.#derivations.run(async () => {
        const { archive, prices } = this;
        const [positions, { chunks }] = [segment.allPositions().flat(), segment.summary];
        const context = chunks && new ChunkContext(this.index, chunks).without(positions);
        const content = await archive.run(readGroups(archive, positions, prices, context));
        return { value: await archive.run(writeColumnSets(content)), bytes: 0 };
      }),
    );
    return value;
  }

  #get<T>(key: string, load: () => Promise<Loaded<T>>): Task<T> {
    const known = this.#cache.get(key) as Loaded<T> | undefined;
    return known ? ready(known.value) : waitFor(async () => (await this.#cache.load(key, load)).value);
  }
}
