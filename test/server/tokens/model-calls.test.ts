import { expect, test } from 'vitest';
import { startApp } from './support.js';

const SETUP = { settings: { temperature: 0.25 }, tool_definitions: [{ name: 'secret_tool' }] };
const SOURCE = { url: 'https://example.com/oslo', title: 'Oslo' };

const event = (id, parentEventId, type, details) => ({
  id,
  parentEventId,
  type,
  details,
  runId: 'r',
  metadata: { user: 'ann' },
});

const answer = (text, source) => ({
  messages: [
    {
      role: 'assistant',
      parts: [
        { type: 'text', text },
        { type: 'source', ...source },
      ],
    },
  ],
});

const CALL = `{
  span(id: "call") {
    settings toolDefinitions finishReason
    output { parts { ... on SourcePart { url title } } }
    start { payload { ... on ModelRequestEvent { settings toolDefinitions } } }
  }
  events { nodes { details formatted } }
  spans { nodes { output { parts { ... on SourcePart { url title } } } } }
}`;

test('settings and tools take PROMPTS, a finish reason is open, and a source goes with its text', async () => {
  const app = await startApp();
  await app.publish([
    event('agent', null, 'agent_start', { message: 'Weather?' }),
    event('tool', 'agent', 'tool_start', { tool_name: 'ask' }),
    event('inner', 'tool', 'model_request', {}),
    event('inner-end', 'inner', 'model_response', answer('secret text', { title: 'secret page' })),
    event('tool-end', 'tool', 'tool_complete', {}),
    event('call', 'agent', 'model_request', SETUP),
    event('call-end', 'call', 'model_response', { ...answer('Cold.', SOURCE), finish_reason: 'stop' }),
    event('agent-end', 'agent', 'agent_complete', { response: 'Cold.' }),
  ]);
  const scope = { labels: { user: 'ann' } };

  const plain = await (await app.holder(scope)).query(CALL);
  const hidden = { settings: null, toolDefinitions: null };
  expect(plain.span).toEqual({
    ...hidden,
    finishReason: 'stop',
    output: [{ parts: [{}, SOURCE] }],
    start: { payload: hidden },
  });
  expect(JSON.stringify(plain)).not.toMatch(/secret|temperature/);

  const { span } = await (await app.holder(scope, { reveal: ['PROMPTS'] })).query(CALL);
  const shown = { settings: SETUP.settings, toolDefinitions: SETUP.tool_definitions };
  expect(span).toMatchObject({ ...shown, start: { payload: shown } });
});
