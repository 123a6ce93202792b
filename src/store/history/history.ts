import type { OwnConventions } from '../../conventions/index.js';
import type { PositionSet } from '../../core/position-set.js';
import type { CacheSpace } from '../../core/single-flight-cache.js';
import type { BackEnd, Change, Log, LogEntry, NewRow } from '../../log/log.js';
import { toBlob } from './blob.js';
import { encodeHeaders } from './block.js';
import { Blocks } from './blocks.js';
import { Catalog, indexAt, replacing } from './catalog.js';
import type { Segment } from './manifest-blobs.js';

/**
 * The log as the rest of the store sees it. Its older entries are sealed in segments and its newer ones are rows of
 * the back end, but no answer depends on which.
 *
 * Another server may seal at any time. A segment is committed before its rows are dropped, and the head is never
 * sealed. So whoever misses a row reads the catalog again, and finds there whatever was not erased.
 */
export class History implements Log {
  readonly id: string;
  readonly secret: Buffer;
  readonly inMemory: boolean;
  readonly catalog: Catalog;
  readonly blocks: Blocks;
  /** The segment that is being read through. */
  #open: { id: number; skipped: PositionSet | undefined; headers: (string | undefined)[] } | undefined;
  /** New headers for sealed entries. They wait until their segment's are all here, so that it is rewritten once. */
  readonly #rewritten = new Map<number, string>();

  constructor(
    readonly backEnd: BackEnd,
    cacheSpace: CacheSpace,
    /** The user's own, by which its traces are read. */
    readonly conventions?: OwnConventions,
  ) {
    ({ id: this.id, secret: this.secret, inMemory: this.inMemory } = backEnd);
    this.catalog = new Catalog(backEnd);
    this.blocks = new Blocks(backEnd, cacheSpace);
  }

  get wipePending(): boolean {
    return this.backEnd.wipePending ?? false;
  }

  /** @param skipped Positions to leave out. */
  read(after: number, limit: number, skipped?: PositionSet): Promise<LogEntry[]> {
    const { catalog } = this;
    const found: LogEntry[] = [];
    let from = after;
    return catalog.retrying(async () => {
      while (found.length < limit) {
        from = (skipped?.nextMissing(from + 1) ?? from + 1) - 1;
        const segment = catalog.live[indexAt(catalog.live, from + 1)];
        if (segment) {
          const headers = await this.#headersOf(segment, skipped);
          for (from = Math.max(from, segment.first - 1); from < segment.last && found.length < limit; ) {
            const header = headers[++from - segment.first];
            if (header !== undefined && !skipped?.has(from)) found.push({ position: from, header });
          }
          if (from === segment.last) this.#open = undefined;
          continue;
        }
        const wanted = limit - found.length;
        const rows = await this.backEnd.read(from, wanted);
        const last = rows.at(-1)?.position ?? from;
        if (last !== from + rows.length) {
          await catalog.refresh();
          if (catalog.through > from) continue;
        }
        for (const row of rows) if (!skipped?.has(row.position)) found.push(row);
        if (rows.length < wanted) break;
        from = last;
      }
      return found;
    });
  }

  readHeaders(positions: readonly number[]): Promise<(string | null)[]> {
    return this.#readPart('headers', positions, (rows) => this.backEnd.readHeaders(rows));
  }

  readBodies(positions: readonly number[]): Promise<(string | null)[]> {
    return this.#readPart('bodies', positions, (rows) => this.backEnd.readBodies(rows));
  }

  append(decide: (head: number) => Promise<Change>): Promise<NewRow[]> {
    return this.catalog.exclusively(() => this.backEnd.append(decide));
  }

  /** Give the entries in log order, and call {@link saveHeaders} after the last. */
  async rewriteHeaders(entries: readonly LogEntry[]): Promise<void> {
    const { live, through } = this.catalog;
    const rows = entries.filter(({ position }) => position > through);
    for (const { position, header } of entries) {
      const [waiting] = this.#rewritten.keys();
      if (waiting && indexAt(live, waiting) !== indexAt(live, position)) await this.saveHeaders();
      if (position <= through) this.#rewritten.set(position, header);
    }
    if (rows.length > 0) await this.catalog.exclusively(() => this.backEnd.rewriteHeaders(rows));
  }

  /** A block that another server replaces meanwhile keeps its old headers, and the next start derives them again. */
  async saveHeaders(): Promise<void> {
    const { catalog, blocks } = this;
    const [waiting] = this.#rewritten.keys();
    if (!waiting) return;
    const current = () => catalog.live[indexAt(catalog.live, waiting)];
    await catalog.retrying(async () => {
      const segment = current();
      for (const old of segment ? await blocks.holding(segment, (at) => this.#rewritten.has(at)) : []) {
        const entries = await blocks.entriesOf(old);
        const headers = entries.map(({ position, header }) => this.#rewritten.get(position) ?? header);
        const blob = await toBlob(encodeHeaders(headers));
        await catalog.swap(() => {
          const now = current();
          const same = now?.blocks.find((each) => each.headers === old.headers);
          return now && same
            ? replacing(now, same, { block: { ...same, headers: blob.id }, blobs: [blob] })
            : null;
        });
      }
    });
    this.#rewritten.clear();
  }

  probe(): Promise<void> {
    return this.catalog.exclusively(() => this.backEnd.probe());
  }

  follow(wake: () => void): void {
    this.backEnd.follow(wake);
  }

  close(): Promise<void> {
    return this.backEnd.close();
  }

  async #headersOf(segment: Segment, skipped: PositionSet | undefined): Promise<(string | undefined)[]> {
    if (this.#open?.id === segment.id && this.#open.skipped === skipped) return this.#open.headers;
    const headers = await this.blocks.headersOf(segment, skipped);
    this.#open = { id: segment.id, skipped, headers };
    return headers;
  }

  #readPart(
    part: 'headers' | 'bodies',
    positions: readonly number[],
    readRows: (positions: number[]) => Promise<(string | null)[]>,
  ): Promise<(string | null)[]> {
    const { catalog } = this;
    return catalog.retrying(async () => {
      const { through } = catalog;
      const inRows = positions.filter((position) => position > through);
      const rows = inRows.length > 0 ? await readRows(inRows) : [];
      if (rows.includes(null)) await catalog.refresh();
      let next = 0;
      const texts = positions.map((position) => (position > through ? (rows[next++] ?? null) : null));
      const { live } = catalog;
      const missing = new Map<Segment, number[]>();
      for (const [at, position] of positions.entries()) {
        const segment = texts[at] === null && live[indexAt(live, position)];
        if (!segment) continue;
        if (!missing.has(segment)) missing.set(segment, []);
        missing.get(segment)?.push(at);
      }
      for (const [segment, places] of missing) {
        const sealed = await this.blocks.textsAt(
          segment,
          part,
          places.map((at) => positions[at] as number),
        );
        for (const [index, at] of places.entries()) texts[at] = sealed[index] ?? null;
      }
      return texts;
    });
  }
}
