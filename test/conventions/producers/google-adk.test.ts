import { expect, test } from 'vitest';
import { json, read, says } from '../support.js';

const vertex = (fields) =>
  Object.fromEntries(Object.entries(fields).map(([key, value]) => [`gcp.vertex.agent.${key}`, json(value)]));

test("a model call's thoughts are added to its output", () => {
  const usage_metadata = {
    prompt_token_count: 100,
    candidates_token_count: 50,
    thoughts_token_count: 30,
    total_token_count: 180,
  };
  const attributes = vertex({
    llm_request: {
      config: { system_instruction: 'Be brief.' },
      contents: [{ role: 'user', parts: [{ text: 'Hi' }] }],
    },
    llm_response: { content: { role: 'model', parts: [{ text: 'Hello' }] }, usage_metadata },
  });
  const model = read(
    { ...attributes, 'gen_ai.system': 'gcp.vertex.agent', 'gen_ai.usage.output_tokens': 50 },
    { name: 'call_llm' },
  );
  expect(model).toMatchObject({
    input: [says('system', 'Be brief.'), says('user', 'Hi')],
    answer: 'Hello',
    provider: null,
  });
  expect(model.usage).toEqual({ input: 100, output: 80, total: 180, reasoning: 30 });
});

test('a refused response fails', () => {
  expect(read(vertex({ llm_response: { error_code: 'SAFETY' } }), { name: 'call_llm' }).error).toBe('SAFETY');
});

test('placeholders are neither ids nor arguments', () => {
  const attributes = { 'gen_ai.tool.name': 'weather', 'gen_ai.tool.call.id': '<not specified>' };
  expect(read({ ...attributes, ...vertex({ tool_call_args: {}, tool_response: {} }) })).toMatchObject({
    call: 0,
    arguments: null,
  });
});

test('an early version names its agent in the span', () => {
  expect(read({}, { name: 'agent_run [clerk]', scope: 'gcp.vertex.agent' })).toMatchObject({
    type: 'agent_start',
    name: 'clerk',
  });
});
