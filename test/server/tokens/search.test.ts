import { expect, test } from 'vitest';
import { asciiJson } from '../../support/awkward-text.js';
import { script } from '../../support/samples.js';
import { AGENT, MODEL, spansFrom, TOOL } from '../../support/traces.js';
import { ALL, startApp } from './support.js';

const span = spansFrom();
const text = (role, content) => ({ role, parts: [{ type: 'text', content }] });
const MARKS =
  'ask answer system earlier thought argument result inner document own tag streamed reasoned internal'
    .split(' ')
    .map((word) => `ü-${word}`);

function trace() {
  const messages = (input, output) => ({
    'gen_ai.input.messages': asciiJson(input),
    'gen_ai.output.messages': asciiJson(output),
  });
  const [ask, answer] = [text('user', 'ü-ask'), text('assistant', 'ü-answer')];
  const thought = { role: 'assistant', parts: [{ type: 'reasoning', content: 'ü-thought' }] };
  const prompt = [text('system', 'ü-system'), text('user', 'ü-earlier'), text('assistant', 'Hi'), ask];
  const data = {
    'gen_ai.tool.call.arguments': asciiJson({ q: 'ü-argument' }),
    'gen_ai.tool.call.result': 'ü-result',
  };
  const spans = [
    span(1, 0, [0, 9], {
      ...AGENT('clerk'),
      ...messages([ask], [answer]),
      'user.id': 'ann',
      'shop.note': 'ü-own',
    }),
    span(2, 1, [1, 4], TOOL('look_up', { ...data, 'retrieval.documents.0.document.content': 'ü-document' })),
    span(3, 2, [2, 3], MODEL(1, messages([text('user', 'ü-inner')], [text('assistant', 'ü-inner')]))),
    span(4, 1, [5, 8], MODEL(1, messages(prompt, [thought, answer]))),
  ];
  return JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans }] }] });
}

const ownEvents = () =>
  script([
    ['agent_start', { stream: true }, { metadata: { user: 'ann', tags: ['ü-tag'] } }],
    ...['u', '\u0308-reasoned'].map((content) => ['reasoning_delta', { content }]),
    ...['u', '\u0308-streamed'].map((content) => ['text_delta', { content }]),
    ...['ü-', 'internal'].map((content) => ['text_delta', { content, internal: true }]),
  ]);

const MESSAGE = `parts {
  ... on TextPart { text } ... on ReasoningPart { text } ... on ToolCallPart { arguments } ... on ToolResultPart { result }
}`;
const SHOWN = `{
  events { nodes { details metadata } }
  runs { nodes { title answer spans { nodes { text input { ${MESSAGE} } output { ${MESSAGE} } arguments result } } } }
}`;
const SEARCH = 'query ($text: String) { runs(filter: { text: $text }) { totalCount } }';

test.each([
  [[], 'ask answer streamed'],
  [['METADATA'], 'tag'],
  [['TOOL_DATA'], 'argument result'],
  [['PROMPTS'], 'system earlier thought'],
  [['PROMPTS', 'TOOL_DATA', 'METADATA', 'ERRORS'], 'inner'],
  [ALL, 'document own'],
])('a token that reveals %j finds a text exactly if it is shown', async (reveal, expected) => {
  const app = await startApp();
  await app.traces(trace());
  await app.publish(ownEvents());
  const holder = await app.holder({ labels: { user: 'ann' } }, { reveal });
  const all = JSON.stringify(await holder.query(SHOWN)).normalize();
  const found = [];
  for (const text of MARKS) if ((await holder.query(SEARCH, { text })).runs.totalCount > 0) found.push(text);
  expect(found).toEqual(MARKS.filter((mark) => all.includes(mark)));
  expect(found).toEqual(expect.arrayContaining(expected.split(' ').map((word) => `ü-${word}`)));
  expect(found.includes('ü-document')).toBe(reveal === ALL);
});
