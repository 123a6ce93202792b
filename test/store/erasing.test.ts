import { randomBytes } from 'node:crypto';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, test } from 'vitest';
import { EventBus } from '../../src/bus/event-bus.js';
import { DEFAULT_LIMITS } from '../../src/core/limits.js';
import { compileFilter } from '../../src/events/filter.js';
import { openLog } from '../../src/log/open-log.js';
import { Store } from '../../src/store/store.js';
import { metric, note, TAIL } from '../faults/load.js';
import { connect, publish, query, subscribeWith, subscribeWs, TRANSPORTS } from '../support/clients.js';
import { bytesOnDisk } from '../support/disk.js';
import { createDatabase, NO_POSTGRES, STORES, sql, startNetwork } from '../support/postgres.js';
import { spawnServer, startServer, tempDir } from '../support/servers.js';

/** A run with the word in each place that can hold text. */
function run(word) {
  const envelope = { runId: `run-${word}`, threadId: `thread-${word}`, agentName: `agent-${word}` };
  return [
    { type: 'agent_start', details: { message: word }, metadata: { [word]: word } },
    { type: 'tool_start', details: { tool_name: `tool-${word}`, arguments: `${word} `.repeat(5000) } },
    { type: 'tool_error', details: { tool_name: `tool-${word}`, error: `no ${word}` } },
    { type: `custom_${word}` },
  ].map((event, index) => ({ ...envelope, ...event, id: `${word}-${index}` }));
}

async function everythingOn(url) {
  const data = await query(
    url,
    `{
      events { nodes { id type runId threadId agentName details metadata } }
      runs { nodes { id title error agentNames } }
      spans { nodes { name } }
      agents { name }
      eventTypes { type }
      errorPatterns { pattern }
    }`,
  );
  return JSON.stringify(data) + (await (await fetch(`${url}/events`)).text());
}

const deleteRun = async (url, id) =>
  (await query(url, 'mutation ($id: ID!) { deleteRun(id: $id) }', { id })).deleteRun;
const count = async (url) => (await query(url, '{ events { totalCount } }')).events.totalCount;
const codeOf = (inbox) => inbox.errors?.[0].extensions.code;

for (const { name, skip, create } of STORES) {
  describe.skipIf(skip)(`on ${name}`, () => {
    it("an erased run's text is in no query, on no server, and nowhere in the store", async () => {
      const store = await create();
      const serve = () => spawnServer(['--store', store]);
      const servers = await Promise.all(name === 'PostgreSQL' ? [serve(), serve()] : [serve()]);
      const [secret, other] = [run('zebra'), run('heron')];
      await publish(
        servers[0].url,
        secret.flatMap((event, index) => [event, other[index]]),
      );
      const stored = async () => {
        if (name === 'SQLite') return bytesOnDisk(store).toString('latin1');
        const rows = await sql(store, 'SELECT header, body FROM eventail_rows');
        return rows.map(({ header, body }) => `${header}${body}`).join();
      };
      const places = servers.map(
        ({ url }) =>
          () =>
            everythingOn(url),
      );
      if (name !== 'memory') places.push(stored);
      for (const place of places) await expect.poll(place).toContain('zebra');

      expect(await deleteRun(servers[0].url, 'run-zebra')).toBe(4);
      if (servers[1]) await expect.poll(() => count(servers[1].url)).toBe(4);
      const expectGone = async (text) =>
        expect(new Set((await text).match(/zebra|heron/g))).toEqual(new Set(['heron']));
      for (const place of places) await expectGone(place());
      expect(await deleteRun(servers.at(-1).url, 'run-zebra')).toBe(0);
      if (name === 'memory') return;

      await servers[0].kill();
      const { url } = await serve();
      await expectGone(everythingOn(url));
      await expectGone(stored());
      expect((await publish(url, secret)).stored).toBe(0);
    });

    it('retention erases whole runs by their last event, and events without a run by their own', async () => {
      const log = await openLog(await create());
      const open = () =>
        Store.open({ log, bus: new EventBus(), limits: DEFAULT_LIMITS, onMiddlewareError() {} });
      const store = await open();
      const many = (prefix, runOf) =>
        Array.from({ length: 4500 }, (_, at) => note(`${prefix}${at}`, { runId: runOf(at) }));
      await store.publish([
        note('early', { runId: 'long' }),
        ...many('a', (at) => `old ${at % 900}`),
        ...many('b', () => null),
      ]);
      const cutoff = store.model.head;
      await store.publish([
        note('late', { runId: 'long' }),
        note('young', { timestamp: '2001-01-01T00:00:00Z' }),
      ]);

      expect([await store.expire(cutoff), await store.expire(cutoff)]).toEqual([9000, 0]);
      for (const { model, follower } of [store, await open()]) {
        const all = { filter: compileFilter({}), order: 'RECEIVED', head: model.head };
        expect((await store.run(model.events.find(all, {}, Infinity))).map(({ id }) => id)).toEqual([
          'early',
          'late',
          'young',
        ]);
        expect(follower.expiry.through).toBe(9001);
      }
      await store.close();
    });
  });
}

