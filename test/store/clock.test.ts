import { expect, onTestFinished, test, vi } from 'vitest';
import { EventBus } from '../../src/bus/event-bus.js';
import { DEFAULT_LIMITS as limits } from '../../src/core/limits.js';
import { Horizon } from '../../src/store/horizon.js';
import { Store } from '../../src/store/store.js';
import { openHub } from '../live/support.js';
import { seeded } from '../support/random.js';

const HOUR = 3_600_000;
const YEAR = 8760 * HOUR;

/** Sets both clocks apart: `wall` is how wrong the wall clock is, and `passed` is real time. */
function fakeClocks() {
  const clocks = { wall: 0, passed: 0 };
  const [date, fine] = [Date.now, performance.now.bind(performance)];
  const spies = [
    vi.spyOn(Date, 'now').mockImplementation(() => date() + clocks.wall + clocks.passed),
    vi.spyOn(performance, 'now').mockImplementation(() => fine() + clocks.passed),
  ];
  onTestFinished(() => {
    for (const spy of spies) spy.mockRestore();
  });
  return clocks;
}

async function reopen(log) {
  const store = await Store.open({ log, bus: new EventBus(), limits, onMiddlewareError() {} });
  onTestFinished(() => store.drain());
  return store;
}

test('after one commit under a wrong clock, later runs have true times and are abandoned', async () => {
  const { store, publish } = await openHub();
  const clocks = fakeClocks();
  clocks.wall = YEAR;
  await publish(1, { runId: 'blip' });
  clocks.wall = 0;
  await publish(1, { runId: 'r', type: 'agent_start' });
  expect(Date.now() - store.model.receivedAtOf(2) / 1000).toBeGreaterThan(-1000);
  clocks.wall = 2 * HOUR;
  expect((await store.run(store.model.runs.get('r'))).status).toBe('ABANDONED');
});

test.each([1, 2, 3])(
  'every cursor stays valid through jumps, erasures and a restart (seed %i)',
  async (seed) => {
    const random = seeded(seed);
    const { log, store } = await openHub();
    const clocks = fakeClocks();
    const cursors = [];
    for (let step = 0; step < 100; step++) {
      if (random.chance(0.3)) clocks.wall = random.pick([0, 0, YEAR, -YEAR, 5000, HOUR]) + step;
      const [{ event }] = await store.publish([{ type: 'note', runId: `r${step}` }]);
      expect(store.cursors.encode(event.position)).toBe(store.cursors.of(event));
      if (random.chance(0.6)) await store.deleteRun(`r${step - random.below(3)}`);
      cursors.push(store.cursors.of(event), store.cursors.encode(store.model.head));
    }
    for (const server of [store, await reopen(log)])
      for (const cursor of cursors) expect(() => server.cursors.decode(cursor)).not.toThrow();
  },
);

test('the stamp runs on after a step back, so that a restore is still noticed', async () => {
  const { store, publish } = await openHub();
  const clocks = fakeClocks();
  for (clocks.wall of [YEAR, 0, 1000]) await publish(1);
  const { clock } = store.follower;
  expect(clock.stampAt(3) - clock.stampAt(2)).toBeGreaterThanOrEqual(1000);
  expect(() => store.cursors.checkStamp(3, clock.stampAt(2))).toThrow('restored');
});

test.each([YEAR, -YEAR])(
  'a jump by %i ms while the server runs makes nothing old, and keeps nothing young',
  async (jump) => {
    const { store, publish } = await openHub();
    const clocks = fakeClocks();
    await publish(1);
    const horizon = new Horizon(store, HOUR);
    clocks.wall = jump;
    await publish(1);
    expect(await horizon.advance()).toBe(0);
    clocks.wall = 0;
    expect(await horizon.advance()).toBe(0);
    clocks.passed = HOUR + 1;
    expect(await horizon.advance()).toBe(2);
  },
);

test('at a start, an event with a wrong time is as old as its neighbours', async () => {
  const { store, publish } = await openHub();
  const clocks = fakeClocks();
  for (clocks.wall of [-3 * HOUR, YEAR, -2 * HOUR, 0, -YEAR, 0]) await publish(1);
  expect(await new Horizon(store, HOUR).advance()).toBe(3);
});
