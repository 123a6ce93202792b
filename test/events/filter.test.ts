import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compileFilter, globMatcher } from '../../src/events/filter.js';

test('a glob matches what the equivalent regular expression does', () => {
  const text = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 8 });
  const property = fc.property(text('a', 'b', '.', '*'), text('a', 'b', '.'), (glob, type) => {
    const expected = new RegExp(`^${glob.replaceAll('.', '\\.').replaceAll('*', '.*')}$`).test(type);
    expect(globMatcher(glob)(type)).toBe(expected);
  });
  fc.assert(property, { seed: 3, numRuns: 5000 });
});

test('a glob that would make a regular expression backtrack for ever is answered', () => {
  expect(globMatcher(`${'*a'.repeat(500)}*b`)('a'.repeat(1000))).toBe(false);
});

test('refuses more than 1,000 types', () => {
  expect(() => compileFilter({ types: Array(1001).fill('a*') })).toThrow(/at most 1000/);
});

test('metadata compares each given key in depth', () => {
  const matches = (metadata) =>
    compileFilter({ metadata }).matchesBody({ details: {}, metadata: { a: { b: 1, c: 2 }, n: 1 } });
  expect([{ a: { c: 2, b: 1 } }, { n: 1 }].map(matches)).toEqual([true, true]);
  expect([{ a: { b: 1 } }, { n: '1' }, { absent: null }].map(matches)).toEqual([false, false, false]);
  expect(() => compileFilter({ metadata: 'prod' })).toThrow(/must be a JSON object/);
});
