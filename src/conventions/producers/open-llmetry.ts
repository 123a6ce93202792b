import type { JsonObject } from '../../core/json.js';
import type { TraceSpan } from '../traces/trace-span.js';
import { lookUp, nameOf, objectOf, parsed } from '../values.js';
import { contentOf } from './gen-ai-events.js';
import { callArguments, on, type Producer, type TraceKind } from './producer.js';

// Traceloop's OpenLLMetry. Its newer versions use the GenAI conventions for model calls. The older ones
// spread messages over numbered attributes, such as `gen_ai.prompt.0.content`.

const KINDS: Record<string, TraceKind> = { agent: 'agent', tool: 'tool' };
const REQUESTS: Record<string, TraceKind> = {
  chat: 'model',
  completion: 'model',
  embedding: 'model',
  rerank: 'model',
};

function spreadMessages(span: TraceSpan, key: string): JsonObject[] {
  return span
    .spread(key)
    .map(objectOf)
    .map((item) => ({ ...item, content: contentOf(item.content ?? item.user) }));
}

/** A tool's schema is JSON text, under a name that depends on the provider. */
function spreadTools(span: TraceSpan): JsonObject[] {
  const withSchema = (tool: JsonObject) =>
    Object.fromEntries(Object.entries(tool).map(([key, value]) => [key, parsed(value)]));
  return span.spread('llm.request.functions').map(objectOf).map(withSchema);
}

/** The name of the log record that an uploaded image is stored as. */
export const UPLOADED_IMAGE = 'gen_ai.traceloop.image';
const UPLOAD_URL = /^https?:\/\/[^/]*\/v2\/traces\/\w+\/spans\/\w+\/images\/([^/]+)$/;

/** The SDK uploads a prompt's images, and leaves in the message the address that Eventail gave each. */
function uploadedImage(span: TraceSpan, uri: string): string | null | undefined {
  const name = UPLOAD_URL.exec(uri)?.[1];
  if (!name) return undefined;
  const upload = span.events.findLast((each) => each.name === UPLOADED_IMAGE && each.fields.name === name);
  return nameOf(upload?.fields.uri) ?? null;
}

export const openLlmetry: Producer = {
  recognizes: (span) => span.uses('traceloop') || span.uses('llm') || span.uses('gen_ai'),
  knows: (span) => span.get('traceloop.span.kind') !== undefined,
  kind: (span) =>
    lookUp(KINDS, span.get('traceloop.span.kind')) ?? lookUp(REQUESTS, span.get('llm.request.type')),
  sources: {
    agent: [on('agent', 'traceloop.entity.name')],
    tool: ['traceloop.entity.name'],
    input: [
      (span) => (span.mayLackLatest ? undefined : spreadMessages(span, 'gen_ai.prompt')),
      'traceloop.entity.input',
    ],
    // The role of a completion is missing or "unknown" with some providers.
    output: [
      (span) => spreadMessages(span, 'gen_ai.completion').map((item) => ({ ...item, role: 'assistant' })),
      'traceloop.entity.output',
    ],
    arguments: [callArguments('traceloop.entity.input')],
    result: [on('tool', 'traceloop.entity.output')],
    settings: ['llm.', 'llm.request.', 'llm.chat.'].map((prefix) => (span) => span.under(prefix)),
    tools: [spreadTools],
    finishReason: ['llm.response.finish_reason', 'llm.response.stop_reason'],
    firstTokenMs: [
      (span) => span.msUntil(span.events.find(({ name }) => name === 'llm.content.completion.chunk')?.time),
    ],
  },
  partialInput: (span) => spreadMessages(span, 'gen_ai.prompt'),
  fileAt: uploadedImage,
  usage: { total: ['llm.usage.total_tokens'], reasoning: ['llm.usage.reasoning_tokens'] },
  metadata: (span) => span.under('traceloop.association.properties.'),
};
