import { expect, test } from 'vitest';
import { call, json, OSLO, read, result, says } from '../support.js';

const component = (type, input, output) => ({
  'haystack.component.name': 'step',
  'haystack.component.type': type,
  'haystack.component.input': json(input),
  'haystack.component.output': json(output),
});
const CALL = { id: 'c', tool_name: 'weather', arguments: OSLO };
const returned = (text, error) => ({
  role: 'tool',
  content: [{ tool_call_result: { result: text, origin: CALL, error } }],
});
const META = { model: 'gpt-4o', usage: { prompt_tokens: 9, completion_tokens: 2 } };

test("a chat generator has its messages and its reply's tokens", () => {
  const messages = [{ role: 'assistant', content: [{ tool_call: CALL }] }, returned('cold', false)];
  const replies = [{ role: 'assistant', meta: META, content: [{ text: 'Cold.' }] }];
  expect(read(component('OpenAIChatGenerator', { messages }, { replies }))).toMatchObject({
    name: 'gpt-4o',
    usage: { input: 9, output: 2 },
    input: [says('assistant', call('c', 'weather', OSLO)), says('tool', result('c', 'weather', 'cold'))],
    answer: 'Cold.',
  });
});

test('a plain generator and a paid embedder are model calls, and a retriever is an operation by its own name', () => {
  const generator = component('OpenAIGenerator', { prompt: 'Hi' }, { replies: ['Hello'], meta: [META] });
  expect(read(generator)).toMatchObject({ title: 'Hi', answer: 'Hello', usage: { input: 9 } });
  expect(read(component('OpenAITextEmbedder', { text: 'a' }, { meta: META })).type).toBe('model_request');
  expect(read(component('InMemoryBM25Retriever', {}, {}))).toMatchObject({
    type: 'operation_start',
    name: 'step',
  });
});

test('tools are read from a ToolInvoker, and from the steps of version 3', () => {
  const failed = { type: 'tool_start', name: 'weather', arguments: OSLO, outcome: 'failed', error: 'Down' };
  expect(read(component('ToolInvoker', {}, { tool_messages: [returned('Down', true)] }))).toMatchObject(
    failed,
  );
  const step = {
    'haystack.tool.name': 'weather',
    'haystack.tool.error': true,
    'haystack.agent.step.tool.input': json(OSLO),
    'haystack.agent.step.tool.output': json({ error: 'Down' }),
  };
  expect(read(step, { name: 'haystack.agent.step.tool' })).toMatchObject(failed);
});

test('a pipeline has the question that goes to its components, and its answer', () => {
  const pipeline = {
    'haystack.pipeline.input_data': json({ embedder: { text: 'x' }, prompt: { question: 'Why?' } }),
    'haystack.pipeline.output_data': json({ builder: { answers: [{ data: 'Because.' }] } }),
  };
  expect(read(pipeline)).toMatchObject({ title: 'Why?', answer: 'Because.' });
});

test('without content, calls to models are still model calls, so they count as unpriced', () => {
  expect(read({}, { name: 'haystack.agent.step.llm' }).type).toBe('model_request');
  const typeOf = (type) => read({ 'haystack.component.type': type }).type;
  expect(typeOf('OpenAITextEmbedder')).toBe('model_request');
  expect(typeOf('SentenceTransformersTextEmbedder')).toBe('operation_start');
});
