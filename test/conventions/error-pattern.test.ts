import fc from 'fast-check';
import { expect, test } from 'vitest';
import { errorPattern } from '../../src/conventions/index.js';

test.each([
  ['Timeout after 30s (attempt 2 of 5)', 'Timeout after <n>s (attempt <n> of <n>)'],
  ['File not found: missing.txt', 'File not found: <path>'],
  ['cannot open /var/data/a or C:\\Users\\x or src/lib/util', 'cannot open <path> or <path> or <path>'],
  ['GET https://example.com/a?b=1 failed: 503.', 'GET <path> failed: 503.'],
  ["KeyError: 'user' isn't in \"the map\"", "KeyError: <value> isn't in <value>"],
  ['request req_8fA93k for 9907df40-8b1a-40b4-9028-923aeced694b', 'request <id> for <id>'],
  [
    'Traceback (most recent call last):\n  File "a.py", line 1\nValueError: bad size 7',
    'ValueError: bad size <n>',
  ],
  ['read/write error in fetch_report', 'read/write error in fetch_report'],
])('masks %j', (message, pattern) => {
  expect(errorPattern(message)).toBe(pattern);
});

test('gives a short pattern for any text, however long', () => {
  const unit = fc.string({
    unit: fc.constantFrom(...'a1.-/\\:\'"` \n\ud83e', '://'),
    minLength: 1,
    maxLength: 6,
  });
  const property = fc.property(unit, fc.constantFrom(1, 100, 100_000), (text, times) => {
    expect([...errorPattern(text.repeat(times))].length).toBeLessThanOrEqual(300);
  });
  fc.assert(property, { seed: 4, numRuns: 1000 });
});
