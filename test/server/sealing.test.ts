import { expect, onTestFinished, test, vi } from 'vitest';
import { startSealing } from '../../src/server/sealing.js';

/** Sealing on a fake clock. `sealed` lists each try as [second, position]. */
function watchSealing({ fails = false } = {}) {
  vi.useFakeTimers();
  const began = Date.now();
  const sealed = [];
  const warn = vi.fn();
  const store = {
    model: { head: 0 },
    history: { catalog: { through: 0 } },
    evictor: { async evict() {} },
    async seal(through) {
      sealed.push([(Date.now() - began) / 1000, through]);
      if (fails) throw new Error('The disk is full');
      store.history.catalog.through = through;
    },
  };
  const stop = startSealing(store, { warn });
  onTestFinished(() => {
    stop();
    vi.useRealTimers();
  });
  async function pass(seconds, entriesEachSecond = 0) {
    for (let second = 0; second < seconds; second++) {
      store.model.head += entriesEachSecond;
      await vi.advanceTimersByTimeAsync(1000);
    }
  }
  return { sealed, warn, pass };
}

test('a trickle is sealed one interval after it came', async () => {
  const { sealed, pass } = watchSealing();
  await pass(60, 10);
  expect(sealed).toEqual([
    [20, 0],
    [40, 200],
    [60, 400],
  ]);
});

test('a burst is sealed as soon as it has ended', async () => {
  const { sealed, pass } = watchSealing();
  await pass(3, 5000);
  await pass(5);
  expect(sealed).toEqual([[4, 15_000]]);
});

test('a flood is sealed while it lasts, but never its last second', async () => {
  const { sealed, pass } = watchSealing();
  await pass(6, 40_000);
  expect(sealed).toEqual([
    [3, 80_000],
    [5, 160_000],
  ]);
});

test('a burst that fails to be sealed is tried again at the interval, not each second', async () => {
  const { sealed, warn, pass } = watchSealing({ fails: true });
  await pass(1, 10_000);
  await pass(25);
  expect(sealed).toEqual([
    [2, 10_000],
    [22, 10_000],
  ]);
  expect(warn).toHaveBeenCalledTimes(2);
});
