import { CANCELLED } from '../failures/outcome.js';
import type { TraceSpan } from '../traces/trace-span.js';
import { lookUp, nameOf } from '../values.js';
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

function response(span: TraceSpan) {
  const content = span.get('ai.response.text') ?? span.get('ai.response.object') ?? null;
  const reasoning = span.get('ai.response.reasoning') ?? null;
  return { role: 'assistant', content, reasoning, toolCalls: span.json('ai.response.toolCalls') ?? null };
}

/** On an abort, version 7 ends its spans with no status. Only a call that finished has a finish reason. */
function wasAborted(span: TraceSpan): boolean {
  const operation = span.get('gen_ai.operation.name');
  if (span.scope !== 'gen_ai' || (operation !== 'invoke_agent' && operation !== 'chat')) return false;
  return !span.get('gen_ai.response.finish_reasons') && !span.otel.dropped_attributes_count;
}

const usage = (...names: string[]) => names.map((name) => `ai.usage.${name}`);

export const aiSdk: Producer = {
  recognizes: (span) => span.uses('ai') || span.scope === 'gen_ai',
  kind: (span) => lookUp(KINDS, nameOf(span.get('ai.operationId'))?.split('.').at(-1)),
  sources: {
    agent: [on('agent', 'ai.telemetry.functionId')],
    tool: ['ai.toolCall.name'],
    callId: ['ai.toolCall.id'],
    model: ['ai.model.id'],
    responseModel: ['ai.response.model'],
    responseId: ['ai.response.id'],
    provider: ['ai.model.provider'],
    input: ['ai.prompt.messages', 'ai.prompt'],
    output: [response],
    arguments: ['ai.toolCall.args', 'ai.toolCall.input'],
    result: ['ai.toolCall.result', 'ai.toolCall.output'],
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
  outcome: (span) => (wasAborted(span) ? CANCELLED : undefined),
  metadata: (span) => ({ ...span.under('ai.settings.context.'), ...span.under('ai.telemetry.metadata.') }),
};
