import type { JsonValue } from '../core/json.js';
import type { AgentEvent } from '../events/event.js';
import { readField } from '../events/fields.js';
import { spanRole } from '../events/roles.js';
import { findMessages, INPUT, OUTPUT } from './messages/find-messages.js';
import type { Message, Part } from './messages/message.js';
import { isDamaged, mediaPart } from './messages/parts.js';
import { withoutRepeatedSources } from './messages/sources.js';
import { missingFiles, ownOmissions, tracedOmissions } from './omissions.js';
import { ownAnswer, ownInput, ownOutput, ownTitle } from './own-events.js';
import { cutFiles } from './traces/cut-files.js';
import { Reading } from './traces/reading.js';
import { otelOf, readEvent, readSpans, SPAN_LOG } from './traces/traced-events.js';
import { parsed } from './values.js';

/** What a span was given and what it gave back. */
export interface SpanContent {
  input: Message[];
  output: Message[];
  arguments: JsonValue;
  result: JsonValue;
  /** What a traced span that is no tool was given and gave back, where neither messages nor a result show it. */
  rawInput: JsonValue;
  rawOutput: JsonValue;
  settings: JsonValue;
  toolDefinitions: JsonValue;
  finishReason: string | null;
  firstTokenMs: number | null;
  omissions: string[];
}

/** Adds sources to the last of some messages. */
function citing(messages: Message[], sources: Part[]): Message[] {
  return messages.map((message, at) =>
    at === messages.length - 1 ? { ...message, parts: [...message.parts, ...sources] } : message,
  );
}

/** Puts the files that a producer sent apart into their messages. */
function withFiles(messages: Message[], reading: Reading): Message[] {
  const withFile = (part: Part): Part => {
    const uri = part.type === 'media' ? part.uri : null;
    const data = uri === null ? undefined : reading.ask(({ fileAt }) => fileAt?.(reading.span, uri));
    return data === undefined ? part : mediaPart(null, data);
  };
  return messages.map(({ role, parts }) => ({ role, parts: parts.map(withFile) }));
}

function countParts(messages: Message[]): number {
  return messages.reduce((count, { parts }) => count + parts.length, 0);
}

function tracedContent(reading: Reading, parents: () => Reading[]): SpanContent {
  const { span, kind } = reading;
  const lent = reading.ask(({ fromParent }) => {
    const parent =
      fromParent && parents().find((each) => each.span.otel.span_id === span.otel.parent_span_id);
    return parent && fromParent(span, parent.span, kind);
  });
  let { input, output } = reading;
  const cut = cutFiles(span);
  if (Object.keys(cut).length > 0) {
    const mended = new Reading(span.with(cut), reading.conventions, kind);
    // Another attribute may hold the same messages uncut.
    if (countParts(mended.input) >= countParts(input)) input = mended.input;
    if (countParts(mended.output) >= countParts(output)) output = mended.output;
  }
  for (const { partialInput } of reading.producers) {
    if (input.length === 0) input = findMessages(partialInput?.(span), INPUT);
  }
  if (!input.some(({ role }) => role === 'system')) input = [...reading.system, ...input];
  if (output.length === 0) output = findMessages(lent?.output, OUTPUT);
  const raw = (side: 'input' | 'output', isShown: boolean) =>
    (isShown || kind === 'tool' ? null : reading.recorded(side)) ?? null;
  const result = reading.result ?? null;
  return {
    input: withFiles(input, reading),
    output: citing(output, reading.sources),
    arguments: lent?.arguments ?? reading.arguments ?? null,
    result,
    rawInput: raw('input', input.length > 0),
    rawOutput: raw('output', output.length > 0 || result !== null),
    settings: reading.settings ?? null,
    toolDefinitions: reading.tools ?? null,
    finishReason: reading.finishReason ?? null,
    firstTokenMs: reading.firstTokenMs ?? null,
    omissions: tracedOmissions(span, Object.keys(cut)),
  };
}

function ownContent(event: AgentEvent): SpanContent {
  const { details } = event;
  const role = spanRole(event.type);
  const isTool = role?.family === 'TOOL';
  const result = readField(details, 'result') ?? (isTool ? (details.output ?? null) : null);
  return {
    input: ownInput(event),
    output: ownOutput(event),
    arguments: isTool ? parsed(readField(details, 'arguments')) : null,
    result: role && !role.starts ? result : null,
    rawInput: null,
    rawOutput: null,
    settings: isTool ? null : readField(details, 'settings'),
    toolDefinitions: isTool ? null : readField(details, 'tool_definitions'),
    finishReason: isTool ? null : readField(details, 'finish_reason') || null,
    firstTokenMs: null,
    omissions: ownOmissions(details),
  };
}

