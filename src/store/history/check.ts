import { factsOf, READING_VERSION } from '../../conventions/index.js';
import { pacedInBackground } from '../../core/pacer.js';
import { bodyBatches, COLUMN_SETS, IMPORTED } from '../../event-system/index.js';
import { BodyPack } from '../../log/body-pack.js';
import type { Blob, LogEntry } from '../../log/log.js';
import { decodeBody, decodeEntry, encodeHeader, type StampedHeader } from '../entry-codec.js';
import { BadBlob, toBlob } from './blob.js';
import { encodeHeaders, type SealedBlock } from './block.js';
import { describeBlock, replacing } from './catalog.js';
import { toFilterBlob } from './filter-blobs.js';
import type { History } from './history.js';
import { blobsOfIndexSegment, readColumns, readIndexSegment } from './index-segment-blobs.js';
import { readManifest, type Segment } from './manifest-blobs.js';
import { FILTER_VERSION, filterOf } from './text-filter.js';

const READ_ENTRIES = 2000;

export interface CheckReport {
  /** Events and tombstones that are sound. */
  entries: number;
  blocks: number;
  /** How many manifests, search filters, events' facts and index segments were wrong or out of date. */
  rebuilt: { manifests: number; filters: number; facts: number; indexSegments: number };
  /** A sentence for each thing that cannot be read. */
  damaged: string[];
  /** How many of those were given up. */
  discarded: number;
}

/** An entry's header with its facts derived anew. Throws if the entry cannot be read. */
function checkEntry({ position, header }: LogEntry, body: string): string {
  const entry = decodeEntry(position, header);
  if (!('id' in entry)) return header;
  if (Buffer.byteLength(body) !== entry.bodyBytes) throw new Error('The body has another size.');
  const facts = factsOf({ ...entry, ...decodeBody(body) });
  const derived = { ...entry, ...facts, flags: facts.flags | (entry.flags & IMPORTED) };
  // Only a server has the user's conventions, and it keeps what was derived by them up to date.
  if (entry.reading > READING_VERSION || entry.extra?.conventions) return header;
  return entry.reading === READING_VERSION && agree(entry, derived) ? header : encodeHeader(derived);
}

/** A stored header may leave out labels that an earlier event of its run has. */
function agree(stored: StampedHeader, derived: StampedHeader): boolean {
  const labelsOf = ({ extra }: StampedHeader) => extra?.labels?.map((label) => JSON.stringify(label)) ?? [];
  const rest = (each: StampedHeader) => {
    const { labels: _, ...extra } = each.extra ?? {};
    return encodeHeader({ ...each, extra });
  };
  const all = new Set(labelsOf(derived));
  return labelsOf(stored).every((label) => all.has(label)) && rest(stored) === rest(derived);
}

