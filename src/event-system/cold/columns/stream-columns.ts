import { readField } from '../../../events/fields.js';
import { Probe, skeletonOf } from '../../../events/text/skeleton.js';
import { deltaStream } from '../../hot/content/streamed-text.js';
import { eachBody, type Task } from '../../task.js';
import type { Volume } from '../index-segment.js';
import type { Content } from '../segment-content.js';
import { Sheet, SheetWriter } from './column-set.js';

/** For each stream, its run's origin and the skeleton of its text. The text 0 stands for all the streams of a run that had no room. */
type Name = 'run' | 'text';

/** Of the bodies of all deltas that one sheet takes. */
const MOST_BYTES = 8 * 1024 * 1024;

export function* writeStreamSheet({ tables, runs }: Content): Task<Buffer> {
  const { events } = tables;
  const sheet = new SheetWriter<Name>(['run']);
  const deltas: { position: number; bodyBytes: number; run: number; stream: string }[] = [];
  let room = MOST_BYTES;
  for (const { run, origin } of runs) {
    const own = run.byTime.toArray().flatMap((row) => {
      const stream = deltaStream(tables, row);
      return stream
        ? { position: events.position.get(row), bodyBytes: events.bodyBytes.get(row), run: origin, stream }
        : [];
    });
    const bytes = own.reduce((sum, { bodyBytes }) => sum + bodyBytes, 0);
    if (bytes > room) sheet.add({ run: origin, text: 0 });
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
    yield void sheet.add({ run, text: sheet.text(skeletonOf(text)) });
  return yield* sheet.finish();
}

/** What a volume's runs have streamed, joined. A search needs it, since a text may run across deltas. */
export class StreamSheet {
  readonly bytes: number;
  readonly #sheet: Sheet<Name>;

  constructor(_: Volume, content: Buffer) {
    this.#sheet = new Sheet(content);
    this.bytes = this.#sheet.bytes;
  }

  /** The origins of the runs whose streams may have a needle. */
  runsWith(needle: string): Set<number> {
    const sheet = this.#sheet;
    const probe = new Probe(needle);
    const texts = sheet.column('text');
    const mayHave = (skeleton: string | null | undefined) => skeleton == null || probe.isIn(skeleton);
    return new Set(sheet.column('run').filter((_, at) => mayHave(sheet.texts[texts[at] as number])));
  }
}
