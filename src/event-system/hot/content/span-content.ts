import {
  ANSWERS,
  answerOf,
  CONTENT,
  failureOf,
  type Message,
  type Part,
  readContent,
  type SpanContent,
  TRACED,
} from '../../../conventions/index.js';
import type { AgentEvent } from '../../../events/event.js';
import { failureMessage, readField } from '../../../events/fields.js';
import { spanRole } from '../../../events/roles.js';
import { compareKeys } from '../../columns/order.js';
import type { EventRecord } from '../../header.js';
import { eachBody, type Meter, type Task } from '../../task.js';
import { FAILED } from '../spans/span-table.js';
import type { Tables } from '../tables.js';
import { speakerOf } from '../visibility/calls.js';
import type { VisibleText } from '../visibility/visible-text.js';
import type { StreamedText } from './streamed-text.js';

// What a span said, from its events' bodies. The functions here take a span's row, so its run must be up to date,
// and they take all that they need of the index before their first pause.

/** The events that are still stored, with their bodies. */
export function* readEvents(records: readonly EventRecord[]): Task<(AgentEvent & EventRecord)[]> {
  const events: (AgentEvent & EventRecord)[] = [];
  yield* eachBody(records, (record, { details, metadata }) => events.push({ ...record, details, metadata }));
  return events;
}

/** A span's starts, ends and log records: what conventions read it from. */
export function contentEvents(tables: Tables, span: number, visible?: VisibleText): EventRecord[] {
  const { events, spans } = tables;
  if (spans.start.get(span) === 0) return [];
  const family = spans.familyOf(span);
  const counts = (row: number) => {
    const role = spanRole(events.typeOf(row));
    // An end that lost its start lies in a span of another family.
    return role ? role.starts || role.family === family || events.is(row, TRACED) : events.is(row, CONTENT);
  };
  return spans
    .ownEvents(span)
    .filter((row) => counts(row) && visible?.reads(row, span) !== false)
    .map((row) => tables.record(row));
}

/** A span is read from all its events together. Any other event, such as a step, speaks for itself. */
export function readWith(tables: Tables, row: number, visible?: VisibleText): EventRecord[] {
  const { events, spans } = tables;
  const ofSpan = spanRole(events.typeOf(row)) || events.is(row, CONTENT);
  const records = ofSpan ? contentEvents(tables, spans.spanOf.get(row), visible) : [];
  return records.some(({ position }) => position === events.position.get(row))
    ? records
    : [tables.record(row)];
}

/** @param visible Leaves out what this does not show. */
export function* spanContent(
  tables: Tables,
  streams: StreamedText,
  span: number,
  meter?: Meter,
  visible?: VisibleText,
): Task<SpanContent> {
  const { events, spans } = tables;
  const family = spans.familyOf(span);
  const own = contentEvents(tables, span, visible);
  const [showsInput, showsOutput] = [visible?.showsInput(span) ?? true, visible?.showsOutput(span) ?? true];
  const isCall = spans.start.get(span) !== 0 && (family === 'MODEL' || family === 'TOOL');
  const around =
    isCall && events.is(spans.start.get(span), TRACED) ? contentEvents(tables, spans.parent.get(span)) : [];
  const streamed = [
    streams.read(span, 'reasoning_delta', meter, { visible }),
    streams.read(span, 'text_delta', meter, { visible }),
  ] as const;
  const content = {
    ...readContent(yield* readEvents(own), yield* readEvents(around)),
    ...(!showsInput && { input: [], arguments: null, settings: null, toolDefinitions: null }),
    ...(!showsOutput && { output: [], result: null }),
  };
  if (content.output.length > 0 || family === 'TOOL') return content;
  // While it streams, or if its end repeats nothing, its answer is what it has streamed.
  const [reasoning, text] = [yield* streamed[0], yield* streamed[1]];
  const parts: Part[] = [];
  if (reasoning) parts.push({ type: 'reasoning', text: reasoning });
  if (text) parts.push({ type: 'text', text });
  const output: Message[] = parts.length > 0 ? [{ role: 'assistant', parts }] : [];
  return { ...content, output };
}

/** From its start until its first streamed text, else as its producer reports that. */
export function* firstTokenMs(tables: Tables, span: number, meter?: Meter): Task<number | null> {
  const { events, spans } = tables;
  const inside = spans.eventsIn(span);
  meter?.(inside.length);
  const type = events.names.find('text_delta');
  let first = inside.reduce(
    (time, row) => (events.type.get(row) === type ? Math.min(time, events.timestamp.get(row)) : time),
    Infinity,
  );
  const startedAt = events.timestamp.get(spans.start.get(span));
  const traced = spans.startsOf(span).some((start) => events.is(start, TRACED));
  const own = traced && first === Infinity ? contentEvents(tables, span) : null;
  const inChunks = tables.chunkEvents?.(span, { type: 'text_delta', meter });
  for (const { time } of inChunks ? yield* inChunks : []) first = Math.min(first, time);
  if (first !== Infinity) return Math.max(0, first - startedAt) / 1000;
  return own && readContent(yield* readEvents(own)).firstTokenMs;
}

/** The streamed text, joined; else the response, or the last step's content. */
export function* spanText(
  tables: Tables,
  streams: StreamedText,
  span: number,
  meter?: Meter,
  visible?: VisibleText,
): Task<string | null> {
  const { events, spans } = tables;
  if (span === 0) return null;
  if (streams.has(span, 'text_delta', meter, { visible }))
    return yield* streams.read(span, 'text_delta', meter, { visible });
  const step = events.names.find('step');
  const steps = step < 0 ? [] : spans.eventsIn(span).filter((row) => events.type.get(row) === step);
  const stepsInChunks = tables.chunkEvents?.(span, { type: 'step', audience: visible?.audience, meter });
  const streamedInChunks = stepsInChunks && streams.read(span, 'text_delta', meter, { visible });
  const lastStep = steps
    .filter((row) => visible?.showsOutput(speakerOf(tables, row), row) !== false)
    .sort(events.byTime.compare)
    .slice(-1)
    .map((row) => ({ ...events.byTime.keyOf(row), bodyBytes: events.bodyBytes.get(row) }));
  const answers =
    spans.ownEvents(span).some((row) => events.is(row, ANSWERS)) && visible?.showsOutput(span) !== false;
  const own = answers ? contentEvents(tables, span, visible) : [];
  let text = (streamedInChunks ? yield* streamedInChunks : null) ?? answerOf(yield* readEvents(own));
  if (text !== null) return text;
  const last = lastStep
    .concat(stepsInChunks ? yield* stepsInChunks : [])
    .sort(compareKeys)
    .slice(-1);
  yield* eachBody(last, (_, { details }) => {
    text = readField(details, 'content') || null;
  });
  return text;
}

/** The events that may say why a span failed, the likeliest first. */
export function errorEvents(tables: Tables, span: number): EventRecord[] {
  const { events, spans } = tables;
  if (spans.status.get(span) !== FAILED) return [];
  const error = spans.error.get(span);
  // A span that gives no message has passed on a failure inside it.
  const rows = [events.cause.get(error) ? error : spans.originalOf(error), spans.end.get(span)];
  return [...new Set(rows)].filter(Boolean).map((row) => tables.record(row));
}

export function* firstFailure(records: readonly EventRecord[]): Task<string | null> {
  const events = yield* readEvents(records);
  return events.map((event) => failureOf(event) ?? failureMessage(event.details)).find(Boolean) ?? null;
}
