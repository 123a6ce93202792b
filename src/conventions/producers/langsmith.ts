import { providerUsage } from '../usage.js';
import { dig, lookUp } from '../values.js';
import { wholeText } from './gen-ai.js';
import { on, type Producer, type TraceKind } from './producer.js';

// LangSmith's OpenTelemetry exporter. It uses the GenAI attributes, but its operation names mislead: a prompt
// template is "chat", and a retriever "embeddings". Its `langsmith.trace.session_id` is a project, not a thread.

const KINDS: Record<string, TraceKind> = {
  llm: 'model',
  embedding: 'model',
  tool: 'tool',
  chain: 'operation',
  prompt: 'operation',
  parser: 'operation',
  retriever: 'operation',
};

export const langSmith: Producer = {
  recognizes: (span) => span.uses('langsmith'),
  kind: (span) => lookUp(KINDS, span.get('langsmith.span.kind')),
  sources: {
    model: ['gen_ai.request.model', 'langsmith.metadata.ls_model_name'],
    tags: ['langsmith.span.tags'],
    // A function's return value that is no object is wrapped in one.
    result: [on('tool', (span) => dig(wholeText(span, 'gen_ai.completion'), 'outputs'))],
  },
  recorded: {
    input: [(span) => wholeText(span, 'gen_ai.prompt')],
    output: [(span) => wholeText(span, 'gen_ai.completion')],
  },
  responseUsage: (span) => {
    const outputs = wholeText(span, 'gen_ai.completion');
    return providerUsage(
      span.json('langsmith.usage_metadata') ?? dig(outputs, 'usage_metadata') ?? dig(outputs, 'usage'),
    );
  },
  // Any step that passes a model's message on is given that message's tokens again. An imported root has its trace's sums.
  correctUsage: (usage, span, kind) =>
    kind === 'model' ? usage : providerUsage(span.json('langsmith.trace.usage')),
  metadata: (span) => span.under('langsmith.metadata.'),
  plumbing: /^(?:ls_|revision_id$)/,
};
