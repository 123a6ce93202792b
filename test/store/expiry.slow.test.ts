import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { EventBus } from '../../src/bus/event-bus.js';
import { DEFAULT_LIMITS as limits } from '../../src/core/limits.js';
import { compileFilter } from '../../src/events/filter.js';
import { Store } from '../../src/store/store.js';
import { openHub } from '../live/support.js';
import { post, query, TRANSPORTS } from '../support/clients.js';
import { bytesOnDisk } from '../support/disk.js';
import { seeded } from '../support/random.js';
import { randomEvents } from '../support/random-events.js';
import { startServer, tempDir } from '../support/servers.js';

const hasExpired = (store, filter, position) =>
  store.follower.expiry.mayHaveTaken(compileFilter(filter), { position, checked: 0 });
const count = async (url) => (await query(url, '{ events { totalCount } }')).events.totalCount;

test.each([1, 2])(
  'a cursor expires exactly when a match after it was erased, on any server (seed %i)',
  async (seed) => {
    const random = seeded(seed);
    const { log, store } = await openHub();
    const events = randomEvents(random, 200).map((event, at) => ({
      ...event,
      runId: random.pick([`r${at >> 4}`, null]),
    }));
    await store.publish(events);
    await store.expire(120);
    const later = await Store.open({ log, bus: new EventBus(), limits, onMiddlewareError() {} });
    onTestFinished(() => later.drain());
    const kept = new Set(
      (await store.run(store.model.events.withIds(events.map(({ id }) => id)))).map(({ id }) => id),
    );
    const threadOf = ({ threadId, runId }) =>
      threadId ?? (runId && events.find((each) => each.runId === runId && each.threadId)?.threadId);
    const verdicts = new Set();
    for (let round = 0; round < 1000; round++) {
      const { runId, threadId, agentName, type } = random.pick(events);
      const glob = random.pick(['tool_*', '*_error', '*']);
      const filter = random.pick([
        { runId },
        { threadId },
        { agentName, types: [type] },
        { types: [type, 'none'] },
        { types: [glob] },
      ]);
      const { matchesType } = compileFilter(filter);
      const matches = (event) =>
        (matchesType?.(event.type) ?? true) &&
        (!filter.threadId || filter.threadId === threadOf(event)) &&
        ['runId', 'agentName'].every((key) => !filter[key] || filter[key] === event[key]);
      const position = random.below(140);
      const lost = events.slice(position).some((event) => !kept.has(event.id) && matches(event));
      verdicts.add(lost);
      expect(
        [hasExpired(store, filter, position), hasExpired(later, filter, position)],
        JSON.stringify(filter),
      ).toEqual([lost, lost]);
    }
    expect(verdicts.size).toBe(2);
  },
);

test('a tombstone of store format 1 expires every cursor before it, but for a run that is still whole', async () => {
  const { store, publish } = await openHub();
  await publish(1, { runId: 'whole' });
  await publish(2, { runId: 'gone' });
  const header = JSON.stringify({ runs: [2], runlessThrough: 0, expiredThrough: 3 });
  await store.writer.change(() => ({ entries: [{ header, body: 'null' }], erase: [2, 3] }));
  expect([hasExpired(store, { types: ['error'] }, 1), hasExpired(store, { runId: 'whole' }, 1)]).toEqual([
    true,
    false,
  ]);
});

test.each(TRANSPORTS)(
  'after a restart, only those who lost something are expired, over $name',
  async ({ subscribe }) => {
    const store = join(tempDir(), 'events.db');
    const first = await startServer({ store, retain: '0.1s' });
    const { headCursor: after } = await query(first.url, '{ headCursor }');
    await first.publish([{ type: 'secret_type', runId: 'secret', threadId: 'secret', agentName: 'secret' }]);
    await expect.poll(() => count(first.url)).toBe(0);
    await first.close();
    expect(bytesOnDisk(store).includes('secret_')).toBe(false);

    const server = await startServer({ store });
    const document =
      'subscription ($after: Cursor, $filter: EventFilter) { events(after: $after, filter: $filter) { id } }';
    const [quiet, loser] = [{ types: ['error'] }, { threadId: 'secret' }].map((filter) =>
      subscribe(server.url, document, { after, filter }),
    );
    await server.publish([{ id: 'boom', type: 'error' }]);
    await expect
      .poll(() => [quiet.items, loser.errors?.[0].extensions.code])
      .toEqual([[{ id: 'boom' }], 'CURSOR_EXPIRED']);
  },
);

test('a poll is told what it missed, and a reader who begins later can page and resume past the hole', async () => {
  const server = await startServer({ retain: '1s' });
  const [{ cursor }] = await server.publish(
    ['long', 'short'].map((runId) => ({ id: runId, type: 'note', runId })),
  );
  await expect
    .poll(async () => {
      await server.publish([{ type: 'note', runId: 'long' }]);
      return (await query(server.url, '{ run(id: "short") { id } }')).run;
    })
    .toBeNull();
  const page =
    'query ($after: Cursor) { events(first: 1, after: $after) { nodes { cursor } pageInfo { endCursor } } }';
  expect((await post(server.url, page, { after: cursor })).errors[0].extensions.code).toBe('CURSOR_EXPIRED');
  const { nodes, pageInfo } = (await query(server.url, page)).events;
  expect(nodes[0].cursor).toBe(pageInfo.endCursor);
  expect((await query(server.url, page, { after: pageInfo.endCursor })).events.nodes).toHaveLength(1);

  const replay = TRANSPORTS[0].subscribe(server.url, 'subscription { events(from: BEGINNING) { cursor } }');
  await expect.poll(() => replay.items[0]).toEqual(nodes[0]);
});

test.each([
  ['in runs', (at) => `r${at}`],
  ['without a run', () => null],
])('retention erases large events %s in small commits', async (_, runOf) => {
  const { log, store } = await openHub();
  const details = { text: 'x'.repeat(500_000) };
  await store.publish(Array.from({ length: 20 }, (_, at) => ({ type: 'note', runId: runOf(at), details })));
  const appends = vi.spyOn(log, 'append');
  expect(await store.expire(20)).toBe(20);
  // One for the tombstone, and one for each megabyte.
  expect(appends).toHaveBeenCalledTimes(8);
});
