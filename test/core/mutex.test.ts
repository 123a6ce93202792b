import { expect, test } from 'vitest';
import { Mutex } from '../../src/core/mutex.js';

const settle = () => new Promise((resolve) => setImmediate(resolve));

test('a ticket is ready when all earlier ones have ended, in whatever order', async () => {
  const mutex = new Mutex();
  const tickets = Array.from({ length: 4 }, () => mutex.take());
  const ready = [];
  for (const [index, ticket] of tickets.entries()) ticket.ready?.then(() => ready.push(index));
  expect(tickets[0].ready).toBeUndefined();
  tickets[1].end();
  tickets[3].end();
  const late = mutex.take();
  late.ready.then(() => ready.push('late'));
  await settle();
  expect(ready).toEqual([]);
  tickets[0].end();
  tickets[0].end();
  await settle();
  expect(ready).toEqual([1, 2]);
  tickets[2].end();
  await settle();
  expect(ready).toEqual([1, 2, 3, 'late']);
  late.end();
  expect(mutex.take().ready).toBeUndefined();
});
