import type { TraceSpan } from '../traces/trace-span.js';
import { providerUsage } from '../usage.js';
import { amountOf, dig, listOf, nameOf, objectOf, type Value } from '../values.js';
import { inside, type Producer, type TraceKind } from './producer.js';

// LiteLLM's library and proxy. It uses the GenAI conventions, with its own function's name for the operation.

function kind(span: TraceSpan): TraceKind | undefined {
  // This span repeats the request and the response as the provider has them.
  if (span.name === 'raw_gen_ai_request') return 'operation';
  const type = nameOf(span.get('llm.request.type'));
  if (type?.includes('mcp')) return type.startsWith('call') ? 'tool' : 'operation';
  return type && span.get('gen_ai.request.model') ? 'model' : undefined;
}

/** Its messages lack the tool calls, which it numbers as if each were a completion. */
function reply(span: TraceSpan): Value {
  const calls = span.spread('gen_ai.completion').flatMap((item) => dig(item, 'function_call') ?? []);
  if (calls.length === 0) return undefined;
  const parts = listOf(dig(span.json('gen_ai.output.messages'), 0, 'parts'));
  return { role: 'assistant', content: span.get('gen_ai.completion.0.content') ?? parts, tool_calls: calls };
}

export const liteLlm: Producer = {
  recognizes: (span) =>
    span.scope === 'litellm' ||
    span.get('hidden_params') !== undefined ||
    span.get('gen_ai.framework') === 'litellm',
  kind,
  sources: {
    user: ['metadata.user_api_key_end_user_id', 'llm.user'],
    tool: [inside('metadata.mcp_tool_call_metadata', 'name')],
    tags: [inside('metadata.requester_metadata', 'tags')],
    output: [reply],
    arguments: [inside('metadata.mcp_tool_call_metadata', 'arguments')],
  },
  responseUsage: (span) => ({
    ...providerUsage(span.json('metadata.usage_object')),
    // This is 0 for a model whose price it does not know.
    cost: amountOf(dig(span.json('hidden_params'), 'response_cost')) || undefined,
  }),
  metadata: (span) => objectOf(span.json('metadata.requester_metadata')),
  // Of what it knows of the caller's key, the names of the key and its team are kept. Hashes and addresses are not.
  plumbing:
    /^(?:user_api_key_(?!alias$|team_alias$|team_id$)|requester_|user_agent$|applied_guardrails$|cold_storage_|usage_object$)|_metadata$/,
};
