import { describe, expect, test } from 'vitest';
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

describe("an agent's conversation", () => {
  const text = (content) => ({ type: 'text', content });
  const user = (...parts) => ({ role: 'user', parts });
  const model = (...parts) => ({ role: 'assistant', parts });
  const call = (id) => ({ type: 'tool_call', id, name: 'refund' });
  const returned = (id, result = 'Done') => ({ type: 'tool_call_response', id, name: 'refund', result });
  const retry = (reason) => text(`${reason}\n\nFix the errors and try again.`);
  const agent = (messages, attributes = {}, rest = {}) =>
    read(
      { 'gen_ai.operation.name': 'invoke_agent', 'pydantic_ai.all_messages': json(messages), ...attributes },
      { scope, ...rest },
    );
  const asked = user(text('Plan a day'));

  test.each([
    ["a validator's retry", [asked, model(text('No')), user(retry('Validation feedback:\nToo short'))]],
    [
      'a retry after a failed parse',
      [asked, model(text('{')), user(retry('1 validation error:\n```json\n[]\n```'))],
    ],
    ["a tool's content", [asked, model(call('a')), user(returned('a'), text('The page says…'))]],
    [
      "a tool's content in version 6",
      [asked, model(call('a')), { role: 'tool', parts: [returned('a')] }, user(text('The page says…'))],
    ],
  ])('%s is not the request', (_, messages) => {
    expect(agent([...messages, model(text('A plan'))], { final_result: 'A plan' })).toMatchObject({
      title: 'Plan a day',
      input: [says('user', 'Plan a day')],
      answer: 'A plan',
    });
  });

  test('the history leaves out a retry prompt and the answer that it refused', () => {
    const history = [asked, model(text('No')), user(retry('Too short')), model(text('A plan'))];
    expect(agent([...history, user(text('Thanks'))], { 'pydantic_ai.new_message_index': 4 }).input).toEqual([
      says('user', 'Plan a day'),
      says('assistant', 'A plan'),
      says('user', 'Thanks'),
    ]);
  });

  test.each([
    ['a structured answer', returned('a', 'Final result processed.'), {}],
    ["a deferred tool's result", returned('a'), { 'pydantic_ai.new_message_index': 2 }],
  ])('a prompt that follows %s is the request', (_, result, attributes) => {
    const messages = [asked, model(call('a')), user(result, text('And tomorrow?'))];
    expect(agent(messages, attributes).title).toBe('And tomorrow?');
  });

  test.each(['approvals', 'calls'])('a result with waiting %s is a pause, and no answer', (list) => {
    const waiting = [{ tool_name: 'refund', tool_call_id: 'a', part_kind: 'tool-call' }];
    const final_result = json({ calls: [], approvals: [], metadata: {}, [list]: waiting });
    expect(agent([asked, model(call('a'))], { final_result })).toMatchObject({
      outcome: 'paused',
      answer: null,
    });
  });

  test("an answer of the application's own with such keys is an answer", () => {
    const final_result = json({ approvals: [{ by: 'Ann' }], calls: [] });
    expect(agent([asked], { final_result })).toMatchObject({ outcome: 'succeeded', answer: final_result });
  });

  test('without content, a call that nothing answers is a pause, unless the run failed', () => {
    const messages = [asked, model(call('a'), call('b')), user(returned('a'))];
    expect(agent(messages).outcome).toBe('paused');
    expect(agent(messages, {}, { status: ERROR }).outcome).toBe('failed');
    expect(agent([...messages, user(returned('b'))]).outcome).toBe('succeeded');
  });
});
