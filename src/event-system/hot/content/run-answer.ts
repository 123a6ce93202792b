import { ANSWERS, answerOf, DECLARES_ANSWER, INTERNAL, TRACED } from '../../../conventions/index.js';
import { spanRole } from '../../../events/roles.js';
import type { Key } from '../../columns/order.js';
import type { EventRecord } from '../../header.js';
import type { Meter, Task } from '../../task.js';
import type { Run } from '../run.js';
import { DECLARED_ANSWER } from '../spans/span-table.js';
import type { Tables } from '../tables.js';
import type { Audience } from '../visibility/audience.js';
import { speakerOf } from '../visibility/calls.js';
import type { Timelines } from '../visibility/timelines.js';
import type { VisibleText } from '../visibility/visible-text.js';
import { type Excerpt, type Excerpts, suffices, whole } from './excerpts.js';
import { readEvents, readWith } from './span-content.js';
import type { StreamedText } from './streamed-text.js';

const SLICE_EVENTS = 256;

export interface TextSources {
  readonly tables: Tables;
  readonly streams: StreamedText;
  readonly timelines: Timelines;
  readonly excerpts: Excerpts;
}

/** One reading of a run's answer. */
interface Asking {
  sources: TextSources;
  run: Run;
  /** How much of it is wanted. */
  characters: number;
  meter: Meter | undefined;
  /** The size of the events that it has been taken from, streams aside. */
  bodyBytes: number;
}

/** Says whether an event's text may be the answer. `visible` is as of now. */
type Choice = (row: number, visible: VisibleText) => boolean;

/** The outermost span with an answer that ends at the same moment as this one. Which end arrived last is chance. */
function lastToAnswer({ events, spans }: Tables, teller: number, fits: (row: number) => boolean): number {
  const endOf = (each: number) => events.timestamp.get(spans.end.get(each));
  const span = spans.spanOf.get(teller);
  let found = teller;
  for (let next = spans.parent.get(span); spans.start.get(next); next = spans.parent.get(next)) {
    if (!spans.end.get(next) || endOf(next) !== endOf(span)) continue;
    found = [spans.end.get(next), ...spans.startsOf(next)].find(fits) ?? found;
  }
  return found;
}

/** Where a span last turned to a tool before one of its events, or 0. What it streamed until then is an earlier message. */
export function lastToolBefore({ events, spans }: Tables, span: number, row: number): number {
  const isBefore = (other: number) => other !== 0 && events.byTime.compare(other, row) < 0;
  for (let child = spans.lastChild.get(span); child; child = spans.previousSibling.get(child)) {
    const found =
      spans.familyOf(child) === 'TOOL' && [spans.end.get(child), spans.start.get(child)].find(isBefore);
    if (found) return found;
  }
  return 0;
}

function* answerIn(asking: Asking, records: readonly EventRecord[]): Task<Excerpt | null> {
  const { tables, excerpts } = asking.sources;
  asking.bodyBytes = records.reduce((sum, { bodyBytes }) => sum + bodyBytes, 0);
  const noted = excerpts.of('answer', tables, asking.run, records);
  if (noted !== undefined && suffices(noted, asking.characters)) return noted;
  return whole(answerOf(yield* readEvents(records)));
}

/** The text of the span that spoke last, among those chosen. */
function* lastSaid(asking: Asking, audience: Audience, chooses: Choice): Task<Excerpt | null> {
  const { run, characters, meter } = asking;
  const { tables, streams, timelines } = asking.sources;
  const { events, spans } = tables;
  for (let from: Key | null = null; ; ) {
    const visible = yield* timelines.visibleText(run, audience);
    const rows: number[] = visible
      ? run.byTime.slice(from, events.byTime, from ? SLICE_EVENTS : 8, true)
      : [];
    if (!visible || rows.length === 0) return null;
    meter?.(rows.length);
    const delta = events.names.find('text_delta');
    const answers = (row: number) => events.is(row, ANSWERS) && chooses(row, visible);
    for (const row of rows) {
      const span = spans.spanOf.get(row);
      if (events.type.get(row) === delta && chooses(row, visible)) {
        const among = { after: lastToolBefore(tables, span, row), visible: visible.outsideTools() };
        const speaker = speakerOf(tables, row);
        // A stream that may go on is joined whole, since following it then reads each delta once.
        if (characters === Infinity || !visible.isFinal)
          return whole(yield* streams.read(speaker, 'text_delta', meter, among));
        return yield* streams.readStart(speaker, characters, meter, among);
      }
      // A traced span holds its answer in its start, but gave it at its end.
      const starts = spans.end.get(span) === row ? spans.startsOf(span) : [];
      const teller = [row, ...starts].find(answers);
      if (!teller) continue;
      const last = starts.length > 0 ? lastToAnswer(tables, teller, answers) : teller;
      return yield* answerIn(asking, readWith(tables, last, visible));
    }
    from = events.byTime.keyOf(rows.at(-1) as number);
    if (rows.length === SLICE_EVENTS) yield;
  }
}

/** The last thing that a run said to its user. If that is in doubt, an audience that sees prompts gets the best guess. */
function* findAnswer(asking: Asking, visible: VisibleText): Task<Excerpt | null> {
  const { run } = asking;
  const { tables } = asking.sources;
  const { events, spans } = tables;
  const { audience } = visible;
  const declared = spans.total(run.root, DECLARED_ANSWER);
  if (declared) return visible.showsDeclared ? yield* answerIn(asking, readWith(tables, declared)) : null;

  const isShown: Choice = (row, now) => {
    const span = speakerOf(tables, row);
    if (now.calls.placeOf(span).inTool || !now.reads(row, span)) return false;
    return events.is(row, ANSWERS) ? now.showsOutput(span, row) : now.showsDelta(row);
  };
  const said = yield* lastSaid(asking, visible.forUser().audience, isShown);
  if (said !== null || !audience.prompts) return said;

  // An end that is marked internal says only that its text was not streamed to the user.
  const isMarked = (row: number) => events.is(row, INTERNAL) && !spanRole(events.typeOf(row));
  const isOpen: Choice = (row, now) =>
    isShown(row, now) && !isMarked(row) && !now.calls.placeOf(speakerOf(tables, row)).internal;
  const guess = yield* lastSaid(asking, audience, isOpen);
  // A trace may have only text that a convention calls internal.
  const isTraced: Choice = (row, now) => events.is(row, TRACED) && isShown(row, now);
  return guess ?? (run.traced ? yield* lastSaid(asking, audience, isTraced) : null);
}

/** False for most runs that have none, without a look at their events. */
export function mayHaveAnswer({ events }: Tables, run: Run): boolean {
  return (run.flags & (ANSWERS | DECLARES_ANSWER)) !== 0 || events.names.find('text_delta') >= 0;
}

/** A run's answer, or a start of it that {@link suffices} for so many characters. */
export function* runAnswer(
  sources: TextSources,
  run: Run,
  visible: VisibleText,
  characters: number,
  meter?: Meter,
): Task<{ excerpt: Excerpt | null; bodyBytes: number }> {
  const asking: Asking = { sources, run, characters, meter, bodyBytes: 0 };
  const excerpt = yield* findAnswer(asking, visible);
  return { excerpt, bodyBytes: asking.bodyBytes };
}
