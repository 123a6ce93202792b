import type { TraceSpan } from '../traces/trace-span.js';
import { dig, objectOf, type Value } from '../values.js';
import { on, type Producer } from './producer.js';

// OpenRouter's Broadcast. It uses the GenAI conventions, and names the model's maker as the provider.

function reply(span: TraceSpan): Value {
  const given = span.json('gen_ai.completion');
  const content = dig(given, 'completion');
  return content === undefined ? undefined : { ...objectOf(given), role: 'assistant', content };
}

export const openRouter: Producer = {
  recognizes: (span) =>
    span.scope === 'openrouter' ||
    (span.uses('trace') && span.keys.some((key) => key.startsWith('trace.metadata.openrouter.'))),
  // A generation holds a span for each provider that was tried.
  kind: (span) => (span.get('span.type') === 'span' ? 'operation' : undefined),
  sources: {
    provider: [on('model', () => 'openrouter')],
    tags: ['trace.tags'],
    output: [reply],
  },
  metadata: (span) => span.under('trace.metadata.'),
  plumbing: /^openrouter\./,
};
