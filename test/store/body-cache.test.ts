import { expect, test } from 'vitest';
import { runTask } from '../../src/event-system/task.js';
import { toRows } from '../../src/log/rows.js';
import { BodyCache, BodySpace } from '../../src/store/body-cache.js';

function commit(cache, head, count) {
  const entries = Array.from({ length: count }, (_, at) => ({ header: '[]', body: `"é ${head + 1 + at}"` }));
  for (const row of runTask(toRows(head, entries))) cache.addRow(row);
}

test('it gives the bodies of its rows, and nothing for the positions between them', () => {
  const cache = new BodyCache(new BodySpace(1e6));
  commit(cache, 1, 2);
  commit(cache, 4, 1);
  commit(cache, 6, 600);
  const positions = Array.from({ length: 608 }, (_, position) => position);
  expect(positions.map((position) => cache.get(position))).toEqual(
    positions.map((position) => ([0, 1, 4, 6, 607].includes(position) ? undefined : `"é ${position}"`)),
  );
  cache.clear();
  expect([cache.get(2), cache.get(5), cache.bytes]).toEqual([undefined, undefined, 0]);
});

test('rows give way to newer ones, within the space', () => {
  const cache = new BodyCache(new BodySpace(100_000));
  for (let head = 0; head < 10_000; head += 100) commit(cache, head, 100);
  expect(cache.bytes).toBeLessThanOrEqual(100_000);
  expect([cache.get(1), cache.get(10_000)]).toEqual([undefined, '"é 10000"']);
});
