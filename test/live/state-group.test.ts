import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { metric } from '../faults/load.js';
import { TRANSPORTS } from '../support/clients.js';
import { seeded } from '../support/random.js';
import { startServer } from '../support/servers.js';
import { openHub } from './support.js';

test('a full member holds up no other, and then gets the last state of each run once', async () => {
  const { hub, counts, followRuns, publish } = await openHub();
  const [fast, other, slow] = [followRuns(), followRuns(), followRuns()];
  await expect.poll(() => hub.tellProgress().then(() => slow.cursors.length)).toBe(1);
  slow.full = true;
  for (const [index, runId] of ['a', 'b', 'a', 'a'].entries()) {
    await publish(1, { runId, type: 'agent_start' });
    await expect.poll(() => fast.got.length).toBe(index + 1);
  }
  expect([other.got, slow.got, counts.renders]).toEqual([fast.got, [], 4]);

  slow.full = false;
  await hub.tellProgress();
  expect(slow.cursors).toHaveLength(1);
  slow.drain();
  await expect.poll(() => slow.got).toEqual(['a RUNNING 3', 'b RUNNING 1']);
});

test('a full member gets what it is owed before it hears of a failure, and a newcomer starts afresh', async () => {
  const { store, hub, followErasures, publish } = await openHub();
  await publish(1, { runId: 'known' });
  await publish(1, { runId: 'later' });
  const [fast, slow] = [followErasures(), followErasures()];
  slow.full = true;
  await store.deleteRun('known');
  // A tombstone for a run of which this server has no trace.
  store.model.erase(store.model.head, [1], 0);
  await expect.poll(() => fast.got).toEqual(['known', 'CURSOR_EXPIRED']);
  const newcomer = followErasures();

  slow.full = false;
  slow.drain();
  await expect.poll(() => slow.got).toEqual(fast.got);
  await store.deleteRun('later');
  await expect.poll(() => newcomer.got).toEqual(['later']);
  expect(hub.groupCount).toBe(1);
});

test.each([1, 2, 3])(
  'whenever members come or stall, none steps back or keeps a run that has left (seed %i)',
  async (seed) => {
    const random = seeded(seed);
    const { hub, followRuns, publish } = await openHub();
    const sinks = [];
    const open = new Set<string>();
    for (let step = 0; step < 300; step++) {
      if (step % 10 === 0) sinks.push(followRuns({ status: ['RUNNING'] }));
      const sink = random.pick(sinks);
      sink.full = random.chance(0.3);
      if (!sink.full) sink.drain();
      const runId = `r${random.below(8)}`;
      const type = open.delete(runId) ? 'agent_end' : open.add(runId) && 'agent_start';
      await publish(1, { runId, type });
      if (random.chance(0.5)) await nextTurn();
    }
    for (const sink of sinks) Object.assign(sink, { full: false }).drain();
    for (const runId of open) await publish(1, { runId, type: 'agent_end' });

    const stillRunning = ({ got }) =>
      [...new Map(got.map((state) => state.split(' '))).values()].includes('RUNNING');
    await expect.poll(() => sinks.filter(stillRunning).length).toBe(0);
    for (const { got } of sinks) {
      const counts = new Map();
      for (const [id, , count] of got.map((state) => state.split(' '))) {
        expect(Number(count)).toBeGreaterThanOrEqual(counts.get(id) ?? 0);
        counts.set(id, Number(count));
      }
    }
    expect([hub.groupCount, sinks[0].got.length > 20]).toEqual([1, true]);
  },
);

test.each([
  'events { id run { status } }',
  'runUpdated { id status }',
  'spanUpdated(runId: "r") { name status }',
])('subscribers on both transports share one compiled execution of %s', async (selection) => {
  const server = await startServer();
  const inboxes = [...TRANSPORTS, ...TRANSPORTS].map(({ subscribe }) =>
    subscribe(server.url, `subscription { ${selection} }`),
  );
  await expect.poll(() => server.subscriptionCount).toBe(4);
  await expect.poll(() => metric(server.url, 'eventail_subscription_groups')).toBe(1);
  await server.publish([{ type: 'agent_start', runId: 'r' }]);
  await expect.poll(() => inboxes.map(({ items }) => items.length)).toEqual([1, 1, 1, 1]);
  expect(await metric(server.url, 'eventail_delivery_executions_total')).toBe(1);
  expect(await metric(server.url, 'eventail_delivery_fallbacks_total')).toBe(0);
});
