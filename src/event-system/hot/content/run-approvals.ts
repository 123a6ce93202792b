import { agUiQuestions, type Question, tracedQuestions } from '../../../conventions/approvals.js';
import { BY_TOKEN, PAUSES, TRACED } from '../../../conventions/index.js';
import { readField } from '../../../events/fields.js';
import type { EventRecord } from '../../header.js';
import type { Status } from '../../part/status.js';
import type { Task } from '../../task.js';
import type { Run } from '../run.js';
import { PAUSED } from '../spans/span-table.js';
import { spanName } from '../spans/span-view.js';
import type { Tables } from '../tables.js';
import { contentEvents, readEvents } from './span-content.js';

export interface Answer {
  granted: boolean;
  comment: string | null;
  /** Whether the holder of a scoped token gave it. */
  byToken: boolean;
  event: EventRecord;
}

export interface Approval extends Question {
  /** The event that asks, or that starts the span which does. */
  event: EventRecord;
  requestedAt: number;
  /** The first in the log. */
  answer: Answer | null;
  /** Whether it can still be answered. */
  waiting: boolean;
}

type Asked = Omit<Approval, 'answer' | 'waiting'>;

function* requested(requests: EventRecord[]): Task<Asked[]> {
  return (yield* readEvents(requests)).map(({ details, metadata: _, ...event }) => ({
    id: readField(details, 'approval_id') || event.id,
    toolName: readField(details, 'tool_name'),
    callId: readField(details, 'call_id'),
    arguments: readField(details, 'arguments'),
    event,
    requestedAt: event.timestamp,
  }));
}

/** A trace or an AG-UI stream has no `approval_request`. Its questions are read from the spans that paused. */
function* implied(tables: Tables, pauses: number[]): Task<Asked[]> {
  const { events, spans } = tables;
  const isPaused = (span: number) => spans.status.get(span) === PAUSED;
  const paused = [...new Set(pauses.map((row) => spans.spanOf.get(row)))].filter(isPaused).map((span) => ({
    records: contentEvents(tables, span),
    event: tables.record(spans.shownStart(span)),
    requestedAt: events.timestamp.get(spans.end.get(span) || spans.start.get(span)),
    isTraced: events.is(spans.shownStart(span), TRACED),
    // The spans around it have only passed the pause on.
    isInnermost: !spans.descendantsOf(span).some(isPaused),
    toolName: spans.familyOf(span) === 'TOOL' ? spanName(tables, span) : null,
  }));
  const asked: Asked[] = [];
  const published = yield* readEvents(paused.flatMap(({ isTraced, records }) => (isTraced ? [] : records)));
  for (const { records, event, requestedAt, isTraced, isInnermost, toolName } of paused) {
    const own = isTraced && isInnermost ? yield* readEvents(records) : [];
    const end = published.find(({ position }) => position === records.at(-1)?.position);
    const questions = own.length > 0 ? tracedQuestions(own, toolName) : end && agUiQuestions(end, published);
    for (const question of questions ?? []) asked.push({ ...question, event, requestedAt });
  }
  return asked;
}

function* firstAnswers(responses: EventRecord[]): Task<Map<string | null, Answer>> {
  const answers = new Map<string | null, Answer>();
  for (const { details, metadata, ...event } of yield* readEvents(responses)) {
    const [id, granted] = [readField(details, 'approval_id'), readField(details, 'granted')];
    const [comment, byToken] = [readField(details, 'comment'), metadata[BY_TOKEN] === true];
    if (granted !== null && !answers.has(id)) answers.set(id, { granted, comment, byToken, event });
  }
  return answers;
}

/** What a run has asked a person to approve, oldest first. The run must be up to date. */
export function* runApprovals(tables: Tables, run: Run, status: Status): Task<Approval[]> {
  const { events } = tables;
  const { rows = [], cancelRequested = false } = run.control ?? {};
  const recordsOf = (type: string) =>
    rows.filter((row) => events.typeOf(row) === type).map((row) => tables.record(row));
  const [requests, responses] = [recordsOf('approval_request'), recordsOf('approval_response')];
  const pauses = rows.filter((row) => events.is(row, PAUSES));
  const isImplied = requests.length === 0;
  const asked = yield* isImplied ? implied(tables, pauses) : requested(requests);
  const answers = yield* firstAnswers(responses);
  const isOpen = !cancelRequested && (status === 'PAUSED' || (status === 'RUNNING' && !isImplied));
  const approvals = new Map<string, Approval>();
  for (const each of asked) {
    const answer = answers.get(each.id) ?? null;
    if (!approvals.has(each.id)) approvals.set(each.id, { ...each, answer, waiting: isOpen && !answer });
  }
  return [...approvals.values()];
}
