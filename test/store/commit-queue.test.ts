import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { enqueue } from '../../src/core/scheduler.js';
import { CommitQueue } from '../../src/store/commit-queue.js';

const requestOf = (bodyBytes) => ({ items: [{ bodyBytes }], resolve() {}, reject() {} });

/** A queue whose large commit is under way while a small request waits, and some background work that is due. */
async function behindLargeCommit() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => {
    vi.runOnlyPendingTimers();
    vi.useRealTimers();
  });
  const queue = new CommitQueue();
  queue.push(requestOf(8e6));
  queue.take();
  queue.push(requestOf(10));
  let hasRun = false;
  const work = new Promise((resolve) => enqueue('background', resolve)).then(() => {
    hasRun = true;
  });
  for (let turn = 0; turn < 10; turn++) await nextTurn();
  expect(hasRun).toBe(false);
  return { queue, work };
}

test('background work stands back while a small request waits for a large commit', async () => {
  const { queue, work } = await behindLargeCommit();
  expect(queue.take()).toHaveLength(1);
  await work;
});

test('a commit that takes long holds background work only once, however many requests wait for it', async () => {
  const { queue, work } = await behindLargeCommit();
  vi.advanceTimersByTime(399);
  queue.push(requestOf(10));
  vi.advanceTimersByTime(1);
  queue.push(requestOf(10));
  await work;
});
