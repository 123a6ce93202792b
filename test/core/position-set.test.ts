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
