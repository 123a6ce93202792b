import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { compileFilter } from '../../src/events/filter.js';
import { AtHand } from '../../src/live/at-hand.js';
import { ALL, idsOf, startApp, WRITER } from '../server/tokens/support.js';
import { subscribeWs } from '../support/clients.js';
import { seeded } from '../support/random.js';
import { randomEvents } from '../support/random-events.js';
import { tempDir } from '../support/servers.js';
import { openHub } from './support.js';

const EVENTS = `subscription ($filter: EventFilter, $from: StartAt! = NOW) { events(filter: $filter, from: $from) {
  id cursor type timestamp receivedAt agentName runId threadId parentEventId details metadata summary isFailure formatted
} }`;

// A store in memory keeps no bodies in the cache.
const startOnDisk = () => startApp({ store: join(tempDir(), 'events.db') });

test.each([1, 2, 3])(
  'events that are delivered from hand equal those of a replay (seed %i)',
  async (seed) => {
    const random = seeded(seed);
    const app = await startOnDisk();
    const events = randomEvents(random, 150, { runs: ['a', 'b'] });
    const plain = (filter) => (variables) => subscribeWs(app.url, EVENTS, { filter, ...variables }, WRITER);
    const scoped = async (reveal) => {
      const holder = await app.holder({ runId: 'a' }, { reveal });
      return (variables) => holder.ws(EVENTS, variables);
    };
    const subscribers = [plain({ runId: 'a' }), plain({ runId: 'b' }), await scoped([]), await scoped(ALL)];
    const live = subscribers.map((subscribe) => subscribe());
    await expect.poll(() => app.server.subscriptionCount).toBe(live.length);
    const read = vi.spyOn(AtHand.prototype, 'read');
    for (const rest = [...events]; rest.length > 0; ) await app.publish(rest.splice(0, 1 + random.below(8)));

    const ofRun = (run) => idsOf(events.filter(({ runId }) => runId === run));
    for (const [index, subscribe] of subscribers.entries()) {
      const replay = subscribe({ from: 'BEGINNING' });
      await expect
        .poll(() => idsOf(replay.items))
        .toEqual(expect.arrayContaining(ofRun(index === 1 ? 'b' : 'a')));
      await expect.poll(() => JSON.stringify(live[index].items) === JSON.stringify(replay.items)).toBe(true);
    }
    expect(read.mock.results.filter(({ value }) => value?.length > 0).length).toBeGreaterThan(40);
    read.mockRestore();
  },
);

test('a delegate that leaves a scope is delivered no further', async () => {
  const app = await startOnDisk();
  const inbox = (await app.holder({ labels: { user: 'ann' } })).ws(EVENTS);
  await expect.poll(() => app.server.subscriptionCount).toBe(1);
  const events = [
    { id: 'top', type: 'agent_start', runId: 'a', metadata: { user: 'ann' } },
    { id: 'mine', type: 'agent_start', runId: 'b', parentEventId: 'top', timestamp: Date.now() + 10_000 },
    { id: 'still mine', type: 'step', runId: 'b', timestamp: Date.now() + 20_000 },
    // An earlier start without a parent shows that the run is no delegate after all.
    { id: 'not mine', type: 'agent_start', runId: 'b', timestamp: Date.now() + 5000 },
    { id: 'nor this', type: 'step', runId: 'b', timestamp: Date.now() + 30_000 },
    { id: 'last', type: 'step', runId: 'a' },
  ];
  for (const event of events) await app.publish([event]);
  await expect.poll(() => idsOf(inbox.items)).toEqual(['top', 'mine', 'still mine', 'last']);
});

test('nothing is at hand once the log has gone on, even by an erasure', async () => {
  const { store, publish } = await openHub();
  const lastCommit = { events: [] };
  store.follower.once('applied', (events) => Object.assign(lastCommit, { events }));
  const atHand = new AtHand(store, lastCommit, { filter: compileFilter({}), withBodies: false });
  const ids = await publish(3, { runId: 'r' });
  expect(idsOf(atHand.read([1, 3]))).toEqual([ids[0], ids[2]]);
  await store.deleteRun('r');
  expect([1, 2, 3].map((position) => atHand.read([position]))).toEqual([null, null, null]);
});
