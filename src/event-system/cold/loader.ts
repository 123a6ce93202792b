import { LRUCache } from 'lru-cache';
import type { PriceList } from '../../conventions/index.js';
import { Slots } from '../../core/slots.js';
import type { Header } from '../header.js';
import { Part } from '../hot/loaded-part.js';
import { ready, type Task, waitFor } from '../task.js';
import { type Archive, fetchHeaders, SHEETS, type SheetName } from './archive.js';
import { EventSheet } from './columns/event-columns.js';
import { TotalSheet } from './columns/rollup-columns.js';
import { RunSheet } from './columns/run-columns.js';
import { SpanSheet } from './columns/span-columns.js';
import { StreamSheet } from './columns/stream-columns.js';
import type { Family, Volume } from './index-segment.js';
import { readFamilies, tablesOf } from './segment-content.js';
import { writeSheets } from './segment-writer.js';

const FAMILIES_AT_ONCE = 4;
/** What a table takes before it has any event. */
const TABLES_BYTES = 40_000;

const READERS = {
  events: EventSheet,
  runs: RunSheet,
  spans: SpanSheet,
  streams: StreamSheet,
  totals: TotalSheet,
};
type Sheets = { [Name in SheetName]: InstanceType<(typeof READERS)[Name]> };

interface Loaded<T> {
  value: T;
  bytes: number;
}

/** Fetches families and sheets, behind a cache bounded in bytes. What it gives never changes, so a task may keep it. */
export class Loader {
  readonly #cache: LRUCache<string, Loaded<unknown>>;
  readonly #loading = new Map<string, Promise<Loaded<unknown>>>();
  readonly #slots = new Slots(FAMILIES_AT_ONCE);
  /** Apart from the families' slots: their holders may wait for a catch-up, and that for a sheet. */
  readonly #derivations = new Slots(1);

  constructor(
    readonly archive: Archive,
    private readonly prices: PriceList,
  ) {
    const maxSize = Math.max(1, archive.cacheBytes);
    // One that is larger than the cache is kept all the same, or each field of an answer would fetch it again.
    const sizeCalculation = ({ bytes }: Loaded<unknown>) => Math.min(bytes, Math.ceil(maxSize / 2));
    this.#cache = new LRUCache({ maxSize, sizeCalculation });
  }

  /** Its spans and labels are up to date. */
  family({ volume, index }: Family): Task<Part> {
    return this.#get(`${volume.id} ${index}`, () =>
      this.#slots.run(async () => {
        const headers = await this.archive.run(this.headers(volume.positionsOf(index)));
        const tables = await this.archive.run(tablesOf(headers, this.prices));
        return { value: new Part(tables), bytes: TABLES_BYTES + tables.memory.bytes };
      }),
    );
  }

  /** Those that are still in the log. If another server has erased any, this one knows it by then. */
  *headers(positions: readonly number[]): Task<Header[]> {
    const { archive } = this;
    const headers = yield* fetchHeaders(positions, (some) => archive.headers(some));
    if (headers.includes(null)) yield* waitFor(() => archive.catchUp());
    return headers.filter((header) => header !== null);
  }

  sheet<Name extends SheetName>(volume: Volume, name: Name): Task<Sheets[Name]> {
    return this.#get(`${volume.id} ${name}`, () => this.#loadSheet(volume, name));
  }

  /** Begins to fetch columns that will soon be asked for. */
  prefetch(volume: Volume, name: SheetName): void {
    const key = `${volume.id} ${name}`;
    if (this.#cache.has(key) || !this.#canUse(volume, name)) return;
    // A failure is reported to whoever asks for them.
    this.#load(key, () => this.#loadSheet(volume, name)).catch(() => {});
  }

  forget({ volume, index }: Family): void {
    this.#cache.delete(`${volume.id} ${index}`);
  }

  forgetSheets({ id }: Volume): void {
    for (const name of SHEETS) this.#cache.delete(`${id} ${name}`);
  }

  #canUse({ summary }: Volume, name: SheetName): boolean {
    return name === 'events' || name === 'streams' || summary.prices === (this.prices.id ?? '');
  }

  /** A sheet is derived, so one that cannot be read, or has other prices, is worked out from the log again. */
  async #loadSheet<Name extends SheetName>(volume: Volume, name: Name): Promise<Loaded<Sheets[Name]>> {
    const stored = this.#canUse(volume, name) ? await this.archive.sheet(volume.id, name) : null;
    const content = stored ?? (await this.#derive(volume))[name];
    const sheet = new READERS[name](volume, content, () => this.sheet(volume, 'streams')) as Sheets[Name];
    return { value: sheet, bytes: sheet.bytes };
  }

  async #derive(volume: Volume): Promise<Record<SheetName, Buffer>> {
    const { value } = await this.#load(`${volume.id} derived`, () =>
      this.#derivations.run(async () => {
        const { archive, prices } = this;
        const content = await archive.run(readFamilies(archive, volume.allPositions().flat(), prices));
        return { value: await archive.run(writeSheets(content)), bytes: 0 };
      }),
    );
    return value;
  }

  #get<T>(key: string, load: () => Promise<Loaded<T>>): Task<T> {
    const known = this.#cache.get(key) as Loaded<T> | undefined;
    return known ? ready(known.value) : waitFor(async () => (await this.#load(key, load)).value);
  }

  #load<T>(key: string, load: () => Promise<Loaded<T>>): Promise<Loaded<T>> {
    const known = this.#cache.get(key);
    let loading = known ? Promise.resolve(known) : this.#loading.get(key);
    if (!loading) {
      loading = load()
        .then((loaded) => {
          if (loaded.bytes > 0) this.#cache.set(key, loaded);
          return loaded;
        })
        .finally(() => this.#loading.delete(key));
      this.#loading.set(key, loading);
    }
    return loading as Promise<Loaded<T>>;
  }
}
