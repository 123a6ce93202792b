import { providerUsage } from '../usage.js';
import { dig } from '../values.js';
import { inside, type Producer } from './producer.js';

// Logfire's instrumentation of the OpenAI and Anthropic clients, which records the request and the response whole.

export const logfire: Producer = {
  recognizes: (span) =>
    span.uses('logfire') &&
    (span.get('request_data') ?? span.get('gen_ai.usage.raw') ?? span.get('logfire.tags')) !== undefined,
  knows: (span) => span.get('request_data') !== undefined,
  kind: (span) => {
    const request = span.json('request_data');
    if (!dig(request, 'model')) return undefined;
    // A streamed call comes twice: as a span until the stream opens, and then as a log with the response.
    return dig(request, 'stream') === true && span.get('logfire.span_type') === 'span'
      ? 'operation'
      : 'model';
  },
  sources: {
    model: [inside('request_data', 'model')],
    tier: [inside('response_data', 'service_tier')],
    askedTier: [inside('request_data', 'service_tier')],
    tags: ['logfire.tags'],
    input: ['gen_ai.input.messages', 'request_data'],
    output: ['gen_ai.output.messages', 'response_data', inside('response_data', 'combined_chunk_content')],
  },
  responseUsage: (span) =>
    providerUsage(span.json('gen_ai.usage.raw') ?? dig(span.json('response_data'), 'usage')),
};
