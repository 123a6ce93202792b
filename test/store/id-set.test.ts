import { expect, test } from 'vitest';
import { hashId, IdSet } from '../../src/store/id-set.js';
import { stopClock } from './history/support.js';

const ids = (prefix, count) => Array.from({ length: count }, (_, at) => `${prefix}${at}`);
const add = (set, some, seconds) =>
  set.add(some.map(hashId).join(''), Math.floor(Date.now() / 1000) + seconds);

test('it holds each id until its own time, however it has grown', () => {
  const wait = stopClock();
  const set = new IdSet();
  const [early, late] = [ids('early', 3000), ids('late', 3000)];
  add(set, late, 20);
  add(set, [...early, late[0]], 10);
  const held = () => [...early, ...late, ...ids('other', 3000)].filter((id) => set.has(id));
  expect(held()).toEqual([...early, ...late]);
  wait(10_000);
  expect(held()).toEqual(late);
  wait(10_000);
  expect([held(), set.isEmpty]).toEqual([[], true]);
});

test('when it is full, it forgets those that would expire first', () => {
  stopClock();
  const set = new IdSet(1024);
  const [lasting, brief] = [ids('lasting', 500), ids('brief', 5000)];
  add(set, lasting, 20);
  add(set, brief, 10);
  expect(lasting.filter((id) => set.has(id))).toEqual(lasting);
  expect(brief.filter((id) => set.has(id)).length).toBeLessThanOrEqual(768 - 500);
  expect(set.has(brief.at(-1))).toBe(true);
});
