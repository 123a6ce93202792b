import { expect, test } from 'vitest';
import { event, json, logRecord, read, stored, summarize } from '../support.js';

const KERNEL = { scope: 'Microsoft.SemanticKernel.Diagnostics' };

test('a streamed call of an early version has its tokens and its messages, and no made-up id', () => {
  const attributes = {
    'gen_ai.operation.name': 'chat.streaming_completions',
    'gen_ai.request.model': 'gpt-4o',
    'gen_ai.response.id': 'N/A',
    'gen_ai.response.prompt_tokens': 20,
    'gen_ai.response.completion_tokens': 3,
    'gen_ai.response.finish_reason': '["Stop"]',
  };
  const events = [event('gen_ai.user.message', { 'gen_ai.event.content': json({ content: 'Hi' }) })];
  expect(read(attributes, { ...KERNEL, events })).toMatchObject({
    usage: { input: 20, output: 3 },
    call: 0,
    title: 'Hi',
    finishReason: 'Stop',
  });
});

test('an agent has its invocation', () => {
  const attributes = {
    'gen_ai.operation.name': 'invoke_agent',
    'gen_ai.agent.invocation_input': json([{ role: 'user', content: 'Hi' }]),
    'gen_ai.agent.invocation_output': json([{ role: 'assistant', content: 'Hello' }]),
  };
  expect(read(attributes, KERNEL)).toMatchObject({ title: 'Hi', answer: 'Hello' });
});

test("Agent Framework's id of the last response is no thread, and that of a conversation is", () => {
  const threadOf = (id, more) =>
    read({ 'gen_ai.conversation.id': id, ...more }, { scope: 'agent_framework' }).thread;
  expect(threadOf('resp_1', { 'session.id': 's' })).toBe('s');
  expect(threadOf('conv_1', { 'session.id': 's' })).toBe('conv_1');
  expect(threadOf('resp_1')).toBe(null);
});

test("a bare prompt's function is no tool, and has no random name", () => {
  const of = (name) => read({ 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': name }, KERNEL);
  expect(of(`InvokePromptAsync_${'a1'.repeat(16)}`)).toMatchObject({
    type: 'operation_start',
    name: 'InvokePromptAsync',
  });
  expect(of('Function_weather')).toMatchObject({ type: 'tool_start', name: 'Function_weather' });
});

test("Python's text completion is a model call, with its logged prompt and a plain finish reason", () => {
  const attributes = {
    'gen_ai.operation.name': 'text_completions',
    'gen_ai.request.model': 'm',
    'gen_ai.response.finish_reason': 'FinishReason.STOP',
  };
  const [start, end] = stored(attributes, { scope: 'semantic_kernel.utils' });
  expect(summarize([start, logRecord('gen_ai.prompt', 'Say hi'), end])).toMatchObject({
    type: 'model_request',
    title: 'Say hi',
    finishReason: 'stop',
  });
});
