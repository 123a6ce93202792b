import { expect, it } from 'vitest';
import { PositionSet } from '../../src/core/position-set.js';

it.each([0, 1, 7, 8, 13])('adds the positions at some offsets from one that is %i past its first', (past) => {
  const first = 2 ** 40 + 3;
  const offsets = [0, 1, 7, 8, 9, 30, 63];
  const set = new PositionSet(first, first + past + 63);
  set.addAll(first + past, Uint32Array.from(offsets));

  const all = Array.from({ length: 100 }, (_, at) => first + at);
  expect(all.filter((position) => set.has(position))).toEqual(offsets.map((offset) => first + past + offset));
});

it.each([[[]], [[100]], [[103, 104, 131]], [[107, 108, 150]]])(
  'next finds the nearest of %j, or the edge',
  (held) => {
    const set = new PositionSet(100, 150);
    for (const position of held) set.add(position);
    for (let from = 100; from <= 150; from++) {
      expect(set.next(from, 1)).toBe(held.find((position) => position >= from) ?? 151);
      expect(set.next(from, -1)).toBe(held.findLast((position) => position <= from) ?? 99);
    }
  },
);
