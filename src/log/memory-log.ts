import { randomBytes } from 'node:crypto';
import { type Change, type Log, type LogEntry, type NewEntry, SECRET_BYTES } from './log.js';

/** A log that ends with its process. */
export class MemoryLog implements Log {
  readonly id = randomBytes(4).toString('hex');
  readonly secret = randomBytes(SECRET_BYTES);
  readonly inMemory = true;
  readonly #entries = new Map<number, NewEntry>();
  #head = 0;

  async read(after: number, limit: number): Promise<LogEntry[]> {
    const found: LogEntry[] = [];
    for (let position = after + 1; position <= this.#head && found.length < limit; position++) {
      const entry = this.#entries.get(position);
      if (entry) found.push({ position, header: entry.header });
    }
    return found;
  }

  async readBodies(positions: readonly number[]): Promise<(string | null)[]> {
    return positions.map((position) => this.#entries.get(position)?.body ?? null);
  }

  async append(decide: (head: number) => Promise<Change>): Promise<void> {
    const { entries, erase = [] } = await decide(this.#head);
    for (const entry of entries) this.#entries.set(++this.#head, entry);
    for (const position of erase) this.#entries.delete(position);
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
  }
}
