import { expect, it } from 'vitest';
import { answerOf, inTurns, stretchesOf } from '../../src/viewer/conversation/history.js';
import { structureOf } from '../../src/viewer/text/json.js';

const ROLES = { s: 'SYSTEM', u: 'USER', a: 'ASSISTANT', t: 'TOOL' };
const messages = (names) =>
  names.split(' ').map((text) => ({ role: ROLES[text[0]], parts: [{ __typename: 'TextPart', text }] }));

/** History is in brackets. */
function divide(input, previous = undefined) {
  const { stretches } = stretchesOf(messages(input), previous && messages(previous));
  return stretches
    .map(({ isNew, messages }) => {
      const names = messages.map(({ parts }) => parts[0].text).join(' ');
      return isNew ? names : `(${names})`;
    })
    .join(' ');
}

it.each([
  ['a call that goes on', 's u1 a1 t1', 's u1', '(s) (u1) a1 t1'],
  ['a changed system prompt', 's2 u1 a1', 's1 u1', 's2 (u1) a1'],
  ['a window that has moved on', 's u2 a2 u3', 's u1 a1 u2', '(s) (u2) a2 u3'],
  ['a call that is repeated', 'u a t a t', 'u a t', '(u a t) a t'],
  ['a retry', 's u', 's u', '(s) (u)'],
  ['the first call of a later turn', 's u1 a1 u2', undefined, 's (u1 a1) u2'],
  ['a call that has only its system prompt in common', 's u2', 's u1', 's u2'],
])('tells what is new in %s', (_, input, previous, expected) => {
  expect(divide(input, previous)).toBe(expected);
});

it("parts an agent's joined text into its calls, and leaves an answer of its own alone", () => {
  expect(inTurns([answerOf('One.Two.')], ['One.', null, 'Two.'])).toEqual(['One.', 'Two.'].map(answerOf));
  expect(inTurns([answerOf('Two.')], ['One.', 'Two.'])).toEqual([answerOf('Two.')]);
});

// Numbers need the source text that browsers give to a reviver, so exact-text.test.ts has them.
it('reads an object or a list inside a string, and nothing else', () => {
  expect(['{"a":["b"]}', '{broken', '12'].map(structureOf)).toEqual([{ a: ['b'] }, null, null]);
});
