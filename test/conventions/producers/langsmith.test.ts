import { expect, test } from 'vitest';
import { json, OSLO, read } from '../support.js';

const bytes = (value) => Buffer.from(json(value)).toString('base64');

test('content comes as bytes, and its session is no thread', () => {
  const attributes = { 'langsmith.span.kind': 'chain', 'langsmith.trace.session_id': 'project' };
  expect(read({ ...attributes, 'gen_ai.prompt': bytes({ input: 'Hi' }) })).toMatchObject({
    title: 'Hi',
    thread: null,
  });
  expect(read({ ...attributes, 'gen_ai.prompt': bytes({ step: 1 }) }).title).toBe(null);
  expect(
    read({
      'langsmith.span.kind': 'tool',
      'gen_ai.prompt': bytes(OSLO),
      'gen_ai.completion': json({ outputs: 3 }),
    }),
  ).toMatchObject({ arguments: OSLO, result: 3 });
});

test('only a model call has tokens', () => {
  const usage = {
    'gen_ai.system': 'langchain',
    'gen_ai.usage.input_tokens': 100,
    'langsmith.usage_metadata': json({ input_tokens: 100, input_token_details: { cache_read: 60 } }),
  };
  const model = read({ 'langsmith.span.kind': 'llm', ...usage });
  expect([model.usage, model.provider]).toEqual([{ input: 100, cachedInput: 60 }, null]);
  expect(read({ 'langsmith.span.kind': 'chain', ...usage }).usage).toEqual({});
});
