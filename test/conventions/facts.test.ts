import { expect, test } from 'vitest';
import {
  AWAITS_PARENT,
  COMPLETES,
  CONTENT,
  FAILURE,
  factsOf,
  labelValue,
  TITLED,
  TRACED,
} from '../../src/conventions/index.js';
import { json, logRecord, own, read, says, stored, summarize } from './support.js';

const labelsOf = (metadata) => factsOf(own('step', {}, metadata)).extra?.labels;

test('labels are the scalars at the top of the metadata', () => {
  expect(
    labelsOf({ user: 7, beta: false, plan: 'pro', empty: '', none: null, deep: { a: 1 }, list: [1] }),
  ).toEqual([
    ['user', '7'],
    ['beta', 'false'],
    ['plan', 'pro'],
  ]);
  expect(factsOf(own('step')).extra).toBe(null);
});

test('the user has room after 64 other labels', () => {
  const many = Object.fromEntries(Array.from({ length: 100 }, (_, at) => [`key${at}`, at]));
  const labels = labelsOf({ ...many, user: 'u1' });
  expect([labels.length, labels.at(-1)]).toEqual([65, ['user', 'u1']]);
});

test('a long value never equals another', () => {
  const long = '🤖'.repeat(128);
  const texts = [long, `${long}a`, `${long}b`, `${long}\ud800`, `${long}\ud801`, labelValue(`${long}a`)];
  const values = texts.map(labelValue);
  expect(new Set(values).size).toBe(texts.length);
  expect(values[0]).toBe(long);
  for (const value of values) expect([value.length <= 256, value.isWellFormed()]).toEqual([true, true]);
  expect(labelsOf({ user: texts[1] })).toEqual([['user', values[1]]]);
});

test("a trace's labels have Eventail's names, and its other attributes are none", () => {
  const resource = {
    'service.name': 'shop',
    'service.version': '1.4',
    'deployment.environment': 'prod',
    'host.name': 'h',
  };
  expect(read({ 'enduser.id': 'u1', 'http.method': 'GET' }, { resource }).labels).toEqual({
    user: 'u1',
    service: 'shop',
    release: '1.4',
    environment: 'prod',
  });
  expect(read({}, { resource: { 'service.name': 'unknown_service:node' } }).labels).toEqual({});
});

test('equal arguments have one hash, in any order and by any route', () => {
  const hashOf = (event) => factsOf(event).extra.arguments;
  const hash = hashOf(own('tool_start', { arguments: { a: 1, b: [2] } }));
  const [traced] = stored({ 'gen_ai.tool.name': 't', 'gen_ai.tool.call.arguments': '{"b": [2], "a": 1}' });
  expect([hashOf(traced), hashOf(own('tool_call', { arguments: '{"b":[2],"a":1}' }))]).toEqual([hash, hash]);
  expect(hashOf(own('tool_start', { arguments: { a: 2, b: [2] } }))).not.toBe(hash);
});

test("a response's id has one hash by any route", () => {
  const { call } = read({ 'gen_ai.operation.name': 'chat', 'gen_ai.response.id': 'resp_1' });
  expect(call).toBeGreaterThan(0);
  expect(factsOf(own('model_response', { responseId: 'resp_1' })).call).toBe(call);
});

test('a score has its name and value', () => {
  expect(factsOf(own('run_score', { name: 'thumbs', value: 0 }))).toMatchObject({
    name: 'thumbs',
    extra: { score: 0 },
  });
});

test("a model response's usage includes its cache", () => {
  const usageOf = (input_tokens) =>
    factsOf(own('model_response', { input_tokens, cached_input_tokens: 600, reasoning_tokens: 4 })).usage;
  expect(usageOf(1000)).toEqual([1000, null, null, null, 600, null, 4]);
  expect(usageOf(6)[0]).toBe(606);
});

test.each([
  ['agent_start', { message: 'Hi' }, 'Hi', null],
  ['agent_start', { message: ' \n' }, null, null],
  ['model_request', { messages: [says('user', 'Old'), { role: 'user', content: 'Hi' }] }, 'Hi', null],
  ['model_request', { messages: 12 }, null, null],
  ['message_sent', { content: 'Hi' }, 'Hi', null],
  ['step', { content: 'Done.' }, null, 'Done.'],
  ['text_delta', { content: 'Done.' }, null, null],
  ['agent_complete', { response: 'Done.' }, null, 'Done.'],
  ['run_complete', { result: 'Done.' }, null, 'Done.'],
  ['run_complete', { result: { state: 1 } }, null, null],
  ['run_complete', { result: 'Out of steps', success: false }, null, null],
  ['tool_complete', { result: 'Done.' }, null, null],
])('the title and answer of %s with %j', (type, details, title, answer) => {
  expect(summarize([own(type, details)])).toMatchObject({ title, answer });
});

test('a span awaits its parent unless that is flagged remote', () => {
  const awaits = (rest) => Boolean(factsOf(stored({}, rest)[0]).flags & AWAITS_PARENT);
  const parent_span_id = 'p';
  expect(
    [{}, { parent_span_id }, { parent_span_id, flags: 0x101 }, { parent_span_id, flags: 0x301 }].map(awaits),
  ).toEqual([false, true, true, false]);
});

test('a span that an older release read as an operation is read anew from its metadata', () => {
  const attributes = {
    'langfuse.observation.type': 'agent',
    'langfuse.session.id': 't1',
    'langfuse.observation.input': 'Hi',
  };
  const [start] = stored(attributes, { name: 'clerk' });
  const old = own('operation_start', { operation: 'clerk', message: 'Wrong' }, start.metadata);
  expect(factsOf(old)).toMatchObject({ name: null, extra: { kind: 'AGENT', agent: 'clerk', thread: 't1' } });
  expect(summarize([old]).title).toBe('Hi');
  expect(factsOf(start).extra).toBe(null);
});

test('a completion describes its whole span, and a log record only holds content', () => {
  const [open] = stored({ 'gen_ai.system_instructions': 'Be brief.' }, { open: true });
  const attributes = {
    'gen_ai.operation.name': 'chat',
    'gen_ai.usage.input_tokens': 40,
    'gen_ai.input.messages': json([says('user', 'Hi')]),
  };
  const completion = own(
    'model_response',
    {},
    { otel: { span_id: 's', name: 'chat m1', attributes, status: { code: 'ERROR' } } },
  );
  expect(factsOf(completion)).toMatchObject({
    flags: TRACED | COMPLETES | FAILURE | TITLED,
    name: 'm1',
    usage: [40],
  });
  expect(summarize([open, completion]).input).toEqual([says('system', 'Be brief.'), says('user', 'Hi')]);
  expect(factsOf(logRecord('gen_ai.user.message', { content: 'Hi' })).flags).toBe(TRACED | CONTENT | TITLED);
});
