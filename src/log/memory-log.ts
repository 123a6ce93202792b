import { randomBytes } from 'node:crypto';
import {
  type BackEnd,
  type BackEndChange,
  type BlobKind,
  idsOf,
  type LogEntry,
  type NewEntry,
  type NewRow,
  type Row,
  type RowParts,
  SECRET_BYTES,
} from './log.js';
import { MemoryMetaStore } from './memory-meta-store.js';

/** A log that ends with its process. Each entry is a row. */
export class MemoryLog implements BackEnd {
  readonly id = randomBytes(4).toString('hex');
  readonly secret = randomBytes(SECRET_BYTES);
  readonly inMemory = true;
  readonly meta = new MemoryMetaStore();
  readonly #entries = new Map<number, NewEntry>();
  readonly #blobs = new Map<number, Buffer>();
  #head = 0;
  #dropped = 0;

  async read(after: number, limit: number): Promise<LogEntry[]> {
    const found: LogEntry[] = [];
    for (let position = after + 1; position <= this.#head && found.length < limit; position++) {
      const entry = this.#entries.get(position);
      if (entry) found.push({ position, header: entry.header });
    }
    return found;
  }

  async readHeaders(positions: readonly number[]): Promise<(string | null)[]> {
    return positions.map((position) => this.#entries.get(position)?.header ?? null);
  }

  async readBodies(positions: readonly number[]): Promise<(string | null)[]> {
    return positions.map((position) => this.#entries.get(position)?.body ?? null);
  }

  async rowsAfter(after: number, through: number): Promise<Row<keyof RowParts>[]> {
    const rows: Row<keyof RowParts>[] = [];
    for (let row = this.#rowAt(after + 1); row; row = this.#rowAt(row.position + 1)) {
      rows.push(row);
      if (row.position >= through) break;
    }
    return rows;
  }

  async rowsAt(positions: readonly number[]): Promise<Row<keyof RowParts>[]> {
    const rows: Row<keyof RowParts>[] = [];
    for (const position of positions) {
      if (position <= (rows.at(-1)?.position ?? 0)) continue;
      const row = this.#rowAt(position);
      if (!row) break;
      rows.push(row);
    }
    return rows;
  }

  async append(decide: (head: number) => Promise<BackEndChange>): Promise<NewRow[]> {
    const { entries, erase = [], dropThrough = 0, blobs } = await decide(this.#head);
    const rows = entries.map(({ header, body }) => ({ position: ++this.#head, header, body }));
    for (const row of rows) this.#entries.set(row.position, row);
    for (const position of erase) this.#entries.delete(position);
    while (this.#dropped < dropThrough) this.#entries.delete(++this.#dropped);
    for (const id of blobs?.remove ?? []) this.#blobs.delete(id);
    for (const { id, bytes } of blobs?.put ?? []) this.#blobs.set(id, bytes);
    return rows;
  }

  async listBlobs(kind: BlobKind): Promise<number[]> {
    const [from, until] = idsOf(kind);
    return [...this.#blobs.keys()].filter((id) => id >= from && id < until);
  }

  async readBlobs(ids: readonly number[]): Promise<(Buffer | null)[]> {
    return ids.map((id) => this.#blobs.get(id) ?? null);
  }

  async rewriteHeaders(entries: readonly LogEntry[]): Promise<void> {
    for (const { position, header } of entries) {
      const entry = this.#entries.get(position);
      if (entry) this.#entries.set(position, { header, body: entry.body });
    }
  }

  async probe(): Promise<void> {
    // Nothing here can be down.
  }

  follow(): void {
    // No other process can write here.
  }

  async close(): Promise<void> {
    this.#entries.clear();
    this.#blobs.clear();
  }

  #rowAt(from: number): Row<keyof RowParts> | undefined {
    for (let position = Math.max(from, this.#dropped + 1); position <= this.#head; position++) {
      const entry = this.#entries.get(position);
      if (!entry) continue;
      const { header, body } = entry;
      return {
        position,
        header,
        bytes: header.length + body.length,
        get body() {
          return Buffer.from(body);
        },
      };
    }
    return undefined;
  }
}
