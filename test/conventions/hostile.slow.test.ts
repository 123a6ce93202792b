import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { errorPattern, factsOf, failureOf } from '../../src/conventions/index.js';
import { json, logRecord, own, read, stored, summarize } from './support.js';

// Keys and values come from the words in the conventions' own source, so a new producer is tried without a change here.
const FOLDER = new URL('../../src/conventions/', import.meta.url);
const source = readdirSync(FOLDER, { recursive: true })
  .filter((file) => file.endsWith('.ts'))
  .sort()
  .map((file) => readFileSync(new URL(file, FOLDER), 'utf8'))
  .join('\n');
const words = (shape) => [...new Set([...source.matchAll(shape)].map(([, word]) => word))];
const KEYS = words(/'([a-z]\w*(?:\.\w+)+|metadata|events|\w+_\w+)'/g);
const WORDS = [...words(/[.'\s]([a-zA-Z_-]{2,24})(?=[':\s])/g), '__proto__', 'constructor', 'toString'];
const COMMON =
  'role type content parts messages text user assistant tool tool_calls output kwargs usage'.split(' ');

const word = fc.oneof(fc.constantFrom(...COMMON), fc.constantFrom(...WORDS));
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(word, fc.constantFrom(null, true, -1, 0, 7, 1e308, '', '{"a', '[[', '"', "{'a': 1}", 'eyJ')),
    fc.array(tie('value'), { maxLength: 3 }),
    fc.dictionary(word, tie('value'), { maxKeys: 4 }),
    tie('value').map(json),
  ),
}));
const spreadKey = fc
  .tuple(
    fc.constantFrom('llm.input_messages.0.message', 'gen_ai.prompt.1', 'gen_ai.completion.0'),
    fc.array(word, { maxLength: 3 }),
  )
  .map((parts) => parts.flat().join('.'));
const attributes = fc.dictionary(
  fc.oneof(fc.constantFrom(...KEYS), fc.constantFrom(...KEYS), spreadKey),
  value,
  { maxKeys: 25, size: 'max' },
);
const operation = fc.constantFrom('chat', 'execute_tool', 'invoke_agent', null);
const eventName = fc.constantFrom('exception', 'gen_ai.choice', 'gen_ai.user.message', 'gen_ai.tool.message');

test('no span throws, and its flags agree with its texts', () => {
  const rest = fc.record({
    scope: fc.constantFrom('', 'gen_ai', 'langchain', 'pydantic-ai', 'strands'),
    status: fc.oneof(value, fc.record({ code: fc.constant('ERROR'), message: value })),
    events: fc.oneof(
      value,
      fc.array(fc.record({ name: eventName, attributes: fc.dictionary(word, value, { maxKeys: 3 }) }), {
        maxLength: 2,
      }),
    ),
    omitted: value,
    flags: value,
  });
  const property = fc.property(attributes, operation, rest, (given, name, others) => {
    const events = stored({ ...given, 'gen_ai.operation.name': name }, others);
    expect(summarize(events, events).input).toBeInstanceOf(Array);
  });
  fc.assert(property, { seed: 11, numRuns: 250 });
  expect({}.role).toBe(undefined);
});

test('no other event throws', () => {
  const type = fc.constantFrom(
    'model_request',
    'model_response',
    'tool_start',
    'tool_error',
    'error',
    'run_score',
    'span_log',
  );
  const property = fc.property(
    type,
    fc.dictionary(word, value),
    value,
    eventName,
    (name, details, otel, eventType) => {
      for (const event of [
        own(name, details),
        own(name, details, { otel }),
        own(name, {}, { otel: { ...details, span_id: 's' } }),
        logRecord(eventType, otel),
      ]) {
        expect(factsOf(event).flags).toBeGreaterThanOrEqual(0);
        failureOf(event);
      }
      summarize([own(name, details)]);
    },
  );
  fc.assert(property, { seed: 12, numRuns: 250 });
});

// Quadratic work on a million characters would outlast the test's time limit.
test.each(['[', '{"messages":', "{'a':'", '\\', ' ', 'A', 'data:a', '\n\nA.', '<think>', '\n    at '])(
  'a million characters of %j are read as text',
  (unit) => {
    const text = unit.repeat(1_000_000 / unit.length);
    const content = { 'input.value': text, 'output.value': text, metadata: text };
    const tool = read(
      { 'openinference.span.kind': 'TOOL', ...content },
      { status: { code: 'ERROR', message: text } },
    );
    expect([tool.arguments === text, tool.outcome]).toEqual([true, 'failed']);
    expect(read({ 'openinference.span.kind': 'LLM', ...content }, { scope: 'langchain' }).type).toBe(
      'model_request',
    );
    expect(errorPattern(text).length).toBeLessThanOrEqual(300);
  },
);

test('JSON that is nested too deeply stays text, and long integers stay exact', () => {
  const argumentsOf = (text) =>
    read({ 'gen_ai.tool.name': 't', 'gen_ai.tool.call.arguments': text }).arguments;
  const deep = '['.repeat(50_000) + ']'.repeat(50_000);
  expect(argumentsOf(deep)).toBe(deep);
  expect(argumentsOf('{"id":12345678901234567891}')).toEqual({ id: '12345678901234567891' });
});

test('very many messages and parts are all read', () => {
  const parts = Array.from({ length: 130_000 }, () => ({ type: 'function_call' }));
  const { input } = read({ 'input.value': json([{ role: 'user', content: 'Hi' }, ...parts]) });
  expect(input[1].parts).toHaveLength(130_000);
});