function size(value: Message[] | JsonValue): number {
  return value === null ? 0 : JSON.stringify(value).length;
}

/** The largest of the copies. Of equals, the later. */
function fullest<Copy extends Message[] | JsonValue>(copies: Copy[], none: Copy): Copy {
  const given = copies.filter((copy) => copy !== null && (none === null || (copy as Message[]).length > 0));
  if (given.length <= 1) return given[0] ?? none;
  const sizes = given.map(size);
  return given[sizes.lastIndexOf(sizes.reduce((a, b) => Math.max(a, b)))] as Copy;
}

/**
 * Parses the JSON text in tool parts, gives each result the name of the tool that was called, and drops the data of
 * damaged files. This reads all of each part, so it is left until the content is asked for.
 */
function finish(messages: Message[], toolNames: Map<string | null, string | null>): Message[] {
  const finishPart = (part: Part): Part => {
    if (part.type === 'media' && isDamaged(part.uri)) return { ...part, uri: null };
    if (part.type === 'tool_call') {
      if (part.callId) toolNames.set(part.callId, part.toolName);
      return { ...part, arguments: parsed(part.arguments) };
    }
    if (part.type !== 'tool_result') return part;
    return {
      ...part,
      toolName: part.toolName ?? toolNames.get(part.callId) ?? null,
      result: parsed(part.result),
    };
  };
  return messages.map(({ role, parts }) => ({ role, parts: withoutRepeatedSources(parts).map(finishPart) }));
}

/**
 * The content of one span, from its starts, ends, completions and log records in time order. If they hold several
 * copies of one call, the fullest wins. `around` are the events of its parent span, where some producers keep a part.
 */
export function readContent(events: AgentEvent[], around: AgentEvent[] = []): SpanContent {
  const copies = [
    ...events.filter((event) => !otelOf(event)).map(ownContent),
    ...readSpans(events).map((reading) => tracedContent(reading, () => readSpans(around))),
  ];
  const all = <Key extends keyof SpanContent>(key: Key) => copies.map((copy) => copy[key]);
  const toolNames = new Map<string | null, string | null>();
  const input = finish(fullest(all('input'), []), toolNames);
  const output = finish(fullest(all('output'), []), toolNames);
  const omissions = [...new Set(all('omissions').flat())];
  return {
    input,
    output,
    arguments: fullest(all('arguments'), null),
    result: fullest(all('result'), null),
    rawInput: input.length > 0 ? null : fullest(all('rawInput'), null),
    rawOutput: output.length > 0 ? null : fullest(all('rawOutput'), null),
    settings: fullest(all('settings'), null),
    toolDefinitions: fullest(all('toolDefinitions'), null),
    finishReason: all('finishReason').find((reason) => reason !== null) ?? null,
    firstTokenMs: all('firstTokenMs').find((ms) => ms !== null) ?? null,
    omissions: omissions.length > 0 ? omissions : missingFiles([...input, ...output]),
  };
}

/**
 * Whole spans are asked first, and then each event alone, as it was for its flags. A log record is not asked
 * alone, since it may hold an older turn.
 */
function firstText(
  events: AgentEvent[],
  traced: (reading: Reading) => string | null,
  own: typeof ownTitle,
): string | null {
  for (const reading of readSpans(events)) {
    const text = traced(reading);
    if (text) return text;
  }
  for (const event of events.toReversed()) {
    if (event.type === SPAN_LOG) continue;
    const otel = otelOf(event);
    const text = otel ? traced(readEvent(event, otel)) : own(event.type, spanRole(event.type), event.details);
    if (text) return text;
  }
  return null;
}

/** The user's latest text in one span's events, or in a single message. */
export function titleOf(events: AgentEvent[]): string | null {
  return firstText(events, (reading) => reading.request, ownTitle);
}

/** The assistant's last text in one span's events, or in a single step. */
export function answerOf(events: AgentEvent[]): string | null {
  return firstText(events, (reading) => reading.answer, ownAnswer);
}
