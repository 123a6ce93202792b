import { TITLED } from '../../../conventions/index.js';
import {
  cut,
  type Excerpt,
  type Excerpts,
  endOfCharacters,
  suffices,
  unitsToKeep,
} from '../../hot/content/excerpts.js';
import { mayHaveAnswer } from '../../hot/content/run-answer.js';
import type { Summary } from '../../hot/content/run-summaries.js';
import { LoadedPart } from '../../hot/loaded-part.js';
import type { Run } from '../../hot/run.js';
import { type Audience, FULL_RIGHTS } from '../../hot/visibility/audience.js';
import { silenceBegins } from '../../hot/visibility/visible-text.js';
import type { Task } from '../../task.js';
import type { IndexSegment } from '../index-segment.js';
import type { SegmentSource } from '../segment-content.js';
import { ColumnSet, ColumnSetWriter } from './column-set.js';

/** What a list shows of a cold run, to a reader who may see all. */
export interface RunSummary {
  title: string | null;
  answer: Excerpt | null;
  /** Before this time the run may read otherwise, since some of its spans may yet come. Mostly 0. */
  validFrom: number;
}

/** What spares a segment's writer from reading bodies. */
export interface KnownTexts {
  excerpts: Excerpts;
  /** That of a hot run that has ended, if its last event is still at this position. */
  hotSummaryOf(id: string, lastPosition: number): Summary | undefined;
  /** That of a run which another segment holds. */
  summaryOf(firstPosition: number): Task<RunSummary | null>;
}

/** A row for each run, by its first position. */
type Name = 'origin' | 'title' | 'answer' | 'isWhole' | 'validFrom';

/** The characters of an answer that a list can always have without reading a body. */
const ANSWER_START = 200;
/**
 * Longer answers are kept whole up to this many code units. A trace takes far more disk for each of its answers than
 * published events do, and is slower to read, so there a longer copy pays.
 */
const WHOLE_UNITS = { published: 256, traced: 2048 };
const SLICE_RUNS = 16;

/** A segment never changes, so it holds what a run reads like for good, once nothing more is waited for. */
const AT_LAST: Audience = { ...FULL_RIGHTS, at: Number.MAX_SAFE_INTEGER };
const NOTHING_SAID: RunSummary = { title: null, answer: null, validFrom: 0 };

function* summarise(part: LoadedPart, run: Run, known: Summary = {}): Task<RunSummary> {
  const { tables, summaries, timelines } = part;
  if ((run.flags & TITLED) === 0 && !mayHaveAnswer(tables, run)) return NOTHING_SAID;
  const bodyBytes = run.byTime.toArray().reduce((sum, row) => sum + tables.events.bodyBytes.get(row), 0);
  const units = unitsToKeep(run.traced ? WHOLE_UNITS.traced : WHOLE_UNITS.published, bodyBytes);
  let { title, answer } = known;
  let validFrom = 0;
  if (title === undefined || answer === undefined || !suffices(answer, ANSWER_START)) {
    title = yield* summaries.title(run, AT_LAST);
    answer = yield* summaries.answer(run, AT_LAST, units);
    if (!(yield* timelines.visibleText(run, AT_LAST))?.isFinal) validFrom = silenceBegins(tables, run);
    timelines.forget(run);
    summaries.forget(run);
  }
  // One character more shows that the answer goes on.
  if (answer && !(answer.isWhole && answer.text.length <= units))
    answer = cut(answer, endOfCharacters(answer.text, ANSWER_START + 1));
  return { title, answer, validFrom };
}

export function* writeSummaryColumns({ tables, runs }: SegmentSource, known?: KnownTexts): Task<Buffer> {
  const columns = new ColumnSetWriter<Name>(['origin']);
  const part = new LoadedPart(tables, known?.excerpts);
  for (const [row, { run, id, firstPosition, lastPosition }] of runs.entries()) {
    const earlier = known && (yield* known.summaryOf(firstPosition));
    const { title, answer, validFrom } =
      earlier ?? (yield* summarise(part, run, known?.hotSummaryOf(id, lastPosition)));
    columns.add({
      origin: firstPosition,
      title: columns.text(title),
      answer: columns.text(answer?.text ?? null),
      isWhole: Number(answer?.isWhole ?? true),
      validFrom,
    });
    if (row % SLICE_RUNS === 0) yield;
  }
  return yield* columns.finish();
}

/** The titles and answers of a segment's runs, so that a list loads none of their events. */
export class SummaryColumns {
  readonly bytes: number;
  readonly #columns: ColumnSet<Name>;
  readonly #rows = new Map<number, number>();

  constructor(_: IndexSegment, content: Buffer) {
    this.#columns = new ColumnSet(content);
    for (const firstPosition of this.#columns.column('origin'))
      this.#rows.set(firstPosition, this.#rows.size);
    this.bytes = this.#columns.bytes + this.#rows.size * 40;
  }

  of(firstPosition: number): RunSummary | null {
    const columns = this.#columns;
    const row = this.#rows.get(firstPosition);
    if (row === undefined) return null;
    const number = (name: Name) => columns.column(name)[row] as number;
    const answer = columns.texts[number('answer')] ?? null;
    return {
      title: columns.texts[number('title')] ?? null,
      answer: answer === null ? null : { text: answer, isWhole: number('isWhole') === 1 },
      validFrom: number('validFrom'),
    };
  }
}
