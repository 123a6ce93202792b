import { hashJson } from '../../core/hash.js';
import type { JsonObject } from '../../core/json.js';
import type { AgentEvent } from '../../events/event.js';
import { readField } from '../../events/fields.js';
import { type SpanKind, spanRole } from '../../events/roles.js';
import { shortName } from '../../events/short-name.js';
import {
  ANSWERS,
  AWAITS_PARENT,
  COMPLETES,
  CONTENT,
  DECLARES_ANSWER,
  DECLARES_REQUEST,
  type EventTexts,
  type ExtraFacts,
  type Facts,
  GUESSED,
  INTERNAL,
  NO_TEXTS,
  STREAMS,
  TITLED,
  TRACED,
  UNNAMED,
} from '../facts.js';
import { argumentsHash, causeOf, shortHash } from '../failures/cause.js';
import { OUTCOME_FLAGS, type Outcome } from '../failures/outcome.js';
import { addLabels } from '../labels.js';
import { conventionsOf, type OwnConventions } from '../own-conventions.js';
import { billingOf, toMeasures } from '../usage.js';
import { dig } from '../values.js';
import type { Reading } from './reading.js';
import { NO_MESSAGE } from './span-details.js';
import { HTTP_STATUS, spanOutcome, thrownBy } from './span-outcome.js';
import { describesSpan, kindOfType, readEvent, SPAN_LOG } from './traced-events.js';

/** What stands for the name of a library whose spans give none. */
const NAMELESS_LIBRARY = '(unnamed)';

const NAMED_LABELS = ['user', 'service', 'release', 'environment'] as const;

/** An end holds the status without the attributes. Where these explain a status of ERROR, its details say how. */
export function tracedOutcome(event: AgentEvent, reading: Reading): Outcome | null {
  const outcome = event.type === SPAN_LOG ? null : spanOutcome(reading);
  if (outcome?.is !== 'failed') return outcome;
  const told = event.details.outcome;
  if (told === 'paused' || told === 'cancelled') return { is: told };
  const message = outcome.message ?? readField(event.details, 'error');
  return { is: 'failed', message: message === NO_MESSAGE ? null : message };
}

function describe(event: AgentEvent, reading: Reading, extra: ExtraFacts): void {
  const { kind, agent, thread } = reading;
  const isReadAnew = kind !== kindOfType(event.type);
  if (isReadAnew) extra.kind = kind.toUpperCase() as SpanKind;
  // A name on an event of the right kind stands, since middleware may have chosen it.
  if (agent !== event.agentName && (isReadAnew || !event.agentName)) extra.agent = agent ?? '';
  if (thread && !event.threadId) extra.thread = thread;
  const library = shortName(reading.span.scope) || NAMELESS_LIBRARY;
  if (reading.isUnread) extra.unreadLibrary = library;
  if (kind !== 'model' && kind !== 'tool') return;
  extra.instrumentor = shortHash(library);
  if (kind === 'tool') return;
  const provider = reading.name('provider');
  const model = reading.name('responseModel');
  if (provider) extra.provider = shortName(provider);
  if (model && model !== reading.subject) extra.model = shortName(model);
}

function callOf(reading: Reading): number {
  const { kind } = reading;
  const id = kind === 'tool' ? reading.name('callId') : kind === 'model' && reading.name('responseId');
  return id ? hashJson(id) : 0;
}

function isUnnamed(reading: Reading): boolean {
  const { kind, span } = reading;
  if (kind !== 'model' && kind !== 'tool') return false;
  return !(kind === 'model' ? reading.model : reading.name('tool')) && reading.subject === span.name;
}

function endName({ type, details }: AgentEvent): string | null {
  const kind = kindOfType(type);
  return kind && kind !== 'agent' ? readField(details, kind === 'tool' ? 'tool_name' : kind) : null;
}

