import { readField } from '../../events/fields.js';
import { compareKeys, type Key } from '../columns/order.js';
import type { BodyRef } from '../header.js';
import { deltaStream } from '../hot/content/streamed-text.js';
import type { Run } from '../hot/run.js';
import { isContext } from '../hot/spans/span-view.js';
import type { Tables } from '../hot/tables.js';
import { eachBody, type Task } from '../task.js';
import { StreamSearch } from './stream-search.js';

const SLICE_EVENTS = 500;

interface Delta extends Key, BodyRef {
  /** The same in all tables. */
  stream: string;
}

function deltasAmong(tables: Tables, rows: readonly number[]): Delta[] {
  const { events, spans } = tables;
  return rows
    .filter((row) => deltaStream(tables, row))
    .map((row) => ({
      ...events.byTime.keyOf(row),
      bodyBytes: events.bodyBytes.get(row),
      stream: `${events.typeOf(row)} ${events.position.get(spans.start.get(spans.spanOf.get(row)))}`,
    }));
}

/**
 * Looks for a needle in what the anchors of a cut run have streamed. Their deltas lie in several chunks and in memory,
 * so a text may begin in one of these and end in another. It merges them by time, and reads each once.
 */
export class LongStreamSearch {
  readonly #streams: StreamSearch;
  /** The last delta that has been read. */
  #read: Key | null = null;
  /** The last event in memory that has been looked at. */
  #passed: Key | null = null;

  constructor(
    private readonly hot: Tables,
    private readonly run: Run,
    needle: string,
  ) {
    this.#streams = new StreamSearch(needle);
  }

  /** Reads up to the end of the next chunk, whose run must be up to date. Returns whether the needle has been found. */
  *throughChunk(tables: Tables, inChunk: Run): Task<boolean> {
    const liesInAnchor = (row: number) => {
      const start = tables.spans.start.get(tables.spans.spanOf.get(row));
      return !isContext(tables, row) && (start === 0 || isContext(tables, start));
    };
    const deltas = deltasAmong(tables, inChunk.byTime.toArray().filter(liesInAnchor));
    return deltas.length > 0 && (yield* this.#mergeWithMemory(deltas, deltas.at(-1)));
  }

  /** Reads what follows the last chunk. Returns whether the needle has been found. */
  *throughEnd(): Task<boolean> {
    // If no chunk has had such a delta, each stream lies in one place.
    return this.#read !== null && (yield* this.#mergeWithMemory([], undefined));
  }

  *#mergeWithMemory(fromChunk: readonly Delta[], end: Key | undefined): Task<boolean> {
    const { hot, run } = this;
    const { byTime } = hot.events;
    for (let isLast = false; !isLast; yield) {
      yield* hot.updater.updateInSlices(run);
      const next = run.isDropped ? [] : run.byTime.slice(this.#passed, byTime, SLICE_EVENTS);
      const rows = next.filter((row) => !end || compareKeys(byTime.keyOf(row), end) <= 0);
      const passed = rows.length > 0 ? byTime.keyOf(rows.at(-1) as number) : this.#passed;
      isLast = rows.length < SLICE_EVENTS;
      const due = isLast ? fromChunk : fromChunk.filter((delta) => compareKeys(delta, passed as Key) <= 0);
      yield* this.#add(deltasAmong(hot, rows).concat(due).sort(compareKeys));
      this.#passed = passed;
    }
    return this.#streams.isFound();
  }

  /** A delta may come twice, since chunks leave memory and come back. */
  #add(deltas: readonly Delta[]): Task<unknown> {
    const isNew = (delta: Delta) => !this.#read || compareKeys(delta, this.#read) > 0;
    return eachBody(deltas.filter(isNew), (delta, { details }) => {
      if (!isNew(delta)) return;
      this.#streams.add(delta.stream, readField(details, 'content') ?? '');
      this.#read = delta;
    });
  }
}
