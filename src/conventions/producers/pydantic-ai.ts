import { PAUSED } from '../failures/outcome.js';
import { findMessages, INPUT } from '../messages/find-messages.js';
import type { Message, Part } from '../messages/message.js';
import type { SpanEvent, TraceSpan } from '../traces/trace-span.js';
import { amountOf, dig, listOf, nameOf, objectOf, parsed, type Value } from '../values.js';
import { eventInput, eventOutput } from './gen-ai-events.js';
import { inside, on, type Producer } from './producer.js';

// Pydantic AI. It uses the GenAI conventions; these are its additions, and the names of its earlier versions.

/** Its first version keeps the GenAI events in one attribute. */
function listedEvents(span: TraceSpan): SpanEvent[] {
  const items = listOf(span.json('events')).map(objectOf);
  return items.map((fields) => ({ name: nameOf(fields['event.name']) ?? '', time: undefined, fields }));
}

/** How every retry prompt ends, with which an output validator or a failed parse asks the model again. */
const RETRY = '\n\nFix the errors and try again.';
/** The result of the tool call by which a model gives a structured answer. It ends a run. */
const ANSWER_TAKEN = 'Final result processed.';

const isRetry = (part: Part) => part.type === 'text' && part.text.endsWith(RETRY);
const isResult = (part: Part) => part.type === 'tool_result';

/** The whole conversation, which an agent's span has. */
function conversation(span: TraceSpan): Message[] {
  return findMessages(span.json('pydantic_ai.all_messages') ?? span.json('all_messages_events') ?? [], INPUT);
}

/**
 * An agent's input is the conversation up to the user's last prompt. Pydantic AI writes two more things as the
 * user's: retry prompts, and the `content` that a tool returns beside its result. Neither is a prompt.
 */
function prompted(span: TraceSpan): Value {
  // The index counts the requests and responses that the run was given as its history.
  const earlierResponses = Math.ceil((amountOf(span.get('pydantic_ai.new_message_index')) ?? 0) / 2);
  const input: Message[] = [];
  let [length, responses] = [0, 0];
  // Since the last response: whether a tool has returned, and whether that ended a run.
  let [returned, ended] = [false, false];
  for (const { role, parts } of conversation(span)) {
    if (role === 'assistant') [responses, returned, ended] = [responses + 1, false, false];
    returned ||= parts.some(isResult);
    ended ||= parts.some((part) => isResult(part) && part.result === ANSWER_TAKEN);
    // A run may begin with results too: those that ended the run before it, or those of deferred tools.
    const isToolContent = returned && !ended && responses > earlierResponses;
    const kept = parts.filter(
      (part) => role !== 'user' || isResult(part) || !(isToolContent || isRetry(part)),
    );
    // The answer that a retry prompt follows was refused.
    if (role === 'user' && parts.some(isRetry) && input.at(-1)?.role === 'assistant') input.pop();
    if (kept.length > 0) input.push({ role, parts: kept });
    if (role === 'user' && !kept.every(isResult)) length = input.length;
  }
  return input.slice(0, length) as unknown as Value;
}

/** Whether a run's result is `DeferredToolRequests`: calls that wait for approval, or for another program to run them. */
function resultIsDeferred(span: TraceSpan): boolean {
  const result = parsed(span.get('final_result'));
  const waiting = [...listOf(dig(result, 'approvals')), ...listOf(dig(result, 'calls'))];
  return waiting.length > 0 && waiting.every((call) => dig(call, 'part_kind') === 'tool-call');
}

/** A tool with `requires_approval` gets no span. Without content there is no result either, only a call that nothing answers. */
function waitsForTools(span: TraceSpan): boolean {
  if (span.get('final_result') !== undefined) return resultIsDeferred(span);
  const messages = conversation(span);
  const last = messages.findLastIndex(({ role }) => role === 'assistant');
  const parts = messages.slice(Math.max(last, 0)).flatMap((message) => message.parts);
  return parts.filter(({ type }) => type === 'tool_call').length > parts.filter(isResult).length;
}

function answer(span: TraceSpan): Value {
  return resultIsDeferred(span)
    ? undefined
    : { role: 'assistant', content: span.get('final_result') ?? null };
}

const details = (...names: string[]) => names.map((name) => `gen_ai.usage.details.${name}`);

export const pydanticAi: Producer = {
  recognizes: (span) =>
    span.scope === 'pydantic-ai' ||
    ['pydantic_ai', 'logfire', 'operation'].some((word) => span.uses(word)) ||
    ['final_result', 'tool_arguments'].some((key) => span.get(key) !== undefined),
  knows: (span) => span.scope === 'pydantic-ai',
  kind: (span) => (span.name === 'agent run' && span.get('agent_name') ? 'agent' : undefined),
  sources: {
    agent: [on('agent', 'agent_name')],
    input: [prompted, (span) => eventInput(listedEvents(span))],
    output: [answer, (span) => eventOutput(listedEvents(span))],
    arguments: ['tool_arguments'],
    result: ['tool_response'],
    tools: ['gen_ai.tool.definitions', inside('model_request_parameters', 'function_tools')],
  },
  usage: {
    cost: ['operation.cost'],
    cachedInput: details('cache_read_tokens', 'cache_read_input_tokens', 'cached_tokens'),
    cacheWrite: details('cache_write_tokens', 'cache_creation_input_tokens'),
    reasoning: details('reasoning_tokens', 'thoughts_tokens'),
    audioInput: details('input_audio_tokens', 'audio_prompt_tokens'),
    cachedAudioInput: details('cache_audio_read_tokens', 'audio_cache_tokens'),
    audioOutput: details('output_audio_tokens', 'audio_candidates_tokens'),
  },
  // An agent that is handed its caller's usage reports the caller's tokens as well as its own.
  correctUsage: (usage, span, kind) => (kind === 'agent' && span.scope === 'pydantic-ai' ? {} : usage),
  outcome: (span) => (span.get('pydantic_ai.tool.deferral.name') || waitsForTools(span) ? PAUSED : undefined),
  metadata: (span) => objectOf(span.json('metadata')),
};
