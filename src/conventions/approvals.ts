import { isObject, type JsonValue } from '../core/json.js';
import type { AgentEvent } from '../events/event.js';
import { readField } from '../events/fields.js';
import { boundsAgUiRun } from './ag-ui.js';
import { readContent } from './content.js';
import { thrownBy } from './traces/span-outcome.js';
import { readSpans } from './traces/traced-events.js';
import { dig, listOf, nameOf, parsed, type Value } from './values.js';

/** What a person is asked to approve. */
export interface Question {
  id: string;
  toolName: string | null;
  callId: string | null;
  arguments: JsonValue;
}

/** A tool call as a question, known by its call id. */
function toolQuestion(events: AgentEvent[], toolName: string | null): Question {
  const callId = events.map(({ details }) => readField(details, 'call_id')).find(Boolean) ?? null;
  const id = callId ?? (events[0] as AgentEvent).id;
  return { id, toolName, callId, arguments: readContent(events).arguments };
}

/** LangGraph's interrupts, each `{ id, value }`. */
function graphInterrupts(interrupts: Value): Question[] {
  return listOf(interrupts).flatMap((interrupt) => {
    const id = nameOf(dig(interrupt, 'id'));
    return id ? { id, toolName: null, callId: null, arguments: dig(interrupt, 'value') ?? null } : [];
  });
}

/** The message of LangGraph's exception is its interrupts as JSON. LangChain appends the stack after an empty line. */
function thrownInterrupts(events: AgentEvent[]): Question[] {
  return readSpans(events).flatMap(({ span }) =>
    graphInterrupts(parsed(thrownBy(span).said?.split('\n\n', 1)[0])),
  );
}

/** The calls that an agent's last messages ask for, and that have no result there. */
function unansweredCalls(events: AgentEvent[]): Question[] {
  const parts = readContent(events).output.flatMap((message) => message.parts);
  const answered = new Set(parts.map((part) => part.type === 'tool_result' && part.callId));
  return parts.flatMap((part) =>
    part.type === 'tool_call' && part.callId && !answered.has(part.callId)
      ? { id: part.callId, toolName: part.toolName, callId: part.callId, arguments: part.arguments }
      : [],
  );
}

/**
 * What a traced span that paused is waiting for. If it does not say, there is one question with the span's id.
 * @param toolName Null unless the span is a tool's.
 */
export function tracedQuestions(events: AgentEvent[], toolName: string | null): Question[] {
  const thrown = thrownInterrupts(events);
  if (thrown.length > 0) return thrown.map((question) => ({ ...question, toolName }));
  if (toolName !== null) return [toolQuestion(events, toolName)];
  const said = [
    ...graphInterrupts(dig(readContent(events).result, '__interrupt__')),
    ...unansweredCalls(events),
  ];
  return said.length > 0
    ? said
    : [{ id: (events[0] as AgentEvent).id, toolName, callId: null, arguments: null }];
}

/**
 * The interrupts with which an AG-UI run ended. One that names a tool call asks about that call, and any other is
 * itself the question.
 * @param events The starts and ends of the run's paused spans.
 */
export function agUiQuestions(end: AgentEvent, events: AgentEvent[]): Question[] {
  if (!boundsAgUiRun(end)) return [];
  return listOf(end.details.interrupts).flatMap((interrupt) => {
    if (!isObject(interrupt)) return [];
    const { id: given, ...rest } = interrupt as Record<string, JsonValue>;
    const [id, callId = null] = [nameOf(given), nameOf(rest.toolCallId)];
    const call = events.find(({ type, details }) => type === 'tool_start' && details.call_id === callId);
    const toolName = call ? readField(call.details, 'tool_name') : null;
    return id ? { id, toolName, callId, arguments: call ? (call.details.arguments ?? null) : rest } : [];
  });
}
