import { CANCELLED, PAUSED } from '../failures/outcome.js';
import type { TraceSpan } from '../traces/trace-span.js';
import { providerUsage, type Usage } from '../usage.js';
import { dig, listOf, lookUp, nameOf, objectOf } from '../values.js';
import { on, type Producer, type TraceKind } from './producer.js';

// Vercel's AI SDK. Versions 5 and 6 use `ai.*` attributes. Version 7 uses the GenAI conventions, under the scope "gen_ai".

/** By the last word of an operation's id, such as `ai.generateText.doGenerate`. */
const KINDS: Record<string, TraceKind> = {
  generatetext: 'agent',
  streamtext: 'agent',
  generateobject: 'agent',
  streamobject: 'agent',
  toolcall: 'tool',
  dogenerate: 'model',
  dostream: 'model',
  doembed: 'model',
  dorerank: 'model',
  embed: 'operation',
  embedmany: 'operation',
  rerank: 'operation',
};

function kind(span: TraceSpan): TraceKind | undefined {
  // Version 7 puts a span around an embedding's requests that differs from theirs only in having no tokens.
  const embeds = span.scope === 'gen_ai' && span.get('gen_ai.operation.name') === 'embeddings';
  if (embeds && span.get('gen_ai.usage.input_tokens') === undefined) return 'operation';
  return lookUp(KINDS, nameOf(span.get('ai.operationId'))?.split('.').at(-1));
}

function response(span: TraceSpan) {
  const content = span.get('ai.response.text') ?? span.get('ai.response.object') ?? null;
  const reasoning = span.get('ai.response.reasoning') ?? null;
  return { role: 'assistant', content, reasoning, toolCalls: span.json('ai.response.toolCalls') ?? null };
}

/** On an abort, version 7 ends its spans with no status, and without what it records of finished work. */
function wasAborted(span: TraceSpan, kind: TraceKind): boolean {
  if (span.scope !== 'gen_ai' || span.otel.dropped_attributes_count) return false;
  const lacks = (...keys: string[]) => keys.every((key) => span.get(`gen_ai.${key}`) === undefined);
  if (kind === 'tool') return !lacks('tool.type') && lacks('execute_tool.duration', 'tool.call.result');
  const generates = kind === 'agent' || span.get('gen_ai.operation.name') === 'chat';
  return (
    generates &&
    !lacks('provider.name') &&
    lacks('response.finish_reasons', 'usage.input_tokens', 'output.messages')
  );
}

/** A call that needs approval ends the agent, with a request that nothing in its output answers. */
function awaitsApproval(span: TraceSpan): boolean {
  const parts = listOf(span.json('gen_ai.output.messages')).flatMap((message) =>
    listOf(dig(message, 'parts')),
  );
  const count = (type: string) => parts.filter((part) => dig(part, 'type') === type).length;
  return count('tool_approval_request') > count('tool_approval_response');
}

/** Version 5 passes on Anthropic's input tokens, which leave out the cache. Anthropic's own usage has all the figures. */
function withAnthropicUsage(usage: Usage, span: TraceSpan, kind: TraceKind): Usage {
  const given =
    kind === 'model' ? dig(span.json('ai.response.providerMetadata'), 'anthropic', 'usage') : undefined;
  if (given === undefined) return usage;
  const { input, cachedInput, cacheWrite } = providerUsage(given);
  return input === undefined ? usage : { ...usage, input, cachedInput, cacheWrite };
}

/** A provider's own usage, which the SDK keeps under the provider's name. Only that has the parts with rates of their own. */
function ratedParts(span: TraceSpan): Usage {
  const [own] = Object.values(objectOf(span.json('ai.response.providerMetadata')));
  if (own === undefined) return {};
  const { input, output, total, ...parts } = providerUsage(dig(own, 'usage') ?? dig(own, 'usageMetadata'));
  return { ...parts, tier: parts.tier ?? nameOf(dig(own, 'serviceTier')) };
}

const usage = (...names: string[]) => names.map((name) => `ai.usage.${name}`);

export const aiSdk: Producer = {
  recognizes: (span) => span.uses('ai') || span.scope === 'gen_ai',
  knows: (span) => span.scope === 'gen_ai' || span.get('ai.operationId') !== undefined,
  kind,
  streams: (span) => /^ai\.stream/.test(nameOf(span.get('ai.operationId')) ?? ''),
  sources: {
    agent: ['gen_ai.agent.name', on('agent', 'ai.telemetry.functionId')],
    tool: ['ai.toolCall.name'],
    callId: ['ai.toolCall.id'],
    model: ['ai.model.id'],
    responseModel: ['ai.response.model'],
    responseId: ['ai.response.id'],
    provider: ['ai.model.provider'],
    input: ['ai.prompt.messages', 'ai.prompt'],
    output: [response],
    arguments: ['ai.toolCall.args'],
    result: ['ai.toolCall.result'],
    settings: [
      (span) => span.under('ai.settings.'),
      (span) => ({ tool_choice: span.get('ai.prompt.toolChoice') ?? null }),
    ],
    tools: ['ai.prompt.tools'],
    tags: ['ai.telemetry.metadata.tags'],
    finishReason: ['ai.response.finishReason'],
    firstTokenMs: ['ai.response.msToFirstChunk', 'ai.stream.msToFirstChunk'],
  },
  usage: {
    input: usage('inputTokens', 'promptTokens', 'tokens'),
    output: usage('outputTokens', 'completionTokens'),
    total: usage('totalTokens'),
    cachedInput: usage('inputTokenDetails.cacheReadTokens', 'cachedInputTokens'),
    cacheWrite: usage('inputTokenDetails.cacheWriteTokens'),
    reasoning: usage('outputTokenDetails.reasoningTokens', 'reasoningTokens'),
  },
  responseUsage: ratedParts,
  correctUsage: withAnthropicUsage,
  outcome: (span, kind) => {
    if (wasAborted(span, kind)) return CANCELLED;
    return kind === 'agent' && awaitsApproval(span) ? PAUSED : undefined;
  },
  metadata: (span) => ({ ...span.under('ai.settings.context.'), ...span.under('ai.telemetry.metadata.') }),
};
