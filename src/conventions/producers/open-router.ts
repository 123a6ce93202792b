import type { TraceSpan } from '../traces/trace-span.js';
import { dig, nameOf, objectOf, type Value } from '../values.js';
import { on, type Producer } from './producer.js';

// OpenRouter's Broadcast. It uses the GenAI conventions, and names the model's maker as the provider.

function reply(span: TraceSpan): Value {
  const given = span.json('gen_ai.completion');
  const content = dig(given, 'completion');
  return content === undefined ? undefined : { ...objectOf(given), role: 'assistant', content };
}

/** A generation holds a span for each provider that was tried, and one for the answer. They all say `chat`. */
function isStep(span: TraceSpan): boolean {
  const id = nameOf(span.get('gen_ai.response.id')) ?? '';
  return span.get('span.type') === 'span' || /:(?:attempt-\d+|generation)$/.test(id);
}

export const openRouter: Producer = {
  recognizes: (span) =>
    span.scope === 'openrouter' ||
    span.resource['openrouter.trace.id'] !== undefined ||
    (span.uses('trace') && span.keys.some((key) => key.startsWith('trace.metadata.openrouter.'))),
  kind: (span) => (isStep(span) ? 'operation' : undefined),
  sources: {
    provider: [on('model', () => 'openrouter')],
    tags: ['trace.tags'],
    output: [reply],
    firstTokenMs: ['trace.metadata.openrouter.first_token_ms'],
  },
  metadata: (span) => span.under('trace.metadata.'),
  plumbing: /^openrouter\./,
};
