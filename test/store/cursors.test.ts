import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Cursors } from '../../src/store/cursors.js';

const cursors = new Cursors('0a1b2c3d', {
  head: 2 ** 47,
  receivedAtOf: (at) => Math.floor(at / 64) * 1000,
});
const position = fc.integer({ min: 0, max: 2 ** 48 - 1 });

test('cursors read back, and sort as their positions do', () => {
  const score = fc.double({ noNaN: true, noDefaultInfinity: true }).map((value) => value + 0);
  const property = fc.property(position, position, fc.option(score), (a, b, score) => {
    expect(cursors.decode(cursors.encode(a, score))).toEqual({
      position: a,
      stamp: Math.floor(a / 64),
      score,
    });
    expect(cursors.encode(a) < cursors.encode(b)).toBe(a < b);
  });
  fc.assert(property, { seed: 5, numRuns: 1000 });
});

test('a damaged cursor is refused with a code, or reads as a finite place', () => {
  const property = fc.property(fc.nat(29), fc.nat(3), fc.string({ maxLength: 4 }), (at, cut, text) => {
    const whole = cursors.encode(255, 1.5);
    let outcome: string;
    try {
      const value = cursors.decode(whole.slice(0, at) + text + whole.slice(at + cut));
      outcome =
        Number.isSafeInteger(value.position) && Number.isFinite(value.score ?? 0) ? 'read' : 'garbage';
    } catch (error) {
      outcome = error.code;
    }
    expect(['read', 'BAD_USER_INPUT', 'UNKNOWN_CURSOR']).toContain(outcome);
  });
  fc.assert(property, { seed: 6, numRuns: 2000 });
});
