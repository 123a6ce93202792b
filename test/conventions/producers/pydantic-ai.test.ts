import { expect, test } from 'vitest';
import { ERROR, event, json, read, says } from '../support.js';

const scope = 'pydantic-ai';

test("an agent's input ends at the user's prompt, and its running total is not counted", () => {
  const text = (content) => [{ type: 'text', content }];
  const messages = [
    { role: 'user', parts: text('Weather?') },
    { role: 'assistant', parts: [{ type: 'tool_call', id: 'c1', name: 'weather' }] },
    { role: 'user', parts: [{ type: 'tool_call_response', id: 'c1', result: 3 }] },
    { role: 'assistant', parts: text('Cold.') },
  ];
  const attributes = {
    agent_name: 'clerk',
    'pydantic_ai.all_messages': json(messages),
    final_result: 'Cold.',
    'gen_ai.usage.input_tokens': 900,
  };
  const agent = read(attributes, { scope, name: 'agent run' });
  expect(agent).toMatchObject({
    type: 'agent_start',
    name: 'clerk',
    input: [says('user', 'Weather?')],
    answer: 'Cold.',
  });
  expect(agent.usage).toEqual({});
});

test("its first version's events", () => {
  const events = [
    { 'event.name': 'gen_ai.user.message', role: 'user', content: 'Hi' },
    { 'event.name': 'gen_ai.choice', index: 0, message: { role: 'assistant', content: 'Hello' } },
  ];
  expect(read({ 'gen_ai.operation.name': 'chat', events: json(events) }, { scope })).toMatchObject({
    title: 'Hi',
    answer: 'Hello',
  });
});

test('a deferred tool is paused, in old versions and new', () => {
  const tool = { 'gen_ai.tool.name': 'pay' };
  const events = [
    event('exception', {
      'exception.type': 'pydantic_ai.exceptions.ApprovalRequired',
      'exception.escaped': 'True',
    }),
  ];
  expect(read(tool, { scope, status: ERROR, events }).outcome).toBe('paused');
  expect(read({ ...tool, 'pydantic_ai.tool.deferral.name': 'CallDeferred' }, { scope }).outcome).toBe(
    'paused',
  );
});
