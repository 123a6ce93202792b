import { pacedUrgently } from '../core/pacer.js';
import { pause } from '../core/scheduler.js';
import type { BackEndChange, LogEntry, NewRow, Row, RowParts, RowReader } from './log.js';
import { bodiesOf, bodyAt, headersOf, rowWithout, toRows } from './rows.js';

/** What a change does to single rows. */
export interface RowChanges {
  /** The positions of the rows to remove. They go first. */
  remove: number[];
  /** What stays of those, to be inserted again. */
  rests: NewRow[];
  /** The rows of the new entries. */
  added: NewRow[];
}

/** The part of a database's log that turns entries into rows and back. */
export abstract class RowLog implements RowReader {
  abstract rowsAfter<Part extends keyof RowParts>(
    after: number,
    through: number,
    parts: readonly Part[],
  ): Promise<Row<Part>[]>;

  abstract rowsAt<Part extends keyof RowParts>(
    positions: readonly number[],
    parts: readonly Part[],
  ): Promise<Row<Part>[]>;

  async read(after: number, limit: number): Promise<LogEntry[]> {
    const found: LogEntry[] = [];
    // Where entries are missing, a stretch has fewer than it has positions.
    for (let from = after; found.length < limit; ) {
      const through = from + limit - found.length;
      const rows = await this.rowsAfter(from, through, ['header']);
      for (const row of rows) {
        const { first, headers } = headersOf(row);
        for (let at = Math.max(0, from + 1 - first); at < headers.length && found.length < limit; at++)
          if (headers[at]) found.push({ position: first + at, header: headers[at] as string });
      }
      from = rows.at(-1)?.position ?? from;
      if (from < through) break;
    }
    return found;
  }

  readHeaders(positions: readonly number[]): Promise<(string | null)[]> {
    return this.#readEach(positions, 'header', (row) => {
      const { first, headers } = headersOf(row);
      return (position) => headers[position - first] || null;
    });
  }

  readBodies(positions: readonly number[]): Promise<(string | null)[]> {
    return this.#readEach(positions, 'body', (row) => {
      const bodies = bodiesOf(row.body);
      return (position) => bodyAt(bodies, row.position - position)?.toString() ?? null;
    });
  }

  /** Call it under the write lock. The rows up to `dropThrough` are left to the caller, to remove as one range. */
  protected async rowChanges(head: number, change: BackEndChange): Promise<RowChanges> {
    const { entries, erase = [], dropThrough = 0 } = change;
    const changes: RowChanges = { remove: [], rests: [], added: await pacedUrgently(toRows(head, entries)) };
    if (erase.length === 0 && dropThrough === 0) return changes;
    const erased = new Set(erase);
    const isGone = (position: number) => position <= dropThrough || erased.has(position);
    const partlyGone: number[] = [];
    const concerned = dropThrough > 0 ? [dropThrough, ...erase.filter((at) => at > dropThrough)] : erase;
    for (const row of await this.rowsAt(concerned, ['header'])) {
      const { first, headers } = headersOf(row);
      if (!headers.some((header, at) => header && isGone(first + at))) continue;
      changes.remove.push(row.position);
      if (headers.some((header, at) => header && !isGone(first + at))) partlyGone.push(row.position);
    }
    for await (const rows of rowsInSteps(this, partlyGone, ['header', 'body'])) {
      for (const row of rows) {
        const rest = await pacedUrgently(rowWithout(row, isGone));
        if (rest) changes.rests.push(rest);
      }
    }
    return changes;
  }

  /** The rows of these entries, with the new headers in the place of the old. Call it under the write lock. */
  protected async rowsWithHeaders(entries: readonly LogEntry[]): Promise<Row<'header'>[]> {
    const renewed = new Map(entries.map(({ position, header }) => [position, header]));
    const positions = [...renewed.keys()].sort((a, b) => a - b);
    return (await this.rowsAt(positions, ['header'])).map((row) => {
      const { first, headers } = headersOf(row);
      const lines = headers.map((header, at) => header && (renewed.get(first + at) ?? header));
      return { position: row.position, header: lines.join('\n') };
    });
  }

  /** @param open Is called once for each row, and gives the way to its texts. */
  async #readEach<Part extends 'header' | 'body'>(
    positions: readonly number[],
    part: Part,
    open: (row: Row<Part>) => (position: number) => string | null,
  ): Promise<(string | null)[]> {
    const texts = positions.map((): string | null => null);
    const order = [...positions.keys()].sort((a, b) => (positions[a] as number) - (positions[b] as number));
    const ascending = order.map((at) => positions[at] as number);
    let next = 0;
    for await (const rows of rowsInSteps(this, ascending, [part])) {
      for (const row of rows) {
        const textAt = open(row);
        for (; next < order.length && (ascending[next] as number) <= row.position; next++)
          texts[order[next] as number] = textAt(ascending[next] as number);
      }
    }
    return texts;
  }
}

/** Gives all that {@link RowReader.rowsAt} has for some positions, as much at a time as that reads at once. */
export async function* rowsInSteps<Part extends keyof RowParts>(
  reader: RowReader,
  positions: readonly number[],
  parts: readonly Part[],
): AsyncGenerator<Row<Part>[]> {
  for (let left = positions; left.length > 0; ) {
    const rows = await reader.rowsAt(left, parts);
    const reached = rows.at(-1)?.position ?? Number.POSITIVE_INFINITY;
    yield rows;
    left = left.filter((position) => position > reached);
    if (left.length > 0) await pause('urgent');
  }
}
