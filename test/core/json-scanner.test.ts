import fc from 'fast-check';
import { expect, test } from 'vitest';
import { JsonScanner } from '../../src/core/json-scanner.js';

/** Where the punctuation outside strings lies, found a character at a time. */
function punctuationOf(text, isLines) {
  const found = [];
  let inString = false;
  for (let at = 0; at < text.length; at++) {
    if (text[at] === '"') inString = !inString;
    else if (!inString && ',:[]{}'.includes(text[at])) found.push(at);
    else if (inString && text[at] === '\\') at++;
    else if (isLines && text[at] === '\n') inString = false;
  }
  return found;
}

test('finds the punctuation outside strings of any length, wherever it is stopped', () => {
  const pieces = fc.constantFrom(
    '"',
    '"',
    '\\',
    '\\\\',
    '\n',
    ',',
    '{',
    ']',
    'a',
    'b'.repeat(47),
    'c,'.repeat(60),
  );
  const texts = fc.array(pieces, { maxLength: 40, size: 'max' }).map((list) => list.join(''));
  const property = fc.property(
    texts,
    fc.boolean(),
    fc.integer({ min: 1, max: 300 }),
    (text, isLines, step) => {
      const scanner = new JsonScanner(Buffer.from(text), isLines);
      const found = [];
      while (scanner.at < text.length) {
        const stop = Math.min(text.length, scanner.at + step);
        while (scanner.next(stop)) found.push(scanner.at - 1);
      }
      expect(found).toEqual(punctuationOf(text, isLines));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
