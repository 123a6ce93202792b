import { expect } from 'vitest';
import {
  ANSWERS,
  answerOf,
  CANCELS,
  FAILURE,
  factsOf,
  failureOf,
  MEASURES,
  PAUSES,
  readContent,
  readTraceSpan,
  TITLED,
  titleOf,
} from '../../src/conventions/index.js';

const START_NANOS = 1_800_000_000_000_000_000n;
export const after = (ms) => new Date(Number(START_NANOS / 1_000_000n) + ms).toISOString();
export const OSLO = { city: 'Oslo' };
export const ERROR = { code: 'ERROR' };
export const json = JSON.stringify;

export function own(type, details = {}, metadata = {}) {
  return {
    id: 'e',
    type,
    timestamp: 1,
    agentName: null,
    runId: 'r',
    threadId: null,
    parentEventId: null,
    details,
    metadata,
  };
}

/** The start and the end that a span is stored as. `rest` are further fields of `metadata.otel`. */
export function stored(attributes, { status, events, scope, resource, ...rest } = {}) {
  const ids = { trace_id: 't', span_id: rest.span_id ?? 's' };
  const opening = {
    ...ids,
    name: 'span',
    time_unix_nano: String(START_NANOS),
    attributes,
    scope: { name: scope },
    resource: { attributes: resource },
    ...rest,
  };
  const { start, end, agentName, threadId } = readTraceSpan({ ...opening, status, events });
  return [
    { ...own(start.type, start.details, { otel: opening }), agentName, threadId },
    { ...own(end.type, end.details, { otel: { ...ids, status, events } }), agentName, threadId },
  ];
}

export function logRecord(event_name, body, attributes = {}) {
  return own('span_log', {}, { otel: { trace_id: 't', span_id: 's', event_name, body, attributes } });
}

const OUTCOMES = { 0: 'succeeded', [FAILURE]: 'failed', [PAUSES]: 'paused', [CANCELS]: 'cancelled' };

/** All that is read of one span's events, in one object. It also checks that their flags agree with their texts. */
export function summarize(events, around = []) {
  const facts = events.map(factsOf);
  const flagged = (flags) => facts.findLastIndex((each) => each.flags & flags);
  const [title, answer] = [titleOf(events), answerOf(events)];
  expect([flagged(TITLED) >= 0, flagged(ANSWERS) >= 0]).toEqual([title !== null, answer !== null]);
  const ending = flagged(FAILURE | PAUSES | CANCELS);
  const outcome = OUTCOMES[(facts[ending]?.flags ?? 0) & (FAILURE | PAUSES | CANCELS)];
  const usage = facts.find((each) => each.usage)?.usage ?? [];
  return {
    type: events[0].type,
    name: facts[0].name ?? events[0].agentName,
    thread: events[0].threadId,
    call: facts[0].call,
    provider: facts[0].extra?.provider ?? null,
    responseModel: facts[0].extra?.model ?? null,
    labels: Object.fromEntries(facts[0].extra?.labels ?? []),
    usage: Object.fromEntries(
      usage.flatMap((amount, at) => (amount === null ? [] : [[MEASURES[at], amount]])),
    ),
    outcome,
    error: outcome === 'failed' ? failureOf(events[ending]) : null,
    title,
    answer,
    ...readContent(events, around),
  };
}

export const read = (attributes, rest = {}) => summarize(stored(attributes, rest));

export const says = (role, ...parts) => ({
  role,
  parts: parts.map((part) => (typeof part === 'string' ? { type: 'text', text: part } : part)),
});
export const call = (callId, toolName, given) => ({ type: 'tool_call', callId, toolName, arguments: given });
export const result = (callId, toolName, value) => ({ type: 'tool_result', callId, toolName, result: value });
export const thinks = (text) => ({ type: 'reasoning', text });
export const event = (name, attributes) => ({ name, attributes });
