import * as agents from '@openai/agents';
import OpenAI from 'openai';
import { expect, test } from 'vitest';
import { query } from '../test/support/clients.js';
import * as stack from './stacks/openai-agents.mjs';
import { startRig } from './support/rig.js';

/** The mock model's answers, as if the flex tier had served them and some of their tokens were audio. */
async function withRates(url, init) {
  const response = await fetch(url, init);
  const text = (await response.text())
    .replaceAll('"cached_tokens":', '"audio_tokens":70,"cached_tokens":')
    .replaceAll('"reasoning_tokens":', '"audio_tokens":30,"reasoning_tokens":')
    .replaceAll('"model":', '"service_tier":"flex","model":');
  return new Response(text, { headers: { 'content-type': response.headers.get('content-type') } });
}

test.each([
  ['Chat Completions', false],
  ['Chat Completions', true],
  ['Responses', false],
  ['Responses', true],
])('a call to %s has its tier and its audio tokens (stream: %s)', async (api, stream) => {
  const rig = await startRig(stack);
  const client = new OpenAI({ baseURL: rig.model.url, apiKey: 'none', fetch: withRates });
  const Model = api === 'Responses' ? agents.OpenAIResponsesModel : agents.OpenAIChatCompletionsModel;
  const model = new Model(client, 'gpt-4o-mini');
  const result = await agents.run(new agents.Agent({ name: 'planner', model }), 'Say hi', { stream });
  await result.completed;
  await rig.runs(1);
  const { runs } = await query(rig.url, '{ runs { nodes { events { nodes { type details } } } } }');
  const answers = runs.nodes[0].events.nodes.filter(({ type }) => type === 'model_response');
  expect(answers).toMatchObject([
    { details: { service_tier: 'flex', audio_input_tokens: 70, audio_output_tokens: 30 } },
  ]);
});
