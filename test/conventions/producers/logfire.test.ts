import { expect, test } from 'vitest';
import { json, read } from '../support.js';

test('Logfire sends a streamed call twice, and it is one model call', () => {
  const request_data = json({ model: 'gpt-4o', stream: true, messages: [{ role: 'user', content: 'Hi' }] });
  expect(read({ 'logfire.span_type': 'span', request_data }).type).toBe('operation_start');
  expect(
    read({
      'logfire.span_type': 'log',
      request_data,
      response_data: json({ combined_chunk_content: 'Hello' }),
    }),
  ).toMatchObject({ type: 'model_request', name: 'gpt-4o', title: 'Hi', answer: 'Hello' });
});
