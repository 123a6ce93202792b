import { listOf, lookUp, nameOf, objectOf, type Value } from '../../conventions/values.js';
import type { JsonObject } from '../../core/json.js';
import type { Span } from './span.js';
import { children, field, type Message } from './values.js';

// `gen_ai.evaluation.result` is the GenAI conventions' event for a score. It comes as a log record or a span event.

export const EVALUATION = 'gen_ai.evaluation.result';

/** An evaluation may give only a label. These say how it went. */
// biome-ignore format: a line for each would say no more
const LABELS: Record<string, number> = {
  pass: 1, passed: 1, true: 1, yes: 1, correct: 1, relevant: 1,
  fail: 0, failed: 0, false: 0, no: 0, incorrect: 0, not_relevant: 0,
};

function numberOf(value: Value): number | undefined {
  const number =
    typeof value === 'boolean' || (typeof value === 'string' && value.trim()) ? Number(value) : value;
  return typeof number === 'number' && Number.isFinite(number) ? number : undefined;
}

/** A score's number: its value, where true is 1, or else what its label says. */
export function scoreValueOf(value: Value, label: Value): number | undefined {
  return numberOf(value) ?? lookUp(LABELS, label);
}

/** The details of the `run_score` for an evaluation's attributes. Undefined if it has no name, or gives no number. */
export function scoreOf(attributes: JsonObject): JsonObject | undefined {
  const given = (name: string) => attributes[`gen_ai.evaluation.${name}`];
  const [name, label] = [nameOf(given('name')), nameOf(given('score.label'))];
  const value = scoreValueOf(given('score.value'), label);
  const comment = nameOf(given('explanation')) ?? label;
  return name && value !== undefined ? { name, value, ...(comment && { comment }) } : undefined;
}

/** The evaluations among a span's events, as the log records that they would be. */
export function evaluationsIn(message: Message, span: Span): Message[] {
  const { traceId, spanId } = span;
  const scored = listOf(span.closing.events)
    .map(objectOf)
    .map((event) => event.name === EVALUATION && scoreOf(objectOf(event.attributes)));
  if (!scored.some(Boolean)) return [];
  return children(message, 'events')
    .filter((_, at) => scored[at])
    .map((event) => ({
      ...{ traceId, spanId, eventName: EVALUATION },
      timeUnixNano: field(event, 'timeUnixNano'),
      attributes: field(event, 'attributes'),
    }));
}
