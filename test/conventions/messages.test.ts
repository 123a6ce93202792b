import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findMessages, findUserText, INPUT } from '../../src/conventions/messages/find-messages.js';
import { userText } from '../../src/conventions/messages/message.js';
import {
  call,
  json,
  logRecord,
  OSLO,
  own,
  read,
  result,
  says,
  stored,
  summarize,
  thinks,
} from './support.js';

const PIXELS =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==';
const URI = `data:image/png;base64,${PIXELS}`;

const CONVERSATION = [
  says('system', 'Be brief.'),
  says('user', 'Weather?', { type: 'media', mediaType: 'image/png', uri: URI }),
  says('assistant', thinks('Hm.'), call('c1', 'weather', OSLO)),
  says('tool', result('c1', 'weather', { celsius: 3 })),
];

const RESULT = '{"celsius":3}';
const lc = (name, kwargs) => ({
  lc: 1,
  type: 'constructor',
  id: ['langchain_core', 'messages', name],
  kwargs,
});

// biome-ignore format: one message a line
const REQUESTS = {
  canonical: CONVERSATION,
  'OpenAI chat': { model: 'm', messages: [
    { role: 'developer', content: 'Be brief.' },
    { role: 'user', content: [{ type: 'text', text: 'Weather?' }, { type: 'image_url', image_url: { url: URI } }] },
    { role: 'assistant', content: null, reasoning_content: 'Hm.', tool_calls: [{ id: 'c1', type: 'function', function: { name: 'weather', arguments: json(OSLO) } }] },
    { role: 'tool', tool_call_id: 'c1', content: RESULT },
  ] },
  'OpenAI responses': { instructions: 'Be brief.', input: [
    { type: 'message', role: 'user', content: [{ type: 'input_text', text: 'Weather?' }, { type: 'input_image', image_url: URI }] },
    { type: 'reasoning', id: 'rs_1', summary: [{ type: 'summary_text', text: 'Hm.' }] },
    { type: 'function_call', id: 'fc_1', call_id: 'c1', name: 'weather', arguments: json(OSLO) },
    { type: 'function_call_output', call_id: 'c1', output: RESULT },
  ] },
  Anthropic: { system: [{ type: 'text', text: 'Be brief.' }], messages: [
    { role: 'user', content: [{ type: 'text', text: 'Weather?' }, { type: 'image', source: { type: 'base64', media_type: 'image/png', data: PIXELS } }] },
    { role: 'assistant', content: [{ type: 'thinking', thinking: 'Hm.', signature: 'x' }, { type: 'redacted_thinking', data: PIXELS }, { type: 'tool_use', id: 'c1', name: 'weather', input: OSLO }] },
    { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'c1', content: [{ type: 'text', text: RESULT }] }] },
  ] },
  Gemini: { systemInstruction: { parts: [{ text: 'Be brief.' }] }, contents: [
    { role: 'user', parts: [{ text: 'Weather?' }, { inlineData: { mimeType: 'image/png', data: PIXELS } }] },
    { role: 'model', parts: [{ text: 'Hm.', thought: true }, { functionCall: { id: 'c1', name: 'weather', args: OSLO } }] },
    { role: 'user', parts: [{ text: null, function_response: { id: 'c1', name: 'weather', response: { celsius: 3 } } }] },
  ] },
  Bedrock: { system: [{ text: 'Be brief.' }], messages: [
    { role: 'user', content: [{ text: 'Weather?' }, { image: { format: 'png', source: { bytes: PIXELS } } }] },
    { role: 'assistant', content: [{ reasoningContent: { reasoningText: { text: 'Hm.' } } }, { toolUse: { toolUseId: 'c1', name: 'weather', input: OSLO } }] },
    { role: 'user', content: [{ toolResult: { toolUseId: 'c1', content: [{ json: { celsius: 3 } }] } }] },
  ] },
  'LangChain, serialised': { messages: [[
    lc('SystemMessage', { content: 'Be brief.' }),
    lc('HumanMessage', { content: [{ type: 'text', text: 'Weather?' }, { type: 'image', base64: PIXELS, mime_type: 'image/png' }] }),
    lc('AIMessageChunk', { content: [{ type: 'reasoning', reasoning: 'Hm.' }, { type: 'tool_use', id: 'c1', name: 'weather', input: OSLO }], tool_calls: [{ id: 'c1', name: 'weather', args: OSLO }] }),
    lc('ToolMessage', { content: RESULT, tool_call_id: 'c1' }),
  ]] },
  'LangChain, plain': { messages: [
    ['system', 'Be brief.'],
    { type: 'human', data: { content: ['Weather?', { type: 'image_url', image_url: URI }] } },
    { type: 'ai', content: '<think>Hm.</think>', tool_calls: [{ id: 'c1', name: 'weather', args: OSLO }] },
    { type: 'tool', id: 'message-4', content: RESULT, tool_call_id: 'c1' },
  ] },
  'AI SDK': { system: 'Be brief.', messages: [
    { role: 'user', content: [{ type: 'text', text: 'Weather?' }, { type: 'file', mediaType: 'image/png', data: PIXELS }] },
    { role: 'assistant', content: [{ type: 'reasoning', text: 'Hm.' }, { type: 'tool-call', toolCallId: 'c1', toolName: 'weather', input: OSLO }] },
    { role: 'tool', content: [{ type: 'tool-result', toolCallId: 'c1', toolName: 'weather', output: { type: 'json', value: { celsius: 3 } } }] },
  ] },
  GenAI: [
    { role: 'system', parts: [{ type: 'text', content: 'Be brief.' }] },
    { role: 'user', parts: [{ type: 'text', content: 'Weather?' }, { type: 'blob', mime_type: 'image/png', content: PIXELS }] },
    { role: 'assistant', parts: [{ type: 'reasoning', content: 'Hm.' }, { type: 'tool_call', id: 'c1', name: 'weather', arguments: OSLO }] },
    { role: 'tool', parts: [{ type: 'tool_call_response', id: 'c1', response: RESULT }] },
  ],
};