function speechFlags({ details }: AgentEvent, reading: Reading, { request, answer }: EventTexts): number {
  let flags = 0;
  // What is embedded in the course of a run is as likely a document as the user's request.
  if (request && !(reading.span.otel.parent_span_id && reading.embeds)) flags |= TITLED;
  if (answer) flags |= ANSWERS;
  if (reading.declared('request')) flags |= DECLARES_REQUEST | TITLED;
  if (reading.declared('answer')) flags |= DECLARES_ANSWER;
  if (details.internal === true || reading.isInternal) flags |= INTERNAL;
  return reading.streams ? flags | STREAMS : flags;
}

/** Most ends hold only a time, and so need no producer. A user's own may read anything. */
export function hasPlainEnd(otel: JsonObject, conventions: OwnConventions | undefined): boolean {
  return !otel.events && dig(otel.status, 'code') !== 'ERROR' && !conventions;
}

function plainEndFacts(event: AgentEvent): Facts {
  const [name, labels] = [endName(event), addLabels(event.metadata)];
  const flags = event.details.internal === true ? TRACED | INTERNAL : TRACED;
  return {
    flags,
    name: name ? shortName(name) : null,
    call: 0,
    cause: 0,
    usage: null,
    extra: labels ? { labels } : null,
    texts: NO_TEXTS,
  };
}

/** The facts of a span's start, end, completion or log record. `known` is its reading, if the caller has that. */
export function traceFacts(event: AgentEvent, otel: JsonObject, known?: Reading): Facts {
  const describes = describesSpan(event, otel);
  if (!describes && event.type !== SPAN_LOG && hasPlainEnd(otel, conventionsOf(otel)))
    return plainEndFacts(event);
  const reading = known ?? readEvent(event, otel);
  const outcome = tracedOutcome(event, reading);
  let flags = TRACED | (outcome ? OUTCOME_FLAGS[outcome.is] : 0);
  if (event.type === SPAN_LOG) flags |= CONTENT;
  if (describes && !spanRole(event.type)?.starts) flags |= COMPLETES;
  if (describes && reading.span.hasLocalParent) flags |= AWAITS_PARENT;
  if (describes && isUnnamed(reading)) flags |= UNNAMED;
  if (reading.isGuessed && reading.kind === 'model') flags |= GUESSED;
  const texts = { request: reading.request || null, answer: reading.answer || null };
  flags |= speechFlags(event, reading, texts);

  const extra: ExtraFacts = reading.conventions ? { conventions: reading.conventions.id } : {};
  let labels = addLabels(event.metadata);
  if (describes) {
    describe(event, reading, extra);
    const named: JsonObject = {};
    for (const key of NAMED_LABELS) named[key] = reading.name(key) ?? null;
    labels = addLabels(named, labels);
    labels = addLabels(reading.labels, labels);
  }
  if (labels) extra.labels = labels;
  const given = reading.arguments;
  if (given !== undefined) extra.arguments = argumentsHash(given);
  // A status may only say that the span failed. The exception is what the spans around it pass on.
  const thrown = outcome?.is === 'failed' ? thrownBy(reading.span) : undefined;
  if (thrown?.type) extra.errorClass = causeOf(thrown.type);
  const usage = describes ? reading.usage : {};
  const billing = reading.kind === 'model' ? billingOf(usage) : undefined;
  if (billing) extra.billing = billing;
  const said = outcome?.is === 'failed' ? (thrown?.said ?? outcome.message) : null;
  const name = describes ? reading.subject : endName(event);
  return {
    flags,
    name: name ? shortName(name) : null,
    call: describes ? callOf(reading) : 0,
    cause: said === null || HTTP_STATUS.test(said) ? 0 : causeOf(said),
    usage: describes ? toMeasures(usage) : null,
    extra: Object.keys(extra).length > 0 ? extra : null,
    texts: flags & (TITLED | ANSWERS) && spanRole(event.type)?.starts ? texts : undefined,
  };
}