/** Reads all of a store, and rebuilds what is derived wherever that is wrong. Other servers may go on writing. */
export class Check {
  readonly #report: CheckReport = {
    entries: 0,
    blocks: 0,
    rebuilt: { manifests: 0, filters: 0, facts: 0, indexSegments: 0 },
    damaged: [],
    discarded: 0,
  };

  /** @param discards Whether to give up a damaged block, with all its events. */
  constructor(
    private readonly history: History,
    private readonly discards: boolean,
  ) {}

  async run(): Promise<CheckReport> {
    const { catalog } = this.history;
    await catalog.refresh();
    // Rows go first: one that is sealed meanwhile is then met in its block.
    await this.#checkRows();
    await catalog.refresh();
    const checked = new Set<number>();
    const isNew = ({ positions }: SealedBlock) => !checked.has(positions);
    for (;;) {
      const block = catalog.live.find(({ blocks }) => blocks.some(isNew))?.blocks.find(isNew);
      if (!block) break;
      checked.add(block.positions);
      await this.#checkBlock(block);
    }
    await this.#checkManifests();
    await this.#checkIndexSegments();
    return this.#report;
  }

  async #checkManifests(): Promise<void> {
    const { backEnd, catalog } = this.history;
    for (const segment of catalog.live) {
      if ((await readManifest(backEnd, segment.id))?.isWhole !== false) continue;
      if (await catalog.swap(() => ({ replace: [segment], manifests: [segment] })))
        this.#report.rebuilt.manifests++;
    }
  }

  /** It only removes them: an index segment holds costs, so it takes a server, with its prices, to build one again. */
  async #checkIndexSegments(): Promise<void> {
    const { backEnd, catalog } = this.history;
    const { rebuilt, discarded } = this.#report;
    const isSound = async (id: number) =>
      ![
        await readIndexSegment(backEnd, id),
        ...(await Promise.all(COLUMN_SETS.map((name) => readColumns(backEnd, id, name)))),
      ].includes(null);
    for (const id of await backEnd.listBlobs('indexSegment')) {
      if (rebuilt.facts + discarded === 0 && (await isSound(id))) continue;
      await catalog.exclusively(() =>
        backEnd.append(async () => {
          // A server may only have replaced it.
          if ((await backEnd.listBlobs('indexSegment')).includes(id)) rebuilt.indexSegments++;
          return { entries: [], blobs: { put: [], remove: blobsOfIndexSegment(id) }, erase: [] };
        }),
      );
    }
  }

  async #checkRows(): Promise<void> {
    const { backEnd, catalog } = this.history;
    for (let rows = await backEnd.read(catalog.through, READ_ENTRIES); rows.length > 0; ) {
      const rewritten: LogEntry[] = [];
      for (const batch of bodyBatches(rows.map((row) => ({ ...row, bodyBytes: claimedBytes(row) })))) {
        const bodies = await backEnd.readBodies(batch.map(({ position }) => position));
        for (const [index, row] of batch.entries()) {
          const body = bodies[index];
          if (body == null) continue;
          try {
            const header = checkEntry(row, body);
            if (header !== row.header) rewritten.push({ position: row.position, header });
            this.#report.entries++;
          } catch {
            this.#report.damaged.push(`The row at position ${row.position} is damaged.`);
          }
        }
      }
      if (rewritten.length > 0) await catalog.exclusively(() => backEnd.rewriteHeaders(rewritten));
      this.#report.rebuilt.facts += rewritten.length;
      rows = await backEnd.read((rows.at(-1) as LogEntry).position, READ_ENTRIES);
    }
  }

  async #checkBlock(block: SealedBlock): Promise<void> {
    const { blocks } = this.history;
    let entries: LogEntry[];
    let pack: BodyPack;
    try {
      entries = await blocks.entriesOf(block);
      pack = new BodyPack(await blocks.inflate(block.bodies));
    } catch (error) {
      if (!(error instanceof BadBlob)) throw error;
      return this.#damaged(block);
    }
    let headers: string[];
    try {
      if (entries.length !== block.entries || pack.count !== block.entries) return this.#damaged(block);
      headers = entries.map((entry, index) => checkEntry(entry, pack.text(index)));
    } catch {
      return this.#damaged(block);
    }
    this.#report.blocks++;
    this.#report.entries += entries.length;

    const rebuilt: { headers?: Blob; filter?: Blob } = {};
    const facts = entries.filter(({ header }, index) => header !== headers[index]).length;
    if (facts > 0) rebuilt.headers = await toBlob(encodeHeaders(headers));
    const filter = await pacedInBackground(filterOf(pack));
    const [stored] = await blocks.filtersOf([block]);
    if (!(stored instanceof Buffer && stored.equals(filter))) rebuilt.filter = toFilterBlob(filter);
    const blobs = Object.values(rebuilt);
    if (blobs.length === 0) return;
    const ids = {
      headers: rebuilt.headers?.id ?? block.headers,
      filter: rebuilt.filter?.id ?? block.filter,
      filterVersion: FILTER_VERSION,
    };
    const saved = await this.history.catalog.swap(() => {
      const found = this.#find(block);
      return found && replacing(...found, { block: { ...found[1], ...ids }, blobs });
    });
    if (!saved) return;
    this.#report.rebuilt.facts += facts;
    this.#report.rebuilt.filters += Number(Boolean(rebuilt.filter));
  }

  async #damaged(block: SealedBlock): Promise<void> {
    const { catalog } = this.history;
    await catalog.refresh();
    const found = this.#find(block);
    // Another server has replaced it.
    if (!found) return;
    this.#report.damaged.push(`${describeBlock(...found)} is damaged.`);
    if (!this.discards) return;
    const discarded = await catalog.swap(() => {
      const now = this.#find(block);
      return now && { ...replacing(...now, null), erase: [] };
    });
    if (discarded) this.#report.discarded++;
  }

  /** The block as the catalog has it now, if it is still there. */
  #find({ headers }: SealedBlock): [Segment, SealedBlock] | null {
    for (const segment of this.history.catalog.live) {
      const block = segment.blocks.find((each) => each.headers === headers);
      if (block) return [segment, block];
    }
    return null;
  }
}

/** The size of a row's body as its header gives it, or 0 if that cannot be read. */
function claimedBytes({ position, header }: LogEntry): number {
  try {
    const entry = decodeEntry(position, header);
    return 'id' in entry ? entry.bodyBytes : 0;
  } catch {
    return 0;
  }
}