const model = (attributes, rest = {}) => read({ 'openinference.span.kind': 'LLM', ...attributes }, rest);

test.each(Object.entries(REQUESTS))('a request of %s gives the one typed conversation', (_, request) => {
  const { input, title } = model({ 'input.value': json(request) });
  expect(input).toEqual(CONVERSATION);
  expect(title).toBe('Weather?');
});

// biome-ignore format: one response a line
test.each([
  ['OpenAI chat', { choices: [{ message: { role: 'assistant', content: 'Cold.', reasoning: 'Hm.' } }, { message: { role: 'assistant', content: 'Other.' } }] }],
  ['OpenAI responses', { instructions: 'Be brief.', text: { format: {} }, output: [{ type: 'reasoning', summary: [{ text: 'Hm.' }] }, { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Cold.' }] }] }],
  ['Anthropic', { type: 'message', role: 'assistant', content: [{ type: 'thinking', thinking: 'Hm.' }, { type: 'text', text: 'Cold.' }] }],
  ['Gemini', { candidates: [{ content: { role: 'model', parts: [{ text: 'Hm.', thought: true }, { text: 'Cold.' }] } }] }],
  ['Bedrock', { output: { message: { role: 'assistant', content: [{ reasoningContent: { reasoningText: { text: 'Hm.' } } }, { text: 'Cold.' }] } } }],
  ['an open model', '<think>\nHm.\n</think>\n\nCold.'],
])('a response of %s gives its thinking apart from its answer', (_, response) => {
  const { output, answer } = model({ 'output.value': json(response) });
  expect(output.flatMap(({ parts }) => parts)).toEqual(says('assistant', thinks('Hm.'), 'Cold.').parts);
  expect(answer).toBe('Cold.');
});

test.each([
  ['bare base64', PIXELS, null],
  ['a data URI', URI, null],
  ['a data URI within a text', `Describe ${URI}`, 'Describe '],
  [
    'an older turn, when the latest is an image',
    json([says('user', 'Old'), says('assistant', 'Yes'), says('user', URI)]),
    null,
  ],
  ['JSON that a length limit cut', json([says('user', 'Old'), says('user', 'New')]).slice(0, -9), null],
  [
    'the mark of a text that was too large',
    json([says('user', 'Old'), says('assistant', 'Yes'), says('user', '[omitted]')]),
    null,
  ],
  ['hidden content', '__REDACTED__', null],
  ['an object as Python prints it', json({ messages: ["content='Hi' additional_kwargs={}"] }), null],
  ['a dump of state', json({ step: 3, cart: ['milk'] }), null],
  ['left out for a bracket at its start', '[urgent] Help', '[urgent] Help'],
])('a title is never %s', (_, value, title) => {
  expect(model({ 'input.value': value }).title).toBe(title);
});

test('messages that an attribute limit cut are shown, and give no title', () => {
  const attributes = {
    'llm.input_messages.0.message.role': 'user',
    'llm.input_messages.0.message.content': 'Old',
  };
  expect(model(attributes, { dropped_attributes_count: 3 })).toMatchObject({
    input: [says('user', 'Old')],
    title: null,
    omissions: [expect.stringContaining('3 attributes')],
  });
  const python = { dropped_attributes_count: 3, resource: { 'telemetry.sdk.language': 'python' } };
  expect(model(attributes, python).title).toBe('Old');
});

test('an image that was too large to store keeps its type and has no address', () => {
  const content = [{ type: 'image_url', image_url: { url: 'data:image/png;base64,[omitted]' } }];
  expect(model({ 'input.value': json([{ role: 'user', content }]) }).input).toEqual([
    says('user', { type: 'media', mediaType: 'image/png', uri: null }),
  ]);
});

test('spread messages are in the order of their numbers', () => {
  const pairs = Array.from({ length: 12 }, (_, at) => [
    [`llm.input_messages.${at}.message.role`, 'user'],
    [`llm.input_messages.${at}.message.content`, `Turn ${at}`],
  ]);
  expect(model(Object.fromEntries(pairs.flat().sort())).title).toBe('Turn 11');
});

test('omissions name what was cut and what was too large', () => {
  const { omissions } = model(
    { 'output.value': '{"choices":[{"mess' },
    { omitted: [{ key: 'input.value', bytes: 9e6 }] },
  );
  expect(omissions).toEqual([
    '9000000 bytes of "input.value" were too large to store.',
    '"output.value" was cut short, or is not valid JSON.',
  ]);
});

test("an inner step's bare text is no answer, and neither is an earlier turn in its state", () => {
  const step = (output, rest) =>
    read({ 'openinference.span.kind': 'CHAIN', 'output.value': output }, rest).answer;
  expect(step('__end__', { parent_span_id: 'p' })).toBe(null);
  expect(step('Done.', {})).toBe('Done.');
  expect(step(json({ answer: 'Done.' }), { parent_span_id: 'p' })).toBe('Done.');
  expect(step(json({ messages: [says('assistant', 'Old'), says('user', 'New')] }), {})).toBe(null);
});

test('log records are the messages of their span, with or without the span', () => {
  const logs = [
    logRecord('gen_ai.user.message', { content: 'Old' }),
    logRecord(undefined, { content: 'Yes' }, { 'event.name': 'gen_ai.assistant.message' }),
    logRecord('gen_ai.user.message', json({ content: 'New' })),
    logRecord('gen_ai.choice', { index: 0, message: { content: 'Done.' } }),
  ];
  const content = {
    input: [says('user', 'Old'), says('assistant', 'Yes'), says('user', 'New')],
    title: 'New',
    answer: 'Done.',
  };
  expect(summarize([...stored({ 'gen_ai.operation.name': 'chat' }), ...logs])).toMatchObject(content);
  expect(summarize(logs)).toMatchObject(content);
  const details = logRecord('gen_ai.client.inference.operation.details', null, {
    'gen_ai.input.messages': REQUESTS.GenAI,
  });
  expect(summarize([details]).input).toEqual(CONVERSATION);
});

test('of two copies of one call, the fuller gives each side', () => {
  const traced = stored({ 'gen_ai.operation.name': 'chat', 'gen_ai.input.messages': json(REQUESTS.GenAI) });
  const live = [
    own('model_request', { message: 'Weather?' }),
    own('model_response', { messages: [says('assistant', 'Cold.')] }),
  ];
  expect(summarize([...traced, ...live])).toMatchObject({
    input: CONVERSATION,
    output: [says('assistant', 'Cold.')],
  });
});

test("the user's latest text is the same whether a prompt is read from its end or whole", () => {
  const items = fc.constantFrom(
    'user',
    'bare',
    { type: 'text', text: 'loose' },
    { role: 'user', content: 'first' },
    { role: 'user', content: 'second' },
    { role: 'user', content: '' },
    { role: 'user', content: [{ type: 'image_url', image_url: { url: URI } }] },
    { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'c1', content: '3' }] },
    { role: 'assistant', content: 'answer' },
    [{ role: 'user', content: 'nested' }],
  );
  const property = fc.property(fc.array(items, { maxLength: 6 }), (prompt) => {
    const messages = findMessages(prompt, INPUT);
    expect(findUserText(prompt)).toBe(messages.length > 0 ? userText(messages) : undefined);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
