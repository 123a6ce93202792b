import { expect, test } from 'vitest';
import { json, read, says, thinks } from '../support.js';

const action = (subtype, name, more) => ({
  'genkit:type': 'action',
  'genkit:metadata:subtype': subtype,
  'genkit:name': name,
  ...more,
});

test("a Gemini call has its plugin's provider, its thinking and its cache", () => {
  const usage = {
    inputTokens: 90,
    outputTokens: 10,
    totalTokens: 130,
    thoughtsTokens: 30,
    cachedContentTokens: 40,
  };
  const message = { role: 'model', content: [{ reasoning: 'Hm.' }, { text: 'Cold.' }] };
  expect(
    read(action('model', 'vertexai/gemini-2.5-pro', { 'genkit:output': json({ message, usage }) })),
  ).toMatchObject({
    name: 'gemini-2.5-pro',
    provider: 'vertexai',
    usage: { input: 90, output: 40, cachedInput: 40, reasoning: 30 },
    output: [says('assistant', thinks('Hm.'), 'Cold.')],
  });
});

test('an interrupted tool is paused, and a retriever is an operation with its raw input', () => {
  expect(read(action('tool', 'pay', { 'genkit:metadata:interrupt': '{}' })).outcome).toBe('paused');
  const retrieved = read(action('retriever', 'docs', { 'genkit:input': json({ k: 3 }) }));
  expect(retrieved).toMatchObject({ type: 'operation_start', rawInput: { k: 3 } });
});
