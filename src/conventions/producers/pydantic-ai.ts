import { PAUSED } from '../failures/outcome.js';
import type { SpanEvent, TraceSpan } from '../traces/trace-span.js';
import { dig, listOf, nameOf, objectOf, type Value } from '../values.js';
import { eventInput, eventOutput } from './gen-ai-events.js';
import { inside, on, type Producer } from './producer.js';

// Pydantic AI. It uses the GenAI conventions; these are its additions, and the names of its earlier versions.

/** Its first version keeps the GenAI events in one attribute. */
function listedEvents(span: TraceSpan): SpanEvent[] {
  const items = listOf(span.json('events')).map(objectOf);
  return items.map((fields) => ({ name: nameOf(fields['event.name']) ?? '', time: undefined, fields }));
}

/** An agent's span has the whole conversation. Its input is that up to the user's last prompt. */
function prompted(span: TraceSpan): Value {
  const messages = listOf(span.json('pydantic_ai.all_messages') ?? span.json('all_messages_events'));
  const isResult = (message: Value) =>
    listOf(dig(message, 'parts')).every((part) => dig(part, 'type') === 'tool_call_response');
  const last = messages.findLastIndex(
    (message) => dig(message, 'role') === 'user' && (!dig(message, 'parts') || !isResult(message)),
  );
  return messages.slice(0, last + 1);
}

const details = (...names: string[]) => names.map((name) => `gen_ai.usage.details.${name}`);

export const pydanticAi: Producer = {
  recognizes: (span) =>
    span.scope === 'pydantic-ai' ||
    ['pydantic_ai', 'logfire', 'operation'].some((word) => span.uses(word)) ||
    ['final_result', 'tool_arguments'].some((key) => span.get(key) !== undefined),
  kind: (span) => (span.name === 'agent run' && span.get('agent_name') ? 'agent' : undefined),
  sources: {
    agent: [on('agent', 'agent_name')],
    input: [prompted, (span) => eventInput(listedEvents(span))],
    output: [
      (span) => ({ role: 'assistant', content: span.get('final_result') ?? null }),
      (span) => eventOutput(listedEvents(span)),
    ],
    arguments: ['tool_arguments'],
    result: ['tool_response'],
    tools: ['gen_ai.tool.definitions', inside('model_request_parameters', 'function_tools')],
  },
  usage: {
    cost: ['operation.cost'],
    cachedInput: details('cache_read_tokens', 'cache_read_input_tokens', 'cached_tokens'),
    cacheWrite: details('cache_write_tokens', 'cache_creation_input_tokens'),
    reasoning: details('reasoning_tokens', 'thoughts_tokens'),
  },
  // An agent that is handed its caller's usage reports the caller's tokens as well as its own.
  correctUsage: (usage, span, kind) => (kind === 'agent' && span.scope === 'pydantic-ai' ? {} : usage),
  outcome: (span) => (span.get('pydantic_ai.tool.deferral.name') ? PAUSED : undefined),
  metadata: (span) => objectOf(span.json('metadata')),
};
