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
/** Stands for text that is left out. Unicode keeps it from being a character, so no match runs across it. */
const GAP = '\uffff';

interface Delta extends Key, BodyRef {
  /** The same in all tables. */
  stream: string;
}

/** What one stream has in one chunk. */
interface Stretch {
  first: Delta;
  last: Delta;
  /** Its text, but for a middle that no match from outside can reach. */
  edges: string;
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
 * so a text may begin in one of these and end in another. Chunks have no order in time where agents' clocks differ. So
 * each is searched by itself, and the edges of its text are joined with the rest at the end.
 */
export class LongStreamSearch {
  readonly #streams: StreamSearch;
  /** The stretches that have yet to be joined. */
  readonly #stretches: Stretch[] = [];
  /** The last delta that has been joined, of each stream. */
  readonly #joined = new Map<string, Key>();
  /** The last event in memory that has been joined or passed over. */
  #passed: Key | null = null;

  constructor(
    private readonly hot: Tables,
    private readonly run: Run,
    private readonly needle: string,
  ) {
    this.#streams = new StreamSearch(needle);
  }

  /** Reads a chunk, whose run must be up to date. Returns whether the needle has been found. */
  *throughChunk(tables: Tables, inChunk: Run): Task<boolean> {
    const liesInAnchor = (row: number) => {
      const start = tables.spans.start.get(tables.spans.spanOf.get(row));
      return !isContext(tables, row) && (start === 0 || isContext(tables, start));
    };
    const deltas = deltasAmong(tables, inChunk.byTime.toArray().filter(liesInAnchor)).filter(this.#isNew);
    for (const stream of new Set(deltas.map((delta) => delta.stream))) {
      const own = deltas.filter((delta) => delta.stream === stream);
      // A few old deltas stay in memory. All are there if the chunk has been reloaded meanwhile.
      const kept = (yield* this.#inMemory(own[0] as Delta, own.at(-1) as Delta)).filter(
        (each) => each.stream === stream,
      );
      const byPosition = new Map(own.concat(kept).map((delta) => [delta.position, delta]));
      if (yield* this.#searchStretch([...byPosition.values()].sort(compareKeys))) return true;
    }
    return false;
  }

  /** Joins the chunks that have been read with what is in memory. Returns whether the needle has been found. */
  *throughEnd(): Task<boolean> {
    // If no chunk has had such a delta, each stream lies in one place.
    if (this.#stretches.length + this.#joined.size === 0) return false;
    this.#stretches.sort((a, b) => compareKeys(b.first, a.first));
    const end = this.hot.events.byTime.keyOf(this.run.byTime.last);
    yield* eachBody(yield* this.#inMemory(this.#passed, end), (delta, { details }) => {
      this.#joinStretches(delta);
      this.#join({ first: delta, last: delta, edges: readField(details, 'content') ?? '' });
    });
    this.#passed = end;
    this.#joinStretches(undefined);
    return this.#streams.isFound();
  }

  *#searchStretch(deltas: readonly Delta[]): Task<boolean> {
    const search = new StreamSearch(this.needle);
    const { margin } = search;
    let edges = '';
    yield* eachBody(deltas, ({ stream }, { details }) => {
      const content = readField(details, 'content') ?? '';
      search.add(stream, content);
      edges += content;
      if (edges.length > 3 * margin) edges = edges.slice(0, margin) + GAP + edges.slice(-margin);
    });
    this.#stretches.push({ first: deltas[0] as Delta, last: deltas.at(-1) as Delta, edges });
    return search.isFound();
  }

  /** The deltas in memory after one key, and up to another. */
  *#inMemory(after: Key | null, through: Key): Task<Delta[]> {
    const { hot, run } = this;
    const { byTime } = hot.events;
    const deltas: Delta[] = [];
    for (let from = after; ; yield) {
      yield* hot.updater.updateInSlices(run);
      const next = run.isDropped ? [] : run.byTime.slice(from, byTime, SLICE_EVENTS);
      const rows = next.filter((row) => compareKeys(byTime.keyOf(row), through) <= 0);
      deltas.push(...deltasAmong(hot, rows));
      if (rows.length < SLICE_EVENTS) return deltas;
      from = byTime.keyOf(rows.at(-1) as number);
    }
  }

  /** Joins those that begin no later than `through`. They are sorted, with the earliest last. */
  #joinStretches(through: Key | undefined): void {
    const isDue = (stretch?: Stretch) => stretch && (!through || compareKeys(stretch.first, through) <= 0);
    while (isDue(this.#stretches.at(-1))) this.#join(this.#stretches.pop() as Stretch);
  }

  /** A delta may come twice, since chunks leave memory and come back. */
  #join({ first, last, edges }: Stretch): void {
    if (!this.#isNew(last)) return;
    this.#streams.add(last.stream, this.#isNew(first) ? edges : GAP + edges);
    this.#joined.set(last.stream, last);
  }

  readonly #isNew = (delta: Delta): boolean => {
    const last = this.#joined.get(delta.stream);
    return !last || compareKeys(delta, last) > 0;
  };
}
