import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Cursors } from '../../src/store/cursors.js';

const stampAt = (position) => Math.floor(position / 64);
const cursors = new Cursors('0a1b2c3d', Buffer.alloc(32, 1), {
  model: { head: 2 ** 47 },
  clock: { stampAt, stampOf: ({ position }) => stampAt(position) },
  expiry: { through: 500, latest: 600 },
});
const position = fc.integer({ min: 0, max: 2 ** 48 - 1 });

test('cursors read back, and sort as their positions do', () => {
  const score = fc.double({ noNaN: true, noDefaultInfinity: true }).map((value) => value + 0);
  const property = fc.property(position, position, fc.option(score), (a, b, score) => {
    expect(cursors.decode(cursors.inList('runs.NEWEST', a, score), 'runs.NEWEST')).toEqual({
      position: a,
      stamp: Math.floor(a / 64),
      checked: 0,
      score,
      backlog: 0,
    });
    expect(cursors.encode(a) < cursors.encode(b)).toBe(a < b);
  });
  fc.assert(property, { seed: 5, numRuns: 1000 });
});

test('a damaged cursor is refused with a code, or reads as a finite place', () => {
  const property = fc.property(fc.nat(29), fc.nat(3), fc.string({ maxLength: 4 }), (at, cut, text) => {
    const whole = cursors.inList('runs', 255, 1.5);
    let outcome: string;
    try {
      const value = cursors.decode(whole.slice(0, at) + text + whole.slice(at + cut), 'runs');
      outcome =
        Number.isSafeInteger(value.position) && Number.isFinite(value.score ?? 0) ? 'read' : 'garbage';
    } catch (error) {
      outcome = error.code;
    }
    expect(['read', 'BAD_USER_INPUT', 'UNKNOWN_CURSOR']).toContain(outcome);
  });
  fc.assert(property, { seed: 6, numRuns: 2000 });
});

test('a cursor that is vouched for sorts in its place, and not after its plain form', () => {
  const event = { position: 100, receivedAt: 0 };
  const plain = cursors.of(event);
  cursors.vouchFor([event]);
  const sorted = [cursors.encode(99), cursors.of(event), plain, cursors.encode(101)];
  expect(sorted.toSorted()).toEqual(sorted);
  expect(sorted.map((cursor) => cursors.decode(cursor).checked)).toEqual([0, 600, 0, 0]);
});

test('a cursor of store format 1, which names no list, is good for any sorted list', () => {
  expect(cursors.decode('0a1b2c3d-0000000000ff-3_1.5', 'runs.NEWEST')).toMatchObject({
    position: 255,
    score: 1.5,
  });
  expect(() => cursors.decode('0a1b2c3d-0000000000ff-3_1.5')).toThrow('a sorted list');
});
