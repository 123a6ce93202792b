import fc from 'fast-check';
import { expect, it } from 'vitest';
import { bytesOf, pagesOf } from '../../src/mcp/answer.js';

it('cuts lines into pages that fit, and loses and breaks no character', () => {
  const line = fc.string({ unit: fc.constantFrom('a', ' ', 'é', '語', '😀'), maxLength: 150, size: 'max' });
  const property = fc.property(fc.array(line), fc.integer({ min: 20, max: 300 }), (lines, bytes) => {
    const pages = [...pagesOf(lines, bytes)];
    expect(pages.flat().join('')).toBe(lines.join(''));
    expect(pages.filter((page) => page.length === 0 || bytesOf(page) > bytes)).toEqual([]);
    expect(pages.flat().every((each) => each.isWellFormed())).toBe(true);
  });
  fc.assert(property, { seed: 1 });
});
