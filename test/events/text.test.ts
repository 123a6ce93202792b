import { expect, test } from 'vitest';
import { containsText } from '../../src/events/text/contains.js';
import { needleOf } from '../../src/events/text/fold.js';
import { asciiJson } from '../support/awkward-text.js';
import { seeded } from '../support/random.js';

const finds = (value, text) => containsText(value, needleOf(text));

test.each([
  ['İstanbul', 'istanbul'],
  ['ILIK', 'ılık'],
  ['Straße', 'STRASSE'],
  ['GROẞ', 'groß'],
  ['ΟΔΟΣ', 'οδοσ'],
  ['café'.normalize('NFD'), 'CAFÉ'],
  ['한국어'.normalize('NFD'), '한국어'],
  ['e\u0323\u0302', 'e\u0302\u0323'],
  ['ﬁnal ｶﾞｲﾄﾞ ＡＢＣ', 'final ガイド abc'],
  ['Love\u00adlace\u00a0❤\ufe0f', 'Lovelace ❤'],
])('%s and %s are the same text', (one, other) => {
  expect([finds(one, other), finds(other, one)]).toEqual([true, true]);
});

test.each([
  ['JSON', asciiJson({ name: 'Jürgen 🦊' }), 'jürgen 🦊'],
  ['JSON in JSON', asciiJson([asciiJson({ said: 'a "b"\n東京' })]), 'a "b"\n東京'],
  ["Go's JSON", '{"to": "\\u003cada@example.com\\u003e"}', '<ada@example.com>'],
  ["PHP's JSON", '{"url": "https:\\/\\/example.com\\/a"}', 'example.com/a'],
  ['JSON that was cut off', '{"name": "J\\u00fcrgen", "ci', 'Jürgen'],
  ['JSON in prose', 'It said {"name": "J\\u00fcrgen"}.', 'Jürgen'],
  ['JSON, copied as it stands', '{"name": "J\\u00fcrgen"}', '"J\\u00fcrgen"'],
  ['what Python printed', "{'name': 'J\\xfcrgen O\\'Neill'}", "Jürgen O'Neill"],
  ['a path', 'C:\\new\\xdata', 'new\\xdata'],
  ['a path in JSON', asciiJson({ path: 'C:\\Users\\rené' }), 'rené'],
  ['a login in JSON', asciiJson({ login: 'CORP\\u123456 René' }), 'u123456 rené'],
  ['a key that is data', { 'ada@example.com': { plan: 'gold' } }, 'ada@example'],
  ['a number at some depth', { a: [{ b: 105 }] }, '105'],
])('a text is found in %s', (_, value, text) => {
  expect(finds(value, text)).toBe(true);
});

test.each([
  ['a letter with an accent', 'José'.normalize('NFD'), 'Jose'],
  ['a longer syllable', '한'.normalize('NFD'), '하'],
  ["an escape's digits", asciiJson([asciiJson({ city: '北京' })]), '5317'],
  ["an escape's letter", JSON.stringify({ text: 'Dear\nancy' }), 'nancy'],
  ['the name of a field', { city: 'Oslo' }, 'city'],
  ['any text, by a pattern', 'Oslo', '.*'],
])('a text is not found in %s', (_, value, text) => {
  expect(finds(value, text)).toBe(false);
});

test('a short text is not found in base64, where it may be by chance, but a long one is', () => {
  const random = seeded(1);
  const photo = Buffer.from(Array.from({ length: 3000 }, () => random.below(256))).toString('base64');
  const text = `Anna sent data:image/png;base64,${photo} today`;
  const found = ['anna', 'today', photo.slice(900, 904), photo.slice(900, 920)].map((each) =>
    finds(text, each),
  );
  expect(found).toEqual([true, true, false, true]);
});

test('a text of only invisible characters is refused, since it would match everything', () => {
  expect(() => needleOf('\u200b\u00ad')).toThrow(/only invisible characters/);
});
