import { expect, test } from 'vitest';
import { enqueue, pause } from '../../src/core/scheduler.js';

/** Keeps the thread for longer than any slice. */
function useUpSlice() {
  for (const end = performance.now() + 9; performance.now() < end; );
}

async function work(priority, steps, onStep) {
  await new Promise((resume) => enqueue(priority, resume));
  for (let step = 0; step < steps; step++) {
    useUpSlice();
    onStep();
    await pause(priority);
  }
}

test('urgent work does not wait behind a queue of background work', async () => {
  const order = [];
  const background = Array.from({ length: 20 }, () => work('background', 1, () => order.push('background')));
  await Promise.all([...background, work('urgent', 3, () => order.push('urgent'))]);
  expect(order.lastIndexOf('urgent')).toBeLessThan(7);
});

test('background work goes on under endless urgent work', async () => {
  const order = [];
  const urgent = Array.from({ length: 20 }, () => work('urgent', 1, () => order.push('urgent')));
  await Promise.all([...urgent, work('background', 3, () => order.push('background'))]);
  expect(order.lastIndexOf('background')).toBeLessThan(7);
});

test('waiters go on in order, each as far as it can before the next', async () => {
  const order = [];
  await Promise.all(
    ['a', 'b', 'c'].map(async (name) => {
      await new Promise((resume) => enqueue('urgent', resume));
      for (let step = 0; step < 5; step++) order.push(await name);
    }),
  );
  expect(order.join('')).toBe('aaaaabbbbbccccc');
});

test('waiters that finish at once follow each other only until the slice is used up', async () => {
  const order = [];
  const waiter = (name, isLong) => () => {
    order.push(name);
    if (isLong) {
      useUpSlice();
      setImmediate(() => order.push('turn'));
    }
    return true;
  };
  await new Promise((resume) => {
    for (const each of [waiter('a'), waiter('b', true), waiter('c', true), waiter('d'), resume])
      enqueue('urgent', each);
  });
  expect(order.slice(0, 3)).toEqual(['a', 'b', 'c']);
  expect(order.indexOf('turn')).toBeLessThan(order.indexOf('d'));
  expect(order).toContain('turn');
});
