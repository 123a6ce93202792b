import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { compileFilter } from '../../src/events/filter.js';
import { TailCache } from '../../src/live/tail-cache.js';
import { ALL, idsOf, startApp, WRITER } from '../server/tokens/support.js';
import { subscribeWs } from '../support/clients.js';
import { seeded } from '../support/random.js';
import { randomEvents } from '../support/random-events.js';
import { tempDir } from '../support/servers.js';
import { openHub } from './support.js';

const EVENTS = `subscription ($filter: EventFilter, $from: StartAt! = NOW) { events(filter: $filter, from: $from) {
  id cursor type timestamp receivedAt agentName runId threadId parentEventId details metadata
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
    const subscribers = [
      plain({ runId: 'a' }),
      plain({ runId: 'b' }),
      await scoped(['METADATA']),
      await scoped(ALL),
    ];
    const live = subscribers.map((subscribe) => subscribe());
    await expect.poll(() => app.server.subscriptionCount).toBe(live.length);
    const read = vi.spyOn(TailCache.prototype, 'read');
    for (const rest = [...events]; rest.length > 0; ) await app.publish(rest.splice(0, 1 + random.below(8)));

    const ofRun = (run) => events.filter(({ runId }) => runId === run);
    // For a token without PROMPTS, a step's text waits for the end of its run, which these may never reach.
    const owed = [ofRun('a'), ofRun('b'), ofRun('a').filter(({ type }) => type !== 'step'), ofRun('a')];
    for (const [index, subscribe] of subscribers.entries()) {
      const replay = subscribe({ from: 'BEGINNING' });
      await expect.poll(() => idsOf(replay.items)).toEqual(expect.arrayContaining(idsOf(owed[index])));
      await expect.poll(() => JSON.stringify(live[index].items) === JSON.stringify(replay.items)).toBe(true);
    }
    expect(read.mock.results.filter(({ value }) => value?.length > 0).length).toBeGreaterThan(40);
    read.mockRestore();
  },
);

test('a run that leaves a scope is delivered no further', async () => {
  const app = await startOnDisk();
  const inbox = (await app.holder({ threadId: 't', labels: { user: 'ann' } })).ws(EVENTS);
  await expect.poll(() => app.server.subscriptionCount).toBe(1);
  // The delegate has its parent's user until it names its own.
  await app.publish([
    { id: 'top', type: 'agent_start', runId: 'a', threadId: 'u', metadata: { user: 'ann' } },
  ]);
  const events = [
    { id: 'mine', type: 'agent_start', runId: 'b', parentEventId: 'top' },
    { id: 'still mine', type: 'step', runId: 'b' },
    { id: 'not mine', type: 'step', runId: 'b', metadata: { user: 'bob' } },
    { id: 'nor this', type: 'step', runId: 'b' },
    { id: 'last', type: 'step', runId: 'c', metadata: { user: 'ann' } },
  ];
  for (const event of events) await app.publish([{ ...event, threadId: 't' }]);
  await expect.poll(() => inbox.items.at(-1)?.id).toBe('last');
  expect(idsOf(inbox.items)).toEqual(['mine', 'still mine', 'last']);
});

test('nothing is at hand once the log has gone on, even by an erasure', async () => {
  const { store, publish } = await openHub();
  const lastCommit = { events: [] };
  store.follower.once('applied', (events) => Object.assign(lastCommit, { events }));
  const tailCache = new TailCache(store, lastCommit, { filter: compileFilter({}), withBodies: false });
  const ids = await publish(3, { runId: 'r' });
  expect(idsOf(tailCache.read([1, 3]))).toEqual([ids[0], ids[2]]);
  await store.deleteRun('r');
  expect([1, 2, 3].map((position) => tailCache.read([position]))).toEqual([null, null, null]);
});
