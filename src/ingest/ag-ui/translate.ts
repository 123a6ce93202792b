import { badInput } from '../../core/errors.js';
import { isObject, type JsonObject, type JsonValue, objectsIn } from '../../core/json.js';
import { compact } from '../otlp/values.js';
import { lastExchange, messagesOf, parsed, partsIn, read } from './messages.js';
import type { OpenPart } from './run-state.js';
import { eventId, type Translation } from './translation.js';

// What each AG-UI event becomes. A type that is not listed is stored as it is.

const USAGE_FIELDS = Object.entries({
  provider: 'provider',
  model: 'model',
  input_tokens: 'inputTokens',
  output_tokens: 'outputTokens',
  total_tokens: 'totalTokens',
  reasoning_tokens: 'reasoningTokens',
  cached_input_tokens: 'cachedInputTokens',
  cache_write_tokens: 'cacheWriteInputTokens',
});
const OUTCOMES = new Map<JsonValue, string>([
  ['interrupt', 'paused'],
  ['suspended', 'paused'],
  ['cancelled', 'cancelled'],
]);
/** These say nothing of the conversation, so the chunks around them belong together. */
const ASIDES = /^(?:RAW|REPLAYED|ACTIVITY_\w+|REASONING_ENCRYPTED_VALUE)$/;

const agentOf = ({ origin }: OpenPart) => origin.subagent_run_id ?? '';

function openParts({ state }: Translation): OpenPart[] {
  return [...state.open.values()];
}

/** The key of the message or call that an event is part of. A chunk without an id continues its agent's latest. */
function keyOf(to: Translation, kind: 'message' | 'call'): string {
  const idField = kind === 'call' ? 'toolCallId' : 'messageId';
  if (to.source[idField] !== undefined) return `${kind} ${to.source[idField]}`;
  const parts = openParts(to).filter(({ origin }) => origin.part_of?.startsWith(kind));
  const part = parts.findLast((each) => agentOf(each) === to.agent) ?? parts.at(-1);
  if (part) return part.origin.part_of as string;
  throw badInput(`The AG-UI event ${to.source.type} needs "${idField}", since no ${kind} is open.`);
}

function extendMessage(to: Translation): void {
  const { messageId = null, role = 'assistant', delta = '' } = to.source;
  to.extend(keyOf(to, 'message'), { message_id: messageId, role }, delta as string);
}

function extendCall(to: Translation): void {
  const { toolCallId = null, toolCallName = null, delta = '' } = to.source;
  to.extend(keyOf(to, 'call'), { call_id: toolCallId, tool_name: toolCallName }, delta as string);
}

function closePart(to: Translation, kind: 'message' | 'call'): void {
  const part = to.state.open.get(keyOf(to, kind));
  if (part) to.close(part);
  else to.passOn();
}

/** No event closes what a chunk opened: it ends when its agent does something else. Parallel calls may interleave. */
function closeChunks(to: Translation): void {
  const { type, messageId } = to.source;
  if (ASIDES.test(type)) return;
  for (const part of openParts(to)) {
    const { chunked, part_of: key = '' } = part.origin;
    const continues = key.startsWith('call')
      ? /^TOOL_CALL_(?:CHUNK|ARGS|END)$/.test(type)
      : type.startsWith('TEXT_') && (messageId === undefined || key === `message ${messageId}`);
    if (chunked && !continues && agentOf(part) === to.agent) to.close(part);
  }
}

function endCall(to: Translation, callId: string, details: JsonObject): void {
  const part = to.state.open.get(`call ${callId}`);
  if (part) to.close(part);
  const known = to.state.calls.get(callId);
  // A call that waited for approval is answered in the run that resumes it.
  const startId = known?.startId ?? to.add('tool_start', { ...known?.details, call_id: callId }).id;
  const call = { call_id: callId, tool_name: known?.details.tool_name ?? null };
  to.add(
    details.error ? 'tool_error' : 'tool_complete',
    { ...call, ...details },
    { parent: startId, agent: known?.agent },
  );
}

function startRun(to: Translation): void {
  const { input, threadId = null, parentRunId } = to.source;
  const { messages, ...others } = isObject(input) ? (input as JsonObject) : ({} as JsonObject);
  const details = {
    ...to.rest('input'),
    ...(isObject(input) && { messages: messagesOf(messages), input: others }),
  };
  const message = lastExchange(details.messages).question;
  const parent = parentRunId && parentRunId !== to.runId ? eventId(parentRunId as string, 0) : null;
  to.add(
    'agent_start',
    { ...(message && { message }), ...details },
    { agent: '', parent, threadId: threadId as string | null },
  );
}

function startSubagent(to: Translation): void {
  const { name, description, parentSubagentRunId = '', parentToolCallId } = to.source;
  const call = to.state.open.get(`call ${parentToolCallId}`);
  if (call) to.close(call);
  const around =
    to.state.calls.get(parentToolCallId as string)?.startId ??
    to.state.agents.get(parentSubagentRunId as string)?.startId;
  // Under the key "description", it would pass for what the user asked.
  const details = {
    ...to.rest('name', 'description'),
    ...(description && { agent_description: description }),
  };
  to.add('agent_start', details, { agentName: name as string, parent: around });
}

