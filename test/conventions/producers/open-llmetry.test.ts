import { expect, test } from 'vitest';
import { call, json, OSLO, read, result, says } from '../support.js';

test("OpenLLMetry's spread messages have parts, calls and results", () => {
  const model = read({
    'llm.request.type': 'chat',
    'gen_ai.prompt.0.role': 'user',
    'gen_ai.prompt.0.content': json([{ type: 'text', text: 'Weather?' }]),
    'gen_ai.prompt.1.role': 'tool',
    'gen_ai.prompt.1.tool_call_id': 'c0',
    'gen_ai.prompt.1.content': 'cold',
    'gen_ai.completion.0.role': 'unknown',
    'gen_ai.completion.0.tool_calls.0.id': 'c1',
    'gen_ai.completion.0.tool_calls.0.name': 'weather',
    'gen_ai.completion.0.tool_calls.0.arguments': json(OSLO),
  });
  expect(model.input).toEqual([says('user', 'Weather?'), says('tool', result('c0', null, 'cold'))]);
  expect(model.output).toEqual([says('assistant', call('c1', 'weather', OSLO))]);
});
