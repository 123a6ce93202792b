import { LRUCache } from 'lru-cache';
import { ANSWERS, answerOf, CONTENT, titleOf } from '../../conventions/index.js';
import { readField } from '../../events/fields.js';
import { spanRole } from '../../events/roles.js';
import type { Key } from '../columns/order.js';
import type { EventRecord } from '../header.js';
import type { Run } from '../run.js';
import { decidesAlone } from '../runs/run-status.js';
import { DECIDING_SPAN, FAILED, LAST_FATAL, type Status, TITLE } from '../spans/span-table.js';
import type { Tables } from '../tables.js';
import type { Meter, Task } from '../task.js';
import { liesInTool, mayLieInTool } from './in-tool.js';
import { contentEvents, errorEvents, firstFailure, readEvents } from './span-content.js';
import type { StreamedText } from './streamed-text.js';

// What a run said, from its events' bodies. The run must be up to date.

const TITLE_LENGTH = 120;
const SLICE_EVENTS = 256;

/** A span is read from all its events together. Any other event, such as a step, speaks for itself. */
function readWith(tables: Tables, row: number): EventRecord[] {
  const { events, spans } = tables;
  const ofSpan = spanRole(events.typeOf(row)) || events.is(row, CONTENT);
  const records = ofSpan ? contentEvents(tables, spans.spanOf.get(row)) : [];
  return records.some(({ position }) => position === events.position.get(row))
    ? records
    : [tables.record(row)];
}

/** Runs' titles. Every delivery of an event may ask for its run's, so recent ones are kept. */
export class Titles {
  readonly #known = new LRUCache<Run, { title: string | null; row: number; revisions: number }>({
    // Unlike `max`, this takes no memory beforehand.
    maxSize: 20_000,
    sizeCalculation: () => 1,
  });

  constructor(private readonly tables: Tables) {}

  *of(run: Run): Task<string | null> {
    const { tables } = this;
    const [row, { revisions }] = [tables.spans.total(run.root, TITLE), run];
    if (row === 0) return null;
    const known = this.#known.get(run);
    if (known?.row === row && known.revisions === revisions) return known.title;
    const records = readWith(tables, row);
    const text = titleOf(yield* readEvents(records))?.trim() ?? '';
    const characters = [...text.slice(0, TITLE_LENGTH * 4).replace(/\s+/g, ' ')];
    const title =
      characters.slice(0, TITLE_LENGTH).join('') + (characters.length > TITLE_LENGTH ? '…' : '') || null;
    // A further log record may bring a later turn of the user's, and revises nothing.
    const settled = !tables.events.is(row, CONTENT);
    if (settled && !run.erased) this.#known.set(run, { title, row, revisions });
    return title;
  }

  forget(run: Run): void {
    this.#known.delete(run);
  }
}

/** The outermost span with an answer that ends at the same moment as this one. Which end arrived last is chance. */
function lastToAnswer({ events, spans }: Tables, span: number, teller: number): number {
  const endOf = (each: number) => events.timestamp.get(spans.end.get(each));
  let found = teller;
  for (let next = spans.parent.get(span); spans.start.get(next); next = spans.parent.get(next)) {
    if (!spans.end.get(next) || endOf(next) !== endOf(span)) continue;
    found = [spans.end.get(next), ...spans.startsOf(next)].find((each) => events.is(each, ANSWERS)) ?? found;
  }
  return found;
}

/** Where a span last turned to a tool before one of its events, or 0. What it streamed until then is an earlier message. */
function lastToolBefore({ events, spans }: Tables, span: number, row: number): number {
  const isBefore = (other: number) => other !== 0 && events.byTime.compare(other, row) < 0;
  for (let child = spans.lastChild.get(span); child; child = spans.previousSibling.get(child)) {
    const found =
      spans.familyOf(child) === 'TOOL' && [spans.end.get(child), spans.start.get(child)].find(isBefore);
    if (found) return found;
  }
  return 0;
}

/** The last text of the span that spoke to the user last. */
export function* runAnswer(
  tables: Tables,
  streams: StreamedText,
  run: Run,
  meter?: Meter,
  onlyIfSure = false,
): Task<string | null> {
  const { events, spans } = tables;
  const isInTool = onlyIfSure ? mayLieInTool : liesInTool;
  for (let from: Key | null = null; !run.erased; yield* tables.updater.updateInSlices(run)) {
    const rows: number[] = run.byTime.slice(from, events.byTime, from ? SLICE_EVENTS : 8, true);
    if (rows.length === 0) break;
    meter?.(rows.length);
    const delta = events.names.find('text_delta');
    for (const row of rows) {
      const span = spans.spanOf.get(row);
      const streamed = events.type.get(row) === delta;
      // A traced span holds its answer in its start, but gave it at its end.
      const starts = spans.end.get(span) === row ? spans.startsOf(span) : [];
      const teller = [row, ...starts].find((each) => events.is(each, ANSWERS));
      if ((!streamed && !teller) || isInTool(tables, span)) continue;
      if (streamed)
        return yield* streams.read(span, 'text_delta', meter, {
          after: lastToolBefore(tables, span, row),
          outsideTools: true,
        });
      const last = starts.length > 0 ? lastToAnswer(tables, span, teller as number) : (teller as number);
      return answerOf(yield* readEvents(readWith(tables, last)));
    }
    from = events.byTime.keyOf(rows.at(-1) as number);
    if (rows.length === SLICE_EVENTS) yield;
  }
  return null;
}

export function* runError(tables: Tables, run: Run, status: Status): Task<string | null> {
  const { events, spans } = tables;
  const suspects = [
    spans.total(run.root, DECIDING_SPAN),
    ...(decidesAlone(tables, run) ? [] : spans.childrenOf(run.root)),
  ];
  const failed = (status === 'FAILED' && suspects.findLast((span) => spans.status.get(span) === FAILED)) || 0;
  const fatal = status === 'FAILED' ? spans.total(run.root, LAST_FATAL) : 0;
  const loop = !fatal && events.typeOf(run.last) === 'loop_detected' ? [tables.record(run.last)] : [];
  const error = yield* firstFailure([
    ...errorEvents(tables, failed),
    ...(fatal ? [tables.record(fatal)] : []),
  ]);
  return error ?? (yield* readEvents(loop)).map(({ details }) => readField(details, 'pattern'))[0] ?? null;
}
