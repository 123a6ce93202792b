import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { Budget } from '../../src/core/budget.js';
import { DEFAULT_LIMITS } from '../../src/core/limits.js';
import { seeded } from '../support/random.js';

const MiB = 1024 * 1024;
const newBudget = () => new Budget({ ...DEFAULT_LIMITS, inFlightBytes: 16 * MiB });

/** A budget whose room for large work is all taken, and the reservation that is past it. */
function fullBudget() {
  const budget = newBudget();
  const [shared, single] = [budget.reservation(), budget.reservation()];
  expect([shared.reserve(12 * MiB), single.reserve(500 * MiB)]).toEqual([undefined, undefined]);
  return { budget, single };
}

afterEach(() => vi.useRealTimers());

test('large work waits for room, and small work goes on meanwhile', async () => {
  const { budget, single } = fullBudget();
  const waiting = budget.reservation().reserve(2 * MiB);
  expect([budget.waiting, budget.reservation().reserve(MiB)]).toEqual([1, undefined]);
  single.release();
  await waiting;
  expect([budget.waiting, budget.bytes]).toEqual([0, 15 * MiB]);
});

test('a request that finds no room in time is refused as retryable, and a delivery waits on', async () => {
  vi.useFakeTimers();
  const { budget } = fullBudget();
  const refusal = budget
    .reservation()
    .reserve(2 * MiB)
    .catch((error) => error.extensions);
  void budget.reservation({ delivery: true }).reserve(2 * MiB);
  await vi.advanceTimersByTimeAsync(60_000);
  expect([await refusal, budget.waiting]).toEqual([{ code: 'STORE_UNAVAILABLE', limit: 'inFlightBytes' }, 1]);
});

test('a stalled client is cut off only while others wait, and a slow one is not', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval', 'setTimeout', 'clearTimeout', 'performance'] });
  const budget = newBudget();
  const cut = new Set();
  for (const [name, moved] of Object.entries({ stalled: () => 0, slow: () => performance.now() * 100 })) {
    const reservation = budget.reservation();
    reservation.reserve(12 * MiB);
    reservation.waitFor({ moved, cut: () => cut.add(name) });
  }
  await vi.advanceTimersByTimeAsync(60_000);
  expect([...cut]).toEqual([]);
  void budget.reservation({ delivery: true }).reserve(2 * MiB);
  await vi.advanceTimersByTimeAsync(60_000);
  expect([...cut]).toEqual(['stalled']);
});

test.each([1, 2, 3])(
  'reservations that grow at random all finish, within the budget and one reservation (seed %i)',
  async (seed) => {
    const budget = newBudget();
    const { below } = seeded(seed);
    const random = () => below(1000) / 1000;
    let peak = 0;
    async function work() {
      const reservation = budget.reservation();
      for (let step = 0; step < 8; step++) {
        await reservation.reserve(reservation.bytes + Math.ceil(random() ** 3 * 5 * MiB));
        // A reservation that waits keeps what it held while it was small.
        peak = Math.max(peak, budget.bytes - budget.single.used - budget.waiting * MiB);
        if (random() < 0.5) await new Promise(setImmediate);
      }
      reservation.release();
    }
    await Promise.all(Array.from({ length: 50 }, work));
    expect(peak).toBeLessThanOrEqual(16 * MiB);
    expect([budget.bytes, budget.waiting]).toEqual([0, 0]);
  },
);

test('projects that keep all that they can get leave room for another', () => {
  const whole = newBudget();
  const fill = (bytes) => {
    const share = new Budget(whole.limits, whole);
    const granted = [];
    for (let each = share.reservation(); !each.reserve(bytes)?.catch(() => {}); each = share.reservation())
      granted.push(each);
    onTestFinished(() => {
      for (const each of [...whole.small.waiting, ...granted]) each.release();
    });
    return granted.length;
  };
  expect([fill(MiB / 4), fill(MiB / 4), fill(MiB / 4)]).toEqual([8, 4, 2]);
  expect(whole.bytes).toBe(3.5 * MiB);
});
