import type { JsonObject, JsonValue } from '../../core/json.js';
import type { SpanEvent, TraceSpan } from '../traces/trace-span.js';
import { amountOf, dig, listOf, lookUp, objectOf, opensLikeJson, parsed, type Value } from '../values.js';
import type { Producer, Source, TraceKind } from './producer.js';

// OpenTelemetry's conventions for generative AI, with the names of their earlier versions.
// Content is in attributes, in span events or in log records; the last two are read alike.

const KINDS: Record<string, TraceKind> = {
  invoke_agent: 'agent',
  execute_tool: 'tool',
  chat: 'model',
  text_completion: 'model',
  generate_content: 'model',
  embeddings: 'model',
};

function kind(span: TraceSpan): TraceKind | undefined {
  const operation = span.get('gen_ai.operation.name');
  if (operation !== undefined) return lookUp(KINDS, operation);
  if (span.get('gen_ai.tool.name')) return 'tool';
  return span.get('gen_ai.request.model') && !span.get('gen_ai.agent.name') ? 'model' : undefined;
}

/** A span event can hold a list of parts only as JSON text. A user's own JSON stays text. */
function contentOf(given: Value): JsonValue {
  const content =
    typeof given === 'string' && given.startsWith('[') && opensLikeJson(given) ? parsed(given) : given;
  return typeof dig(content, 0) === 'object' ? (content as JsonValue) : (given ?? null);
}

function fieldsOf({ fields }: SpanEvent): JsonObject {
  return { ...fields, ...objectOf(parsed(fields['gen_ai.event.content'])) };
}

function asMessage(fields: JsonObject, role: string): JsonObject {
  return {
    ...fields,
    role,
    content: contentOf(fields.content),
    tool_calls: parsed(fields.tool_calls) ?? null,
  };
}

/** The messages that came as one event each, such as `gen_ai.user.message`. */
export function eventInput(events: SpanEvent[]): JsonObject[] {
  return events.flatMap((event) => {
    const role = /^gen_ai\.(system|user|assistant|tool)\.message$/.exec(event.name)?.[1];
    return role ? [asMessage(fieldsOf(event), role)] : [];
  });
}

export function eventOutput(events: SpanEvent[]): JsonObject[] {
  const choices = events.filter(({ name }) => name === 'gen_ai.choice').map(fieldsOf);
  return choices
    .filter((choice) => !choice.index)
    .map(({ message, ...rest }) => {
      const fields = typeof message === 'string' ? { content: message } : objectOf(message ?? rest);
      return asMessage(fields, 'assistant');
    });
}

/** The same attribute on the span, or on one of its events. */
function anywhere(key: string): Source[] {
  return [key, (span) => parsed(span.events.findLast(({ fields }) => fields[key] != null)?.fields[key])];
}

/** A tool's span may hold its call and its result as messages. */
function firstPart(key: string, field: string): Source {
  return (span) => {
    const messages = span.events.findLast(({ fields }) => fields[key] != null)?.fields[key] ?? span.get(key);
    return dig(listOf(parsed(messages))[0], 'parts', 0, field);
  };
}

function seconds(key: string): Source {
  return (span) => (amountOf(span.get(key)) ?? Number.NaN) * 1000;
}

const usage = (...names: string[]) => names.map((name) => `gen_ai.usage.${name}`);

export const genAi: Producer = {
  recognizes: (span) => span.uses('gen_ai') || span.events.length > 0,
  kind,
  sources: {
    agent: ['gen_ai.agent.name'],
    thread: ['gen_ai.conversation.id'],
    tool: ['gen_ai.tool.name'],
    callId: ['gen_ai.tool.call.id'],
    model: ['gen_ai.request.model'],
    responseModel: ['gen_ai.response.model'],
    responseId: ['gen_ai.response.id'],
    provider: ['gen_ai.provider.name', 'gen_ai.system'],
    system: anywhere('gen_ai.system_instructions'),
    input: [
      ...anywhere('gen_ai.input.messages'),
      (span) => eventInput(span.events),
      ...anywhere('gen_ai.prompt'),
    ],
    output: [
      ...anywhere('gen_ai.output.messages'),
      (span) => eventOutput(span.events),
      ...anywhere('gen_ai.completion'),
    ],
    arguments: [
      'gen_ai.tool.call.arguments',
      (span, spanKind) => (spanKind === 'tool' ? parsed(eventInput(span.events)[0]?.content) : undefined),
      firstPart('gen_ai.input.messages', 'arguments'),
    ],
    result: [
      'gen_ai.tool.call.result',
      (span, spanKind) => (spanKind === 'tool' ? eventOutput(span.events)[0]?.content : undefined),
      (span, spanKind) =>
        spanKind === 'tool'
          ? (firstPart('gen_ai.output.messages', 'response') as CallableFunction)(span)
          : undefined,
    ],
    firstTokenMs: [
      seconds('gen_ai.response.time_to_first_chunk'),
      seconds('gen_ai.client.operation.time_to_first_chunk'),
    ],
  },
  usage: {
    input: usage('input_tokens', 'prompt_tokens'),
    output: usage('output_tokens', 'completion_tokens'),
    total: usage('total_tokens'),
    cost: usage('cost'),
    cachedInput: usage(
      'cache_read.input_tokens',
      'cache_read_input_tokens',
      'cached_input_tokens',
      'input_tokens.cached',
    ),
    cacheWrite: usage(
      'cache_creation.input_tokens',
      'cache_write.input_tokens',
      'cache_creation_input_tokens',
      'cache_write_input_tokens',
    ),
    reasoning: usage('reasoning.output_tokens', 'reasoning_tokens'),
  },
};
