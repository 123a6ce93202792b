import { PAUSED } from '../failures/outcome.js';
import type { TraceSpan } from '../traces/trace-span.js';
import { providerUsage, type Usage } from '../usage.js';
import { dig, lookUp, nameOf, type Value } from '../values.js';
import { inside, on, type Producer, type TraceKind } from './producer.js';

// Google's Genkit, for JavaScript, Go and Python. Each action is a span, with its input and output as JSON text.

const KINDS: Record<string, TraceKind> = {
  flow: 'agent',
  agent: 'agent',
  model: 'model',
  embedder: 'model',
  tool: 'tool',
  'tool.v2': 'tool',
};

const [NAME, INPUT, OUTPUT] = ['genkit:name', 'genkit:input', 'genkit:output'];

/** A model's action is named for its plugin and its model, as in `googleai/gemini-2.5-flash`. */
function inName(part: 1 | 2): (span: TraceSpan) => Value {
  return (span) => /^(?:([^/]+)\/)?(.+)$/s.exec(nameOf(span.get(NAME)) ?? '')?.[part];
}

/** The provider's own response. */
function raw(span: TraceSpan, key: string): Value {
  return dig(span.json(OUTPUT), 'raw', key) ?? dig(span.json(OUTPUT), 'custom', key);
}

/** Some plugins leave the cached and reasoning tokens in the provider's response. */
function usageOf(span: TraceSpan): Usage {
  const own = providerUsage(dig(span.json(OUTPUT), 'usage'));
  return { ...own, ...providerUsage(raw(span, 'usage') ?? raw(span, 'usageMetadata')) };
}

export const genkit: Producer = {
  recognizes: (span) => span.get('genkit:type') !== undefined,
  kind: (span) =>
    lookUp(KINDS, span.get('genkit:metadata:subtype') ?? span.get('genkit:type')) ?? 'operation',
  // A flow is any function, so its model calls may as well check or take notes. What it says is its own output.
  isInternal: (span, kind) => kind === 'model' || span.get('genkit:metadata:subtype') === 'evaluator',
  sources: {
    agent: [on('agent', NAME)],
    thread: ['genkit:sessionId', 'genkit:metadata:agent:sessionId'],
    tool: [NAME],
    model: [inName(2)],
    provider: [inName(1)],
    responseModel: [(span) => raw(span, 'model')],
    responseId: [(span) => raw(span, 'id')],
    tier: [(span) => raw(span, 'service_tier')],
    input: [INPUT],
    output: [OUTPUT],
    arguments: [INPUT],
    result: [on('tool', OUTPUT)],
    finishReason: [inside(OUTPUT, 'finishReason')],
  },
  responseUsage: usageOf,
  outcome: (span) => {
    const isInterrupted = dig(span.json(OUTPUT), 'finishReason') === 'interrupted';
    if (isInterrupted || span.get('genkit:metadata:interrupt') !== undefined) return PAUSED;
    return span.get('genkit:state') === 'error' ? { is: 'failed', message: null } : undefined;
  },
};
