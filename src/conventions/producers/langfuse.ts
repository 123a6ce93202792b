import { outcomeOfException } from '../failures/outcome.js';
import type { TraceSpan } from '../traces/trace-span.js';
import { providerUsage, type Usage } from '../usage.js';
import { amountOf, lookUp, nameOf, objectOf, type Value } from '../values.js';
import {
  callArguments,
  checksUnder,
  msUntilDate,
  on,
  type Producer,
  seldomInside,
  type TraceKind,
} from './producer.js';

// Langfuse's SDKs for Python and JavaScript.

const KINDS: Record<string, TraceKind> = {
  agent: 'agent',
  tool: 'tool',
  generation: 'model',
  embedding: 'model',
};

/** The sum of the figures whose keys match, if there are any. */
function sum(figures: Value, keys: RegExp): number | undefined {
  const amounts = Object.entries(objectOf(figures)).flatMap(([key, value]) =>
    keys.test(key) ? (amountOf(value) ?? []) : [],
  );
  return amounts.length > 0 ? amounts.reduce((a, b) => a + b) : undefined;
}

/**
 * Langfuse takes a provider's own usage, or buckets that do not overlap: the input is then `input` plus
 * `input_cached_tokens` and its like. A total that leaves no room for the buckets shows that they do overlap.
 */
function usageOf(span: TraceSpan): Usage {
  const details = objectOf(span.json('langfuse.observation.usage_details'));
  const costs = span.json('langfuse.observation.cost_details');
  const cost = sum(costs, /^total$/) ?? sum(costs, /./);
  if (details.input === undefined && details.output === undefined) return { ...providerUsage(details), cost };
  const total = amountOf(details.total);
  const overlap = total === sum(details, /^(?:input|output)$/);
  return {
    input: sum(details, overlap ? /^input$/ : /input/),
    output: sum(details, overlap ? /^output$/ : /output/),
    total,
    cost,
    cachedInput: sum(details, /cached|cache_read/),
    cacheWrite: sum(details, /cache_(?:creation|write)/),
    reasoning: sum(details, /reasoning/),
    hourCacheWrite: sum(details, /1h/),
    audioInput: sum(details, /^input_audio/),
    audioOutput: sum(details, /^output_audio/),
  };
}

export const langfuse: Producer = {
  recognizes: (span) => span.uses('langfuse'),
  knows: (span) => span.get('langfuse.observation.type') !== undefined,
  kind: (span) => lookUp(KINDS, span.get('langfuse.observation.type')),
  isInternal: checksUnder('langfuse.observation.type'),
  sources: {
    thread: ['langfuse.session.id'],
    user: ['langfuse.user.id'],
    release: ['langfuse.release', (span) => span.resource['langfuse.release']],
    environment: ['langfuse.environment', (span) => span.resource['langfuse.environment']],
    model: ['langfuse.observation.model.name'],
    askedTier: [seldomInside('langfuse.observation.model.parameters', 'service_tier')],
    tags: ['langfuse.trace.tags', 'langfuse.tags'],
    input: ['langfuse.observation.input', 'langfuse.trace.input'],
    output: ['langfuse.observation.output', 'langfuse.trace.output'],
    arguments: [callArguments('langfuse.observation.input')],
    result: [on('tool', 'langfuse.observation.output')],
    settings: ['langfuse.observation.model.parameters'],
    firstTokenMs: [msUntilDate('langfuse.observation.completion_start_time')],
  },
  recorded: { input: ['langfuse.observation.input'], output: ['langfuse.observation.output'] },
  responseUsage: usageOf,
  outcome: (span) => {
    if (span.get('langfuse.observation.level') !== 'ERROR') return undefined;
    return (
      outcomeOfException(undefined, nameOf(span.get('langfuse.observation.status_message')) ?? null) ??
      undefined
    );
  },
  metadata: (span) => ({
    ...objectOf(span.json('langfuse.observation.metadata')),
    ...span.under('langfuse.observation.metadata.'),
    ...objectOf(span.json('langfuse.trace.metadata')),
    ...span.under('langfuse.trace.metadata.'),
  }),
  plumbing: /^langfuse_/,
};