/** Ends the run or a sub-agent, and what is still open in it. */
function endAgent(to: Translation): void {
  const { source, state } = to;
  const agent = source.type.startsWith('RUN_') ? '' : to.agent;
  const failed = source.type.endsWith('_ERROR');
  const { interrupts } = state;
  const isInterrupted = !agent && !failed && interrupts.length > 0;
  const given = source.outcome ?? (isInterrupted ? { type: 'interrupt', interrupts: [...interrupts] } : null);
  const word = read(given, 'type') ?? given;
  const outcome = failed ? undefined : OUTCOMES.get(word);
  for (const part of openParts(to)) {
    if (!agent || agentOf(part) === agent)
      to.close(part, failed || outcome === 'cancelled' ? { outcome: 'cancelled' } : {});
  }
  // A run that succeeds leaves its unanswered calls to the front end, unless it lists which of them it leaves.
  const listed = read(source.outcome, 'pendingToolCallIds');
  const isLeft = (callId: string) => !agent && !failed && (!Array.isArray(listed) || listed.includes(callId));
  for (const [callId, call] of [...state.calls]) {
    const ending = outcome ?? (isLeft(callId) ? 'paused' : undefined);
    if (ending && call.startId && (!agent || call.agent === agent)) endCall(to, callId, { outcome: ending });
  }
  for (const usage of objectsIn(source.usage)) {
    const fields = USAGE_FIELDS.map(([name, field]) => [name, read(usage, field)]);
    to.add('model_response', Object.fromEntries(fields.filter(([, value]) => value !== null)), { agent });
  }
  const response =
    state.answers.get(agent) ?? (typeof source.result === 'string' ? source.result : undefined);
  const { type: _, ...aboutOutcome } = isObject(given) ? (given as JsonObject) : ({} as JsonObject);
  const ending: JsonObject = failed
    ? { success: false, error: source.message as string }
    : compact({ outcome });
  const details = {
    ...to.rest('message', 'outcome', 'usage'),
    ...aboutOutcome,
    ...(response && { response }),
    ...ending,
  };
  to.add('agent_complete', details, { agent });
}

/** Some producers tell the user's question, or a tool's result, only in a snapshot of the conversation. */
function takeSnapshot(to: Translation): void {
  const messages = messagesOf(to.source.messages);
  const { question } = lastExchange(messages);
  if (question && !to.state.hasTitle) to.add('message_received', { content: question });
  for (const { callId, result = null, error } of partsIn(messages, 'tool_result')) {
    if (to.state.calls.has(callId as string))
      endCall(to, callId as string, { result, ...(error && { error }) });
  }
  to.add('messages_snapshot', { messages });
}

function reason(to: Translation): void {
  const content = String(to.source.delta ?? '');
  to.add('reasoning_delta', { content }, { origin: { length: content.length } });
}

const RULES: Record<string, (to: Translation) => unknown> = {
  RUN_STARTED: startRun,
  RUN_FINISHED: endAgent,
  RUN_ERROR: endAgent,
  SUBAGENT_STARTED: startSubagent,
  SUBAGENT_FINISHED: endAgent,
  SUBAGENT_ERROR: endAgent,
  STEP_STARTED: (to) => to.add('operation_start', { operation: to.source.stepName as string }),
  STEP_FINISHED: (to) => to.add('operation_complete', { operation: to.source.stepName as string }),
  TEXT_MESSAGE_START: extendMessage,
  TEXT_MESSAGE_CONTENT: extendMessage,
  TEXT_MESSAGE_CHUNK: extendMessage,
  TEXT_MESSAGE_END: (to) => closePart(to, 'message'),
  TOOL_CALL_START: extendCall,
  TOOL_CALL_ARGS: extendCall,
  TOOL_CALL_CHUNK: extendCall,
  TOOL_CALL_END: (to) => closePart(to, 'call'),
  TOOL_CALL_RESULT: (to) =>
    endCall(to, to.source.toolCallId as string, { result: parsed(to.source.content ?? null) }),
  REASONING_MESSAGE_CONTENT: reason,
  REASONING_MESSAGE_CHUNK: reason,
  THINKING_TEXT_MESSAGE_CONTENT: reason,
  MESSAGES_SNAPSHOT: takeSnapshot,
  REPLAYED: (to) => to.add('replayed', {}, { origin: { shift: to.source.shift as number } }),
};

/** Gives at least one event for every AG-UI event. Throws, having given none, for a chunk that continues nothing. */
export function translate(to: Translation): void {
  const { type } = to.source;
  if (type === 'TEXT_MESSAGE_CHUNK') keyOf(to, 'message');
  if (type === 'TOOL_CALL_CHUNK') keyOf(to, 'call');
  closeChunks(to);
  // A run ends once, though some producers follow RUN_ERROR with RUN_FINISHED.
  const rule = to.state.hasEnded && /^RUN_(?:FINISHED|ERROR)$/.test(type) ? undefined : RULES[type];
  if (rule) rule(to);
  else to.passOn();
}
