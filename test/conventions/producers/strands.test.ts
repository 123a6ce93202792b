import { expect, test } from 'vitest';
import { call, event, json, OSLO, read, result, says } from '../support.js';

const span = (operation, attributes, events) =>
  read(
    { 'gen_ai.system': 'strands-agents', 'gen_ai.operation.name': operation, ...attributes },
    { events, status: { code: 'OK' } },
  );

test("a model call's messages are in span events, and its total shows that the input leaves out the cache", () => {
  const usage = { input_tokens: 500, output_tokens: 5, total_tokens: 605, cache_read_input_tokens: 100 };
  const attributes = Object.fromEntries(
    Object.entries(usage).map(([key, value]) => [`gen_ai.usage.${key}`, value]),
  );
  const model = span('chat', { ...attributes, 'gen_ai.server.time_to_first_token': 340 }, [
    event('gen_ai.user.message', { content: json([{ text: 'Weather?' }]) }),
    event('gen_ai.assistant.message', {
      content: json([{ toolUse: { toolUseId: 'c1', name: 'weather', input: OSLO } }]),
    }),
    event('gen_ai.tool.message', {
      content: json([{ toolResult: { toolUseId: 'c1', content: [{ text: 'cold' }] } }]),
    }),
    event('gen_ai.choice', { message: json([{ text: 'Cold.' }]) }),
  ]);
  expect(model).toMatchObject({
    title: 'Weather?',
    answer: 'Cold.',
    usage: { input: 600, total: 605 },
    firstTokenMs: 340,
  });
  expect(model.input.slice(1)).toEqual([
    says('assistant', call('c1', 'weather', OSLO)),
    says('tool', result('c1', 'weather', 'cold')),
  ]);
});

test("a tool's data is in span events, in either version of the conventions", () => {
  const details = (key, part) =>
    event('gen_ai.client.inference.operation.details', { [key]: json([{ role: 'tool', parts: [part] }]) });
  const data = { arguments: OSLO, result: 'cold', title: null, answer: null };
  expect(
    span('execute_tool', {}, [
      event('gen_ai.tool.message', { content: json(OSLO) }),
      event('gen_ai.choice', { message: json([{ text: 'cold' }]) }),
    ]),
  ).toMatchObject(data);
  expect(
    span('execute_tool', {}, [
      details('gen_ai.input.messages', { type: 'tool_call', arguments: OSLO }),
      details('gen_ai.output.messages', { type: 'tool_call_response', response: [{ text: 'cold' }] }),
    ]),
  ).toMatchObject(data);
});

test('its own words for a pause and a failure', () => {
  expect(
    span('invoke_agent', {}, [event('gen_ai.choice', { message: '', finish_reason: 'interrupt' })]).outcome,
  ).toBe('paused');
  expect(span('execute_tool', { 'gen_ai.tool.status': 'error' }, []).outcome).toBe('failed');
});
