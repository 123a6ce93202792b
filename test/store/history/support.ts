import { onTestFinished, vi } from 'vitest';
import { EventBus } from '../../../src/bus/event-bus.js';
import { DEFAULT_LIMITS } from '../../../src/core/limits.js';
import { openLog } from '../../../src/log/open-log.js';
import { SIZES } from '../../../src/store/history/sizes.js';
import { Store } from '../../../src/store/store.js';
import { randomEvents } from '../../support/random-events.js';
import { startServer } from '../../support/servers.js';

/** So small that a few hundred events meet every bound. */
export const SMALL = {
  ...SIZES,
  leastBytes: 1,
  segmentPositions: 200,
  segmentBytes: 60_000,
  blockBytes: 3000,
  mostBlockBytes: 12_000,
  mostBlockEntries: 40,
  stepRows: 50,
  stepBytes: 10_000,
  indexSegmentEvents: 60,
  quietPositions: 0,
};

export async function openStore(name, sizes = SMALL, log = undefined, options = {}) {
  const store = await Store.open({
    log: log ?? (await openLog(name)),
    bus: new EventBus(),
    limits: DEFAULT_LIMITS,
    sizes,
    onMiddlewareError() {},
    ...options,
  });
  onTestFinished(() => store.close());
  return store;
}

/** All that a watch has to send. */
export async function drain(store, watch) {
  const items = [];
  while (watch.pending) items.push(...(await store.run(watch.read())));
  return items;
}

/** A server that seals with these sizes, and its `store`. */
export async function serverWithStore(options, sizes = SMALL, start = startServer) {
  const { open } = Store;
  const opening = vi.spyOn(Store, 'open').mockImplementation((given) => open({ ...given, sizes }));
  try {
    const server = await start(options);
    return Object.assign(server, { store: await opening.mock.results[0].value });
  } finally {
    opening.mockRestore();
  }
}

/** Stops the wall clock for this test. Returns the function that sets it on by more than a run may be silent. */
export function stopClock(now = Date.now()) {
  vi.useFakeTimers({ toFake: ['Date'], now });
  onTestFinished(() => vi.useRealTimers());
  return (ms = 2 * 3600_000) => vi.setSystemTime(Date.now() + ms);
}

/** Unruly events in many small families, some of which are linked to earlier ones. A few come very late. */
export function families(random, count) {
  const events = Array.from({ length: count }, (_, family) => {
    const runs = [`r${family}a`, `r${family}a`, `r${family}b`, ...(random.chance(0.1) ? [null] : [])];
    const idOf = (id) => id && `${random.chance(0.02) ? random.below(count) : family}${id}`;
    const threads = { t1: `t${family % 7}`, t2: `t${family % 5}` };
    const user = random.pick(['ann', 'bo', `user ${family}`]);
    return randomEvents(random, 4 + random.below(30), { runs }).map((event) => ({
      ...event,
      id: `${family}${event.id}`,
      parentEventId: idOf(event.parentEventId),
      timestamp: event.timestamp + (random.chance(0.1) ? random.below(count) : family) * 2,
      threadId: threads[event.threadId],
      metadata: { ...event.metadata, ...(random.chance(0.3) && { user }) },
    }));
  }).flat();
  const late = events.map((event, at) => ({ event, due: at + random.below(random.chance(0.02) ? 600 : 40) }));
  return late.sort((a, b) => a.due - b.due).map(({ event }) => event);
}

/** Finished runs of four events, each of another user. */
export const runs = (count, from = 0) =>
  Array.from({ length: count }, (_, at) => {
    const n = from + at;
    const event = (id, type, details) => ({
      id: `${id} ${n}`,
      type,
      runId: `run ${n}.`,
      threadId: `thread ${n}.`,
      details,
    });
    return [
      { ...event('start', 'agent_start', {}), metadata: { user: `user ${n}.` } },
      event('request', 'model_request', { model: 'large' }),
      event('response', 'model_response', { model: 'large', input_tokens: 1000, output_tokens: 0 }),
      event('end', 'agent_end', { success: n % 5 > 0, error: `Failure of ${'abcdefghij'[n % 10]}-${n % 2}` }),
    ];
  }).flat();
