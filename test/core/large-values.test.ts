import { expect, test } from 'vitest';
import { hashInSlices, hashJson } from '../../src/core/hash.js';
import { isLargeValue, writeJson } from '../../src/core/large-values.js';
import { DEFAULT_LIMITS } from '../../src/core/limits.js';
import { parseText } from '../../src/core/sliced-json.js';
import { toJson, toJsonInSlices } from '../../src/core/to-json.js';

/** Runs sliced work to its end, with another hash made at each pause, as other requests would. */
function run(work) {
  for (let pauses = 0; ; pauses++) {
    const { done, value } = work.next();
    if (done) return { value, pauses };
    hashJson({ other: pauses });
  }
}

const many = (make) => Array.from({ length: 30_000 }, (_, n) => make(n));

test.each([
  ['tiny objects', { a: 1, items: many((n) => ({ n })), z: [] }],
  ['many keys', Object.fromEntries([['__proto__', many(String)], ...many((n) => [`"${n}`, n / 3])])],
  ['large lists within lists', [[many(() => null), 1e20], {}, { '': many(() => true) }]],
  ['a long text of surrogate pairs', ['\ud800', `a${'😀'.repeat(300_000)}\n`, ...many(String)]],
])('copies, hashes, writes and parses %s in slices as it would at once', (_, value) => {
  const text = JSON.stringify(value);
  const pieces = [];
  const steps = [
    toJsonInSlices(value, 'details', DEFAULT_LIMITS),
    parseText(text, null),
    hashInSlices(value),
    writeJson(value, (piece) => pieces.push(piece)),
  ].map(run);
  const [copy, parsed, hash] = steps.map((step) => step.value);
  expect(
    [JSON.stringify(copy), JSON.stringify(parsed), pieces.join('')].map((each) => each === text),
  ).toEqual([true, true, true]);
  expect([isLargeValue(value), hash]).toEqual([true, hashJson(value)]);
  for (const { pauses } of steps) expect(pauses).toBeGreaterThan(3);
});

test('a large copy treats what is not JSON as a small one does', () => {
  const odd = [undefined, new Date(0), new Set([1]), 2n ** 70n, Number.NaN];
  const value = {
    gone: undefined,
    list: [...odd, ...many(String)],
    own: { toJSON: () => 1, list: many(String) },
  };
  expect(run(toJsonInSlices(value, 'details', DEFAULT_LIMITS)).value).toEqual(
    toJson(value, 'details', DEFAULT_LIMITS),
  );
  value.list.unshift(value);
  expect(() => run(toJsonInSlices(value, 'details', DEFAULT_LIMITS))).toThrow('contains itself');
});
