import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Cursors } from '../../src/store/cursors.js';

const stampAt = (position) => 1.8e12 + Math.floor(position / 100_000);
const cursorsOf = (secret, clock = stampAt) =>
  new Cursors('0a1b2c3d', Buffer.alloc(32, secret), {
    model: { head: 2 ** 47 },
    clock: { stampAt: clock, stampOf: ({ position }) => clock(position) },
    expiry: { through: 500, latest: 600 },
  });
const cursors = cursorsOf(1);
const { opaque } = cursors;
const position = fc.integer({ min: 1, max: 2 ** 47 });
const distance = fc.oneof(fc.integer({ min: 1, max: 20 }), fc.integer({ min: 1, max: 200_000 }));

test('they read back, and sort as the log does', () => {
  const score = fc.double({ noNaN: true, noDefaultInfinity: true }).map((value) => value + 0);
  const property = fc.property(position, distance, distance, score, (a, toB, toC, score) => {
    const [b, c] = [a + toB, a + toB + toC];
    const inOrder = [
      opaque.encode(a - 1),
      opaque.of({ position: b }),
      opaque.encode(c - 1, opaque.sortKeyOf({ position: b })()),
      opaque.of({ position: a, dueAt: c }),
      opaque.of({ position: b, dueAt: c }),
      opaque.of({ position: c }),
    ];
    expect(inOrder.toSorted()).toEqual(inOrder);
    const places = inOrder.map((cursor) => cursors.decode(cursor));
    expect(places.map(({ position }) => position)).toEqual([a - 1, b, c - 1, c - 1, c - 1, c]);
    expect(places.map(({ backlog }) => backlog)).toEqual([0, 0, 0, a, b, 0]);
    const inList = opaque.inList('runs.NEWEST', a, score);
    expect(cursors.decode(inList, 'runs.NEWEST')).toMatchObject({ position: a, score });
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('an event that comes again never has a greater cursor', () => {
  const event = { position: 100 };
  const first = opaque.of(event);
  expect(cursorsOf(1).opaque.of(event)).toBe(first);
  cursors.vouchFor([event]);
  const inOrder = [opaque.of({ position: 99 }), opaque.of(event), first, opaque.of({ position: 101 })];
  expect(inOrder.toSorted()).toEqual(inOrder);
  expect(cursors.decode(inOrder[1]).checked).toBe(600);
});

test('the same event sorts as high after a few events of others as after a million', () => {
  const keys = (position) =>
    Array.from({ length: 200 }, (_, at) => cursorsOf(1, () => 1.8e12 + at).opaque.sortKeyAt(position));
  const medianOf = (texts) =>
    Number.parseInt(texts.map((text) => text.slice(9, 16)).sort()[100], 32) / 2 ** 32;
  for (const position of [3, 1e6, 1e9]) expect(Math.abs(medianOf(keys(position)) - 0.5)).toBeLessThan(0.1);
});

test('one that is altered anywhere, or is of another store, is refused', () => {
  for (const [cursor, list] of [
    [opaque.encode(7, opaque.sortKeyAt(5))],
    [opaque.inList('spans', 7), 'spans'],
  ]) {
    expect(cursors.decode(cursor, list).position).toBe(7);
    for (let at = 0; at < cursor.length; at++) {
      const altered = cursor.slice(0, at) + (cursor[at] === '1' ? '2' : '1') + cursor.slice(at + 1);
      expect(() => cursors.decode(altered, list)).toThrow(/cursor/);
    }
    expect(() => cursorsOf(2).decode(cursor, list)).toThrow('has been replaced');
  }
  expect(() => cursors.decode(opaque.inList('spans', 7))).toThrow('a place in spans');
});
