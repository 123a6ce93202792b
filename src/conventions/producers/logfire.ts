import { providerUsage } from '../usage.js';
import { dig } from '../values.js';
import { inside, type Producer } from './producer.js';

// Logfire's instrumentation of the OpenAI and Anthropic clients, which records the request and the response whole.

export const logfire: Producer = {
  recognizes: (span) => span.uses('logfire') && span.get('request_data') !== undefined,
  kind: (span) => (dig(span.json('request_data'), 'model') ? 'model' : undefined),
  sources: {
    model: [inside('request_data', 'model')],
    input: ['request_data'],
    output: ['response_data', inside('response_data', 'combined_chunk_content')],
  },
  responseUsage: (span) => providerUsage(dig(span.json('response_data'), 'usage')),
};
