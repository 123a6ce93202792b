import { readField } from '../../../events/fields.js';
import { Probe, skeletonOf } from '../../../events/text/skeleton.js';
import { deltaStream } from '../../hot/content/streamed-text.js';
import { eachBody, type Task } from '../../task.js';
import type { IndexSegment } from '../index-segment.js';
import type { SegmentSource } from '../segment-content.js';
import { ColumnSet, ColumnSetWriter } from './column-set.js';

/**
 * A row for each stream: its run's first position, and the skeleton of its text. A run that had no room has one row
 * with the text 0, and every search must read that run.
 */
type Name = 'run' | 'text';

/** The most bytes of delta bodies that are joined for one segment. */
const MOST_BYTES = 8 * 1024 * 1024;

export function* writeStreamColumns({ tables, runs }: SegmentSource): Task<Buffer> {
  const { events } = tables;
  const columns = new ColumnSetWriter<Name>(['run']);
  const deltas: { position: number; bodyBytes: number; run: number; stream: string }[] = [];
  let room = MOST_BYTES;
  for (const { run, firstPosition } of runs) {
    const own = run.byTime.toArray().flatMap((row) => {
      const stream = deltaStream(tables, row);
      return stream
        ? {
            position: events.position.get(row),
            bodyBytes: events.bodyBytes.get(row),
            run: firstPosition,
            stream,
          }
        : [];
    });
    const bytes = own.reduce((sum, { bodyBytes }) => sum + bodyBytes, 0);
    if (bytes > room) columns.add({ run: firstPosition, text: 0 });
    else for (const delta of own) deltas.push(delta);
    if (bytes <= room) room -= bytes;
    yield;
  }
  const joined = new Map<string, { run: number; text: string }>();
  yield* eachBody(deltas, ({ run, stream }, { details }) => {
    if (!joined.has(stream)) joined.set(stream, { run, text: '' });
    (joined.get(stream) as { text: string }).text += readField(details, 'content') ?? '';
  });
  for (const { run, text } of joined.values())
    yield void columns.add({ run, text: columns.text(skeletonOf(text)) });
  return yield* columns.finish();
}

/** What a segment's runs have streamed, joined. A search needs it, since a text may run across deltas. */
export class StreamColumns {
  readonly bytes: number;
  readonly #columns: ColumnSet<Name>;

  constructor(_: IndexSegment, content: Buffer) {
    this.#columns = new ColumnSet(content);
    this.bytes = this.#columns.bytes;
  }

  /** The first positions of the runs whose streams may have a needle. */
  runsWith(needle: string): Set<number> {
    const columns = this.#columns;
    const probe = new Probe(needle);
    const texts = columns.column('text');
    const mayHave = (skeleton: string | null | undefined) => skeleton == null || probe.isIn(skeleton);
    return new Set(columns.column('run').filter((_, at) => mayHave(columns.texts[texts[at] as number])));
  }
}
