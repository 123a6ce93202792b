import type { JsonObject, JsonValue } from '../../core/json.js';
import type { TraceSpan } from '../traces/trace-span.js';
import { providerUsage } from '../usage.js';
import { dig, listOf, lookUp, objectOf } from '../values.js';
import { checksUnder, inside, on, type Producer, seldomInside, type TraceKind } from './producer.js';

// Arize's OpenInference. Messages are spread over numbered attributes, and `input.value` has the raw request.

const KINDS: Record<string, TraceKind> = { agent: 'agent', tool: 'tool', llm: 'model', embedding: 'model' };

function asMessage(item: JsonValue): JsonObject {
  const message = objectOf(dig(item, 'message'));
  const contents = listOf(message.contents).map((part) => {
    const call = dig(part, 'tool_call');
    return call ? { type: 'tool_call', ...objectOf(call) } : objectOf(dig(part, 'message_content'));
  });
  const calls = listOf(message.tool_calls).map((call) => dig(call, 'tool_call') ?? null);
  const { function_call_name: name, function_call_arguments_json: given = null } = message;
  const content = contents.length > 0 ? contents : (message.content ?? null);
  return Object.assign({}, message, { content, tool_calls: name ? [{ name, arguments: given }] : calls });
}

function spreadMessages(span: TraceSpan, key: string): JsonObject[] {
  const messages: JsonObject[] = [];
  for (const message of span.spread(key).map(asMessage)) {
    // Each tool call of OpenAI's Responses API comes as a message of its own.
    const last = messages.at(-1);
    const continues = last?.role === 'assistant' && message.role === 'assistant' && !message.content;
    if (!continues) messages.push(message);
    else for (const call of listOf(message.tool_calls)) listOf(last.tool_calls).push(call);
  }
  return messages;
}

export const openInference: Producer = {
  recognizes: (span) =>
    ['openinference', 'llm', 'input', 'output', 'tool', 'agent'].some((word) => span.uses(word)),
  knows: (span) => span.uses('openinference'),
  kind: (span) => lookUp(KINDS, span.get('openinference.span.kind') ?? (span.get('llm.model_name') && 'llm')),
  isInternal: checksUnder('openinference.span.kind'),
  sources: {
    agent: ['agent.name'],
    tool: ['tool.name'],
    callId: ['tool_call.id', 'tool.id'],
    model: [
      'llm.request.model_name',
      'llm.model_name',
      'embedding.model_name',
      inside('llm.invocation_parameters', 'model'),
    ],
    responseModel: ['llm.response.model_name'],
    responseId: [inside('output.value', 'id')],
    provider: ['llm.provider', 'llm.system'],
    tier: [inside('output.value', 'service_tier')],
    askedTier: [seldomInside('llm.invocation_parameters', 'service_tier')],
    tags: ['tag.tags'],
    // Some instrumentors have the system prompt only among the spread messages.
    system: [
      (span) =>
        span.get('llm.input_messages.0.message.role') === 'system'
          ? span.get('llm.input_messages.0.message.content')
          : undefined,
    ],
    input: [
      (span) => (span.mayLackLatest ? undefined : spreadMessages(span, 'llm.input_messages')),
      'input.value',
      on('model', 'llm.prompts'),
    ],
    output: [(span) => spreadMessages(span, 'llm.output_messages'), 'output.value'],
    arguments: ['input.value', 'tool_call.function.arguments'],
    result: ['output.value'],
    settings: ['llm.invocation_parameters', 'embedding.invocation_parameters'],
    tools: [(span) => span.spread('llm.tools').map((item) => dig(item, 'tool', 'json_schema') ?? item)],
    finishReason: ['llm.finish_reason'],
    firstTokenMs: [
      (span) => span.msUntil(span.events.find(({ name }) => name === 'First Token Stream Event')?.time),
    ],
  },
  recorded: { input: ['input.value'], output: ['output.value'] },
  partialInput: (span) => spreadMessages(span, 'llm.input_messages'),
  usage: {
    input: ['llm.token_count.prompt'],
    output: ['llm.token_count.completion'],
    total: ['llm.token_count.total'],
    cost: ['llm.cost.total'],
    cachedInput: ['llm.token_count.prompt_details.cache_read'],
    cacheWrite: ['llm.token_count.prompt_details.cache_write'],
    reasoning: ['llm.token_count.completion_details.reasoning'],
    audioInput: ['llm.token_count.prompt_details.audio'],
    audioOutput: ['llm.token_count.completion_details.audio'],
  },
  responseUsage: (span) =>
    providerUsage(
      dig(span.json('output.value'), 'usage') ?? dig(span.json('output.value'), 'usage_metadata'),
    ),
  metadata: (span) => ({ ...objectOf(span.json('metadata')), ...span.under('metadata.') }),
};
