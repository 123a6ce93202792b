import { expect, test } from 'vitest';
import { after, json, OSLO, read } from '../support.js';

const observation = (type, fields, attributes = {}) => {
  const own = Object.entries({ type, ...fields }).map(([key, value]) => [
    `langfuse.observation.${key}`,
    value,
  ]);
  return read({ ...Object.fromEntries(own), ...attributes });
};
const WHOLE = { input: 1000, output: 100, cachedInput: 200, reasoning: 40 };

test.each([
  ['buckets', { input: 800, input_cached_tokens: 200, output: 60, output_reasoning_tokens: 40 }],
  [
    'buckets that overlap',
    { input: 1000, input_cache_read: 200, output: 100, output_reasoning: 40, total: 1100 },
  ],
  [
    "OpenAI's usage",
    {
      prompt_tokens: 1000,
      completion_tokens: 100,
      prompt_tokens_details: { cached_tokens: 200 },
      completion_tokens_details: { reasoning_tokens: 40 },
    },
  ],
])('usage as %s', (_, usage) => {
  const fields = { usage_details: json(usage), cost_details: json({ input: 0.25, output: 0.5 }) };
  expect(observation('generation', fields).usage).toMatchObject({ ...WHOLE, cost: 0.75 });
});

test('labels, first token, a decorated tool and a level of ERROR', () => {
  const attributes = {
    'user.id': 'u1',
    'langfuse.release': 'v2',
    'langfuse.environment': 'prod',
    'langfuse.trace.metadata.plan': 'pro',
  };
  const model = observation('generation', { completion_start_time: json(after(250)) }, attributes);
  expect([model.labels, model.firstTokenMs]).toEqual([
    { user: 'u1', release: 'v2', environment: 'prod', plan: 'pro' },
    250,
  ]);
  const tool = observation('tool', {
    input: json({ args: [], kwargs: OSLO }),
    level: 'ERROR',
    status_message: 'No city',
  });
  expect(tool).toMatchObject({ arguments: OSLO, outcome: 'failed', error: 'No city' });
});
