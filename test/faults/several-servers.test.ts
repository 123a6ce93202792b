import { describe, expect, it } from 'vitest';
import { publish, query, subscribeSse, subscribeWs } from '../support/clients.js';
import { createDatabase, NO_POSTGRES, startCluster, startNetwork } from '../support/postgres.js';
import { spawnServer } from '../support/servers.js';
import {
  expectAllAcknowledged,
  health,
  metric,
  note,
  progress,
  startWriters,
  TAIL,
  tryPublish,
  wholeLog,
} from './load.js';

const serve = (store) => spawnServer(['--store', store]);

async function expectOneSequence(servers, inboxes, load) {
  await load.stop();
  for (const { items } of inboxes)
    await expect.poll(() => items.length).toBeGreaterThanOrEqual(load.acknowledged.size);
  const log = await wholeLog(servers[0].url);
  expectAllAcknowledged(log, load);
  expect(await wholeLog(servers[1].url)).toEqual(log);
  for (const { items } of inboxes) expect(items).toEqual(log);
}

describe.skipIf(NO_POSTGRES)('two servers on one database', () => {
  it('start at once, and deliver the same sequence from four writers', async () => {
    const database = await createDatabase();
    const servers = await Promise.all([serve(database), serve(database)]);
    const inboxes = [subscribeWs(servers[0].url, TAIL), subscribeSse(servers[1].url, TAIL)];
    const load = startWriters(4, (writer) => servers[writer % 2].url);
    await progress(load, 10_000);
    await expectOneSequence(servers, inboxes, load);
    expect(load.retries).toBe(0);
  });

  it('store an id once, and tie a clock once, when both get them at the same time', async () => {
    const database = await createDatabase();
    const [a, b] = await Promise.all([serve(database), serve(database)]);
    for (let round = 0; round < 25; round++) {
      const both = async (make) =>
        (await Promise.all([a, b].map(({ url }, side) => tryPublish(url, [make(side)])))).sort();
      expect(await both(() => note(`same ${round}`))).toEqual(['DUPLICATE', 'STORED']);
      expect(await both((side) => note(`other ${round}`, { details: { side } }))).toEqual([
        'REJECTED',
        'STORED',
      ]);
      await both((side) =>
        note(`tick ${round} ${side}`, { runId: `run ${round}`, timestamp: 100 + side * 60 }),
      );
      await publish(a.url, [note(`after ${round}`)]);
      const { events } = await query(
        a.url,
        `{ events(filter: { runId: "run ${round}" }) { nodes { timestamp } } }`,
      );
      const [first, second] = events.nodes.map(({ timestamp }) => Date.parse(timestamp));
      expect(Math.abs(first - second)).toBe(60_000);
    }
  });

  it('take a cursor from the other, even one that is ahead', async () => {
    const database = await createDatabase();
    const network = await startNetwork(database);
    // The long timeout keeps the heartbeat from noticing that notifications are gone.
    const [a, b] = await Promise.all([serve(database), serve(`${network.url}?timeout=3600`)]);
    await expect.poll(() => [...network.links].some((link) => link.listens)).toBe(true);
    for (const link of network.links) link.silent = link.listens;

    const first = await publish(a.url, [note('1'), note('2')]);
    expect((await query(a.url, '{ event(id: "2") { id } }')).event).toEqual({ id: '2' });
    const page = 'query ($after: Cursor) { events(after: $after) { headCursor } }';
    const { events } = await query(b.url, page, { after: first.results[0].event.cursor });
    expect(events.headCursor).toBe(first.results[0].event.cursor);

    const second = await publish(a.url, [note('3'), note('4')]);
    expect(await metric(b.url, 'eventail_head_position')).toBe(2);
    const inbox = subscribeWs(b.url, TAIL, { after: second.results[0].event.cursor });
    await expect.poll(() => inbox.items.map(({ id }) => id)).toEqual(['4']);
  });

  it('lose nothing in three crashes of a database whose default is not to wait for the disk', {
    timeout: 180_000,
  }, async () => {
    const cluster = await startCluster();
    const servers = await Promise.all([serve(cluster.url), serve(cluster.url)]);
    const inboxes = servers.map(({ url }) => subscribeWs(url, TAIL));
    const load = startWriters(4, (writer) => servers[writer % 2].url);
    for (let crash = 0; crash < 3; crash++) {
      await progress(load, 1000);
      await cluster.crash();
      for (const { url } of servers) {
        expect(await tryPublish(url, [note('refused')])).toBe('STORE_UNAVAILABLE');
        expect(await health(url)).toBe(503);
        expect((await query(url, '{ events { totalCount } }')).events.totalCount).toBeGreaterThan(0);
      }
      await cluster.start();
    }
    await progress(load, 1000);
    await expectOneSequence(servers, inboxes, load);
    expect([...load.codes]).toEqual(['STORE_UNAVAILABLE']);
    for (const { stderr } of servers) {
      expect(stderr).toContain('A commit failed');
      expect(stderr).not.toMatch(new RegExp(`${new URL(cluster.url).password}|text of`));
    }
  });
});
