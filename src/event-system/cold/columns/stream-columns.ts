import { type Probe, skeletonOf, UNKNOWN } from '../../../events/text/skeleton.js';
import { passesFilter, SkeletonFilterWriter } from '../../../events/text/skeleton-filter.js';
import {
  bytesOf,
  type Delta,
  deltasOf,
  joinStreams,
  MOST_JOINED_BYTES,
} from '../../hot/content/joined-streams.js';
import type { Task } from '../../task.js';
import type { IndexSegment } from '../index-segment.js';
import type { SegmentSource } from '../segment-content.js';
import { ColumnSet, ColumnSetWriter } from './column-set.js';

/**
 * A row for each stream: its run's first position, and the skeleton of its text. A run that had no room has one row
 * with the text 0, and every search must read that run.
 */
type Name = 'run' | 'text';

/** The word groups of a segment's filter take at most this share of its streamed text's size. */
const GROUPS_SHARE = 1 / 6;
const SLICE_RUNS = 64;

/** Writes a segment's streams, and a filter of what a search finds in no body: those streams, and its runs' names. */
export function* writeStreamColumns({
  tables,
  runs,
}: SegmentSource): Task<{ streams: Buffer; filter: Buffer }> {
  const columns = new ColumnSetWriter<Name>(['run']);
  const filter = new SkeletonFilterWriter();
  const deltas: Delta[] = [];
  const names = new Set([...tables.indexes.byType.keys()].map((type) => tables.events.names.text(type)));
  let room = MOST_JOINED_BYTES;
  for (const [index, { run, id, agentNames, firstPosition }] of runs.entries()) {
    for (const name of [id, ...agentNames]) names.add(name);
    const own = deltasOf(tables, run);
    const bytes = bytesOf(own);
    if (bytes > room) {
      columns.add({ run: firstPosition, text: 0 });
      filter.add(UNKNOWN);
    } else {
      for (const delta of own) deltas.push(delta);
      room -= bytes;
    }
    if (own.length > 0 || index % SLICE_RUNS === 0) yield;
  }
  yield void filter.add(skeletonOf([...names].join('\n')));
  let length = 0;
  for (const { run, text } of yield* joinStreams(deltas)) {
    const skeleton = skeletonOf(text);
    length += skeleton.length;
    filter.add(skeleton);
    yield void columns.add({ run, text: columns.text(skeleton) });
  }
  return { streams: yield* columns.finish(), filter: filter.finish(length * GROUPS_SHARE) };
}

/** Tells of most segments that neither their streams nor their runs' names have a text. */
export class StreamFilter {
  readonly bytes: number;

  constructor(
    _: IndexSegment,
    private readonly filter: Buffer,
  ) {
    this.bytes = filter.length;
  }

  passes(probe: Probe): boolean {
    return passesFilter(this.filter, probe);
  }
}

/** What a segment's runs have streamed, joined. A search needs it, since a text may run across deltas. */
export class StreamColumns {
  readonly bytes: number;
  readonly #columns: ColumnSet<Name>;

  constructor(_: IndexSegment, content: Buffer) {
    this.#columns = new ColumnSet(content);
    this.bytes = this.#columns.bytes;
  }

  /** The first positions of the runs whose streams may have a text. */
  runsWith(probe: Probe): Set<number> {
    const columns = this.#columns;
    const texts = columns.column('text');
    const mayHave = (skeleton: string | null | undefined) => skeleton == null || probe.isIn(skeleton);
    return new Set(columns.column('run').filter((_, at) => mayHave(columns.texts[texts[at] as number])));
  }
}
