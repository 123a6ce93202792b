import { expect, test } from 'vitest';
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
