import { expect, test } from 'vitest';
import { call, ERROR, json, OSLO, read, says } from '../support.js';

const operation = (id, attributes) => read({ 'ai.operationId': id, ...attributes });

test('versions 5 and 6', () => {
  const outer = operation('ai.streamText', {
    'ai.telemetry.functionId': 'clerk',
    'ai.telemetry.metadata.userId': 'u1',
    'ai.telemetry.metadata.threadId': 't1',
    'ai.prompt': json({ system: 'Be brief.', prompt: 'Hi' }),
    'ai.response.text': 'Hello',
  });
  expect(outer).toMatchObject({
    type: 'agent_start',
    name: 'clerk',
    thread: 't1',
    labels: { user: 'u1' },
    answer: 'Hello',
  });
  expect(outer.input).toEqual([says('system', 'Be brief.'), says('user', 'Hi')]);
  const inner = operation('ai.streamText.doStream', {
    'ai.model.id': 'gpt-4o',
    'ai.model.provider': 'openai.chat',
    'ai.response.toolCalls': json([{ toolCallId: 'c1', toolName: 'weather', input: json(OSLO) }]),
    'ai.response.msToFirstChunk': 120.5,
  });
  expect(inner).toMatchObject({
    name: 'gpt-4o',
    provider: 'openai.chat',
    firstTokenMs: 120.5,
    answer: null,
  });
  expect(inner.output).toEqual([says('assistant', call('c1', 'weather', OSLO))]);
  expect(operation('ai.embedMany', { 'ai.usage.tokens': 8 }).type).toBe('operation_start');
});

test("version 7's span around an embedding's requests is no model call", () => {
  const type = (usage) => read({ 'gen_ai.operation.name': 'embeddings', ...usage }, { scope: 'gen_ai' }).type;
  expect([type({}), type({ 'gen_ai.usage.input_tokens': 8 })]).toEqual(['operation_start', 'model_request']);
});

test("Anthropic's input tokens get their cache, also where they are the larger", () => {
  const usage = { input_tokens: 500, cache_read_input_tokens: 100, cache_creation_input_tokens: 20 };
  const attributes = {
    'ai.usage.inputTokens': 500,
    'ai.usage.outputTokens': 5,
    'ai.usage.totalTokens': 505,
  };
  expect(
    operation('ai.streamText.doStream', {
      ...attributes,
      'ai.response.providerMetadata': json({ anthropic: { usage } }),
    }).usage,
  ).toEqual({ input: 620, output: 5, total: 625, cachedInput: 100, cacheWrite: 20 });
});

test('version 7 tells an abort, a wait for approval and a failure apart', () => {
  const begun = { 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.provider.name': 'openai' };
  const ended = (...types) => ({
    ...begun,
    'gen_ai.response.finish_reasons': ['tool-calls'],
    'gen_ai.output.messages': json([{ role: 'assistant', parts: types.map((type) => ({ type })) }]),
  });
  const outcome = (attributes, rest = {}) => read(attributes, { scope: 'gen_ai', ...rest }).outcome;
  expect(outcome(begun)).toBe('cancelled');
  expect(outcome(begun, { status: ERROR })).toBe('failed');
  expect(outcome(begun, { scope: 'app' })).toBe('succeeded');
  expect(outcome(begun, { open: true })).toBe('succeeded');
  expect(outcome(ended('tool_approval_request'))).toBe('paused');
  expect(outcome(ended('tool_approval_request', 'tool_approval_response'))).toBe('succeeded');
});