test.each(['deleteRun', 'retention'])('%s frees disk and memory', async (way) => {
  const store = join(tempDir(), 'events.db');
  const filling = await startServer({ store });
  const empty = await metric(filling.url, 'eventail_index_bytes');
  const details = () => ({ text: randomBytes(1000).toString('base64') });
  await filling.publish(
    Array.from({ length: 8000 }, (_, at) => note(`${at}`, { runId: `${at % 4}`, details: details() })),
  );
  expect(await metric(filling.url, 'eventail_index_bytes')).toBeGreaterThan(empty + 1_000_000);
  await filling.close();
  expect(statSync(store).size).toBeGreaterThan(8_000_000);

  const { url } = await startServer(way === 'retention' ? { store, retain: '0.1s' } : { store });
  if (way === 'deleteRun') for (const id of ['0', '1', '2', '3']) expect(await deleteRun(url, id)).toBe(2000);
  await expect.poll(() => count(url)).toBe(0);
  if (way === 'retention') await expect.poll(() => metric(url, 'eventail_wipe_pending')).toBe(0);
  expect(bytesOnDisk(store).length).toBeLessThan(50_000);
  expect(await metric(url, 'eventail_index_bytes')).toBeLessThan(empty + 1000);
  expect(await metric(url, 'eventail_body_cache_bytes')).toBe(0);
});

test.each(TRANSPORTS)(
  'over $name, a cursor that retention has passed is expired, and a live tail goes on',
  async ({ subscribe }) => {
    const server = await startServer({ retain: '2s' });
    const live = subscribe(server.url, TAIL);
    await expect.poll(() => server.subscriptionCount).toBe(1);
    const [first, second] = await server.publish([note('1', { runId: 'r' }), note('2', { runId: 'r' })]);
    await expect.poll(() => count(server.url)).toBe(0);
    const [passed, whole] = [first, second].map(({ cursor }) =>
      subscribe(server.url, TAIL, { after: cursor }),
    );
    await expect.poll(() => codeOf(passed)).toBe('CURSOR_EXPIRED');
    await server.publish([note('3')]);
    await expect.poll(() => live.items.map(({ id }) => id)).toEqual(['1', '2', '3']);
    await expect.poll(() => whole.items.map(({ id }) => id)).toEqual(['3']);
  },
);

test('a subscriber that retention overtakes is told so, after an unbroken part of the events', async () => {
  const server = await startServer({ retain: '3s' });
  let socket: WebSocket;
  const client = connect(server.url, { on: { connected: (opened) => (socket = opened) } });
  const inbox = subscribeWith(client, TAIL);
  await expect.poll(() => server.subscriptionCount).toBe(1);
  socket.pause();
  const details = { text: 'x'.repeat(100_000) };
  await server.publish(Array.from({ length: 400 }, (_, at) => note(`${at}`, { runId: 'r', details })));
  await expect.poll(() => metric(server.url, 'eventail_subscriber_lag_positions')).toBeGreaterThan(0);
  await expect.poll(() => count(server.url)).toBe(0);
  socket.resume();
  await expect.poll(() => codeOf(inbox)).toBe('CURSOR_EXPIRED');
  expect(inbox.items.length).toBeLessThan(400);
  expect(inbox.items.map(({ id }) => id)).toEqual(inbox.items.map((_, at) => `${at}`));
});

test.skipIf(NO_POSTGRES)(
  'a server that was cut off while events came and expired tells its subscribers',
  async () => {
    const database = await createDatabase();
    const network = await startNetwork(database);
    const near = await startServer({ store: database, retain: '0.5s' });
    const far = await startServer({ store: network.url });
    const { headCursor } = await query(far.url, '{ headCursor }');
    const inboxes = TRANSPORTS.map(({ subscribe }) => subscribe(far.url, TAIL));
    await expect.poll(() => far.subscriptionCount).toBe(2);
    network.silence();
    await near.publish([note('unseen', { runId: 'r' })]);
    await expect.poll(() => count(near.url)).toBe(0);
    // It is behind, so it cannot refuse this cursor yet.
    inboxes.push(subscribeWs(far.url, TAIL, { after: headCursor }));
    await expect.poll(() => far.subscriptionCount).toBe(3);
    network.silent = false;
    for (const link of network.links) link.cut();
    for (const inbox of inboxes) await expect.poll(() => codeOf(inbox)).toBe('CURSOR_EXPIRED');
    for (const { url } of [near, far]) {
      const late = subscribeWs(url, TAIL, { after: headCursor });
      await expect.poll(() => codeOf(late)).toBe('CURSOR_EXPIRED');
    }
  },
);
