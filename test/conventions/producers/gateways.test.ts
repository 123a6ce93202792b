import { expect, test } from 'vitest';
import { query } from '../../support/clients.js';
import { startServer } from '../../support/servers.js';
import { failed, MODEL, sendSpans, spansFrom } from '../../support/traces.js';
import { json, read, says, thinks } from '../support.js';

const CALL = { 'gen_ai.request.model': 'help-desk', 'gen_ai.usage.input_tokens': 10 };

test("LiteLLM's call has its cost, its end user and its team, and no hash or address as a label", () => {
  const attributes = {
    ...CALL,
    'gen_ai.operation.name': 'aresponses',
    'llm.request.type': 'aresponses',
    'gen_ai.cost.original_cost': 0.5,
    'gen_ai.cost.total_cost': 0.4,
    'metadata.user_api_key_end_user_id': 'ada',
    'metadata.user_api_key_team_alias': 'support',
    'metadata.user_api_key_hash': 'abc',
    'metadata.requester_ip_address': '192.0.2.1',
    'metadata.requester_metadata': "{'session_id': 's1', 'tags': ['beta']}",
  };
  const { type, usage, thread, labels } = read(attributes, { scope: 'litellm' });
  expect([type, usage.cost, thread]).toEqual(['model_request', 0.4, 's1']);
  expect(labels).toEqual({ user: 'ada', user_api_key_team_alias: 'support', 'tag:beta': 'true' });
});

test("an older LiteLLM's cost is in its hidden parameters, where 0 means that it knows none", () => {
  const costOf = (response_cost) => read({ ...CALL, hidden_params: json({ response_cost }) }).usage.cost;
  expect([costOf(0.2), costOf(0)]).toEqual([0.2, undefined]);
});

test("OpenRouter's call has its cost, its parts and the caller's metadata", () => {
  const attributes = {
    ...CALL,
    'gen_ai.provider.name': 'deepseek',
    'gen_ai.usage.output_tokens': 8,
    'gen_ai.usage.input_tokens.cached': 6,
    'gen_ai.usage.output_tokens.reasoning': 5,
    'gen_ai.usage.total_cost': 0.003,
    'gen_ai.completion': json({ completion: 'Yes.', reasoning: 'Hm.', toolCalls: [] }),
    'trace.metadata.openrouter.provider_name': 'Novita',
    'trace.metadata.plan': 'gold',
  };
  const { provider, usage, output, labels } = read(attributes);
  expect([provider, labels]).toEqual(['openrouter', { plan: 'gold' }]);
  expect(usage).toEqual({ input: 10, output: 8, cachedInput: 6, reasoning: 5, cost: 0.003 });
  expect(output).toEqual([says('assistant', thinks('Hm.'), 'Yes.')]);
});

test("the providers that OpenRouter tried are steps of one model call, which has the model's name", async () => {
  const span = spansFrom();
  const step = (id) => ({ 'gen_ai.operation.name': 'chat', 'gen_ai.response.id': `gen-1:${id}` });
  const { url } = await startServer();
  const spans = [
    span(1, 0, [0, 9], MODEL(10, { 'gen_ai.response.id': 'gen-1', 'gen_ai.usage.total_cost': 0.5 })),
    span(2, 1, [1, 2], step('attempt-0'), failed('Busy')),
    span(3, 1, [3, 4], step('attempt-1')),
    span(4, 1, [4, 8], step('generation')),
  ];
  await sendSpans(url, spans, 'openrouter');
  expect(
    await query(url, '{ spans(filter: { kind: [MODEL] }) { nodes { name status usage { cost } } } }'),
  ).toEqual({ spans: { nodes: [{ name: 'm', status: 'SUCCEEDED', usage: { cost: 0.5 } }] } });
});

test('a cost with a currency counts only in dollars', () => {
  const costIn = (currency) =>
    read({ ...CALL, 'gen_ai.usage.cost.amount': 0.5, 'gen_ai.usage.cost.currency': currency }).usage.cost;
  expect([costIn('USD'), costIn('EUR')]).toEqual([0.5, undefined]);
});

test("OpenLIT's cost of 0 means that it knows none, and a gateway's that the call was free", () => {
  const costOf = (scope, cost) => read({ ...CALL, 'gen_ai.usage.cost': cost }, { scope }).usage.cost;
  const scope = 'openlit.instrumentation.openai';
  expect([costOf(scope, 0), costOf(scope, 0.1), costOf('openrouter', 0)]).toEqual([undefined, 0.1, 0]);
});
