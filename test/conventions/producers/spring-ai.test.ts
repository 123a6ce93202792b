import { expect, test } from 'vitest';
import { json, OSLO, read } from '../support.js';

const FRAMEWORK = { 'gen_ai.operation.name': 'framework', 'gen_ai.system': 'spring_ai' };

test('a tool is read though version 1 calls its operation "framework"', () => {
  const attributes = {
    ...FRAMEWORK,
    'spring.ai.kind': 'tool_call',
    'spring.ai.tool.definition.name': 'weather',
    'spring.ai.tool.call.arguments': json(OSLO),
    'spring.ai.tool.call.result': '"cold"',
  };
  expect(read(attributes)).toMatchObject({
    type: 'tool_start',
    name: 'weather',
    arguments: OSLO,
    result: 'cold',
  });
});

test('a chat client names the thread, and an embedding is a model call', () => {
  const client = {
    ...FRAMEWORK,
    'spring.ai.kind': 'chat_client',
    'spring.ai.chat.client.conversation.id': 'c1',
  };
  expect(read(client)).toMatchObject({ type: 'operation_start', thread: 'c1' });
  const embedding = {
    'gen_ai.operation.name': 'embedding',
    'gen_ai.request.model': 'e',
    'gen_ai.response.model': 'none',
  };
  expect(read(embedding)).toMatchObject({ type: 'model_request', responseModel: null });
});

test('a call for an image is a model call', () => {
  const image = { 'gen_ai.operation.name': 'image', 'gen_ai.request.model': 'dall-e-3' };
  expect(read(image)).toMatchObject({ type: 'model_request', name: 'dall-e-3' });
});
