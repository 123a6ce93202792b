import fc from 'fast-check';
import { expect, test } from 'vitest';
import { EventailError } from '../../src/core/errors.js';
import { hashJson } from '../../src/core/hash.js';
import { DEFAULT_LIMITS as limits } from '../../src/core/limits.js';
import { parseJson } from '../../src/core/parse-json.js';

test.each([
  ['[107505301260286111, -9007199254740993]', ['107505301260286111', '-9007199254740993']],
  ['[9007199254740991, 1e21, 0.12345678901234567890]', [9007199254740991, 1e21, 0.12345678901234568]],
  ['[NaN, Infinity, -Infinity]', ['NaN', 'Infinity', '-Infinity']],
  ['["NaN 107505301260286111 \\" NaN", "\\\\", NaN]', ['NaN 107505301260286111 " NaN', '\\', 'NaN']],
])('reads %s', (text, value) => {
  expect(parseJson(text, limits)).toEqual(value);
});

test('refuses deep nesting, but not brackets in text', () => {
  expect(() => parseJson('['.repeat(50_000), limits)).toThrow(/"jsonDepth"/);
  expect(parseJson(`"${'['.repeat(50_000)}"`, limits)).toHaveLength(50_000);
});

test('agrees with JSON.parse on JSON without large integers', () => {
  const safe = (_, value) => (Number.isInteger(value) && !Number.isSafeInteger(value) ? 0 : value);
  const property = fc.property(fc.jsonValue({ stringUnit: 'binary' }), (value) => {
    const text = JSON.stringify(value, safe);
    expect(parseJson(text, limits)).toEqual(JSON.parse(text));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('answers any text with a value or an error of its own', () => {
  const piece = fc.constantFrom(
    '"',
    '\\',
    '[',
    ']',
    '{',
    '}',
    ',',
    ':',
    '-',
    '.',
    'e',
    'NaN',
    'I',
    '9'.repeat(17),
    '1',
  );
  const property = fc.property(fc.array(piece, { maxLength: 12 }), (pieces) => {
    try {
      expect(parseJson(pieces.join(''), limits)).toBeDefined();
    } catch (error) {
      expect(error).toBeInstanceOf(EventailError);
    }
  });
  fc.assert(property, { seed: 2, numRuns: 3000 });
});

test('the hash ignores the order of keys and nothing else', () => {
  expect(hashJson({ a: 1, b: { c: 2, d: [3] } })).toBe(hashJson({ b: { d: [3], c: 2 }, a: 1 }));
  const different = [
    { a: 1, b: 2 },
    { a: 2, b: 1 },
    { a: '1', b: 2 },
    [1, 2],
    [2, 1],
    [[1], 2],
    ['ab'],
    ['a', 'b'],
    {},
    [],
    null,
    'null',
  ];
  for (let n = 0; n < 20_000; n++) different.push({ n, m: { n } }, `call_${n}`);
  expect(new Set(different.map(hashJson)).size).toBe(different.length);
});
