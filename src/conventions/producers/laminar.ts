import type { TraceSpan } from '../traces/trace-span.js';
import { dig, lookUp, type Value } from '../values.js';
import { checksUnder, on, type Producer, type TraceKind } from './producer.js';

// Laminar's SDKs. Model calls use the GenAI conventions, and an observed function has its arguments and its result.

const KINDS: Record<string, TraceKind> = { llm: 'model', tool: 'tool' };
const ASSOCIATED = 'lmnr.association.properties.';

/** In JavaScript, a function's input is the list of its arguments. The first is its request. */
function firstArgument(span: TraceSpan): Value {
  const given = span.json('lmnr.span.input');
  return Array.isArray(given) && !dig(given, 0, 'role') ? given[0] : given;
}

export const laminar: Producer = {
  recognizes: (span) => span.uses('lmnr'),
  // It adds its attributes to the spans of every other library too.
  knows: (span) => span.scope === 'lmnr.tracer',
  kind: (span) => lookUp(KINDS, span.get('lmnr.span.type')),
  isInternal: checksUnder('lmnr.span.type'),
  sources: {
    thread: [`${ASSOCIATED}session_id`],
    user: [`${ASSOCIATED}user_id`],
    tags: [`${ASSOCIATED}tags`],
    input: [firstArgument],
    output: ['lmnr.span.output'],
    arguments: ['lmnr.span.input'],
    result: [on('tool', 'lmnr.span.output')],
  },
  metadata: (span) => span.under(`${ASSOCIATED}metadata.`),
};
