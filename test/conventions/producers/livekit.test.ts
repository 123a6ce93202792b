import { expect, test } from 'vitest';
import { json, OSLO, read } from '../support.js';

const named = (name) => ({ scope: 'livekit-agents', name });

test('a tool of a version without the GenAI attributes is read, with or without "pii" in its keys', () => {
  for (const prefix of ['lk.', 'lk.pii.']) {
    const attributes = {
      'lk.function_tool.name': 'weather',
      'lk.function_tool.is_error': true,
      [`${prefix}function_tool.arguments`]: json(OSLO),
      [`${prefix}function_tool.output`]: 'No such city',
    };
    expect(read(attributes, named('function_tool'))).toMatchObject({
      name: 'weather',
      arguments: OSLO,
      error: 'No such city',
    });
  }
});

test.each(['llm_node', 'tts_node', 'user_turn'])('%s names a model and is no call', (name) => {
  expect(read({ 'gen_ai.request.model': 'sonic-2' }, named(name)).type).toBe('operation_start');
});
